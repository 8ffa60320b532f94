import { SamovarError } from "../errors.ts";
import type { Type, Value } from "../types.ts";
import { toJson, toText } from "../values/convert.ts";
import type { FunctionFamily } from "./declaration.ts";

function buildObject(values: readonly Value[], types: readonly Type[]): string {
  if (values.length % 2 !== 0) throw new SamovarError("invalid_value", "json_build_object needs a value for each key");
  const members: string[] = [];
  for (let i = 0; i < values.length; i += 2) {
    const key = values[i];
    if (key === null) throw new SamovarError("invalid_value", "a key of json_build_object cannot be NULL");
    members.push(`${JSON.stringify(toText(key, types[i]))}:${JSON.stringify(toJson(values[i + 1], types[i + 1]))}`);
  }
  return `{${members.join(",")}}`;
}

export const JSON_FUNCTIONS: FunctionFamily = {
  json_build_object: {
    description: "The text of a JSON object, from keys and values in turn.",
    overloads: [{
      parameters: ["any"],
      variadic: true,
      returns: "string",
      acceptsNull: true,
      code: (operands, use, types) => `${use(buildObject)}([${operands.join(", ")}], ${use(types)})`,
    }],
  },
};
