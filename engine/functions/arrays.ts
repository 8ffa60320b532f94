import { SamovarError } from "../errors.ts";
import type { Int64 } from "../types.ts";
import { arrayText, elementText, parseArray } from "../values/array_text.ts";
import { type FunctionFamily, inline, type Overload, plain, preparedBy } from "./declaration.ts";
import { checkLength } from "./text_size.ts";

function bound(of: (length: number) => number): Overload {
  const overload = preparedBy(0, ["integer"], "integer", (text) => {
    const { length } = parseArray(text);
    return (dimension) => dimension === 1 && length > 0 ? of(length) : null;
  });
  return { ...overload, givesNull: true };
}

function joined(text: string): (delimiter: string) => string {
  const present = parseArray(text).filter((element) => element !== null);
  return (delimiter) => (checkLength(present.length * delimiter.length), present.join(delimiter));
}

function concatenated(...arrays: (string | null)[]): string | null {
  const present = arrays.filter((array) => array !== null);
  return present.length > 0 ? arrayText(present.flatMap(parseArray)) : null;
}

function checkSetSize(size: Int64, limit: Int64): Int64 {
  if (size <= limit) return size;
  throw new SamovarError("limit_exceeded", `This function may give at most ${limit} rows, not ${size}`);
}

export const ARRAYS: FunctionFamily = {
  cardinality: {
    description: "The number of elements.",
    overloads: [preparedBy(0, [], "integer", (text) => {
      const { length } = parseArray(text);
      return () => length;
    })],
  },
  array_length: {
    description: "The number of elements in dimension 1, or NULL if there are none.",
    aliases: ["array_upper"],
    overloads: [bound((length) => length)],
  },
  array_lower: { description: "1 for dimension 1, or NULL if there are no elements.", overloads: [bound(() => 1)] },
  array_cat: {
    description: "The elements of one array and then of another.",
    overloads: [{
      ...inline(["string", "string"], "string", (arrays, use) => `${use(concatenated)}(${arrays})`),
      acceptsNull: true,
      givesNull: true,
      grows: true,
    }],
  },
  array_to_string: {
    description: "Joins the elements that are not NULL with a delimiter.",
    overloads: [{ ...preparedBy(0, ["string"], "string", joined), grows: true }],
  },
  string_to_array: {
    description: "Splits text at a delimiter.",
    overloads: [{
      ...plain(
        ["string", "string"],
        "string",
        (text, delimiter) => arrayText(text === "" ? [] : delimiter === "" ? [text] : text.split(delimiter)),
      ),
      grows: true,
    }],
  },
  array_element: {
    description: "`array[position]`.",
    internal: true,
    overloads: [{
      ...preparedBy(0, ["integer"], "string", (text) => {
        const elements = parseArray(text);
        return (position) => elements[Number(position) - 1] ?? null;
      }),
      givesNull: true,
    }],
  },
  array_element_text: {
    description: "A value as it is written inside an array.",
    internal: true,
    overloads: [{
      ...inline(["string"], "string", ([element], use) => `${use(elementText)}(${element})`),
      acceptsNull: true,
      grows: true,
    }],
  },
  check_set_size: {
    description: "The number of rows that a function gives, unless it is over a limit.",
    internal: true,
    overloads: [plain(["integer", "integer"], "integer", checkSetSize)],
  },
};
