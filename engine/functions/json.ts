import { SamovarError } from "../errors.ts";
import type { Type, Value } from "../types.ts";
import { toJson, toText } from "../values/convert.ts";
import { type FunctionDeclaration, type FunctionFamily, inline, remembering } from "./declaration.ts";
import { extractJson, jsonAsText } from "./json_extraction.ts";
import { checkLength } from "./text_size.ts";

/** The values at the positions in `nested` are JSON already. */
function buildObject(values: readonly Value[], types: readonly Type[], nested: readonly number[] = []): string {
  if (values.length % 2 !== 0) throw new SamovarError("invalid_value", "json_build_object needs a value for each key");
  const members: string[] = [];
  for (let i = 0, length = 0; i < values.length; i += 2) {
    const key = values[i], value = values[i + 1];
    if (key === null) throw new SamovarError("invalid_value", "a key of json_build_object cannot be NULL");
    const isJson = value !== null && nested.includes(i + 1);
    const json = isJson ? extractJson(toText(value, types[i + 1]), []) : JSON.stringify(toJson(value, types[i + 1]));
    members.push(`${JSON.stringify(toText(key, types[i]))}:${json}`);
    checkLength(length += members.at(-1)!.length);
  }
  return `{${members.join(",")}}`;
}

type Finish = typeof jsonAsText;

function byStep(finish: Finish, description: string): FunctionDeclaration {
  const overloads = (["string", "integer"] as const).map((type) => ({
    ...inline(
      ["string", type],
      "string",
      ([json, step], use) => `${use(finish)}(${use(extractJson)}(${json}, [${step}]))`,
    ),
    givesNull: true,
  }));
  return { description, overloads };
}

function byPath(finish: Finish, description: string): FunctionDeclaration {
  const overload = inline(
    ["string", "string"],
    "string",
    ([json, ...path], use) => `${use(finish)}(${use(extractJson)}(${json}, [${path.join(", ")}], true))`,
  );
  return { description, overloads: [{ ...overload, variadic: true, givesNull: true }] };
}

const BUILDS_OBJECT = {
  parameters: ["any"],
  variadic: true,
  returns: "string",
  acceptsNull: true,
  grows: true,
} as const;

export const JSON_FUNCTIONS: FunctionFamily = {
  "->": byStep((json) => json, "The JSON text at a key, or at a position from 0, or from the end if negative."),
  "->>": byStep(jsonAsText, "As `->`, with a string unquoted and `null` as NULL. Numbers keep every digit."),
  json_extract_path: byPath((json) => json, "As `->` with each of the keys or positions in turn."),
  json_extract_path_text: byPath(jsonAsText, "As `json_extract_path`, ending as `->>` does."),
  json_build_object: {
    description:
      "The text of a JSON object, from keys and values in turn. A value written with `->`, `json_extract_path`, `json_build_object` or `::json` is nested, and any other text is quoted.",
    overloads: [{
      ...BUILDS_OBJECT,
      code: (operands, use, types) => `${use(buildObject)}([${operands.join(", ")}], ${use(types)})`,
    }],
  },
  json_build_nested: {
    description: "As `json_build_object`, after a JSON array of the positions of the values to nest.",
    internal: true,
    overloads: [{
      ...BUILDS_OBJECT,
      code: ([nested, ...operands], use, types) =>
        `${use(buildObject)}([${operands.join(", ")}], ${use(types.slice(1))}, ${
          use(remembering(JSON.parse))
        }(${nested}))`,
    }],
  },
};
