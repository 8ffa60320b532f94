import { Buffer } from "node:buffer";
import { SamovarError } from "../errors.ts";
import type { Int64 } from "../types.ts";
import { type FunctionFamily, inline, plain } from "./declaration.ts";

/** How many UTF-16 units the character at this position takes. */
export function characterWidth(text: string, at: number): number {
  return text.codePointAt(at)! > 0xffff ? 2 : 1;
}

function countCharacters(text: string): number {
  let count = 0;
  for (let at = 0; at < text.length; at += characterWidth(text, at)) count++;
  return count;
}

function splitPart(text: string, delimiter: string, position: Int64): string {
  if (position === 0) throw new SamovarError("invalid_value", "split_part counts from 1, so the position cannot be 0");
  const parts = delimiter === "" ? [text] : text.split(delimiter);
  return parts.at(position > 0 ? Number(position) - 1 : Number(position)) ?? "";
}

export const TEXT: FunctionFamily = {
  "||": {
    description: "Joins two strings, or two binary values.",
    overloads: [
      inline(["string", "string"], "string", ([a, b]) => `${a} + ${b}`),
      plain(["binary", "binary"], "binary", (a, b) => new Uint8Array(Buffer.concat([a, b]))),
    ],
  },
  lower: {
    description: "Text in lower case.",
    overloads: [inline(["string"], "string", ([a]) => `${a}.toLowerCase()`)],
  },
  upper: {
    description: "Text in upper case.",
    overloads: [inline(["string"], "string", ([a]) => `${a}.toUpperCase()`)],
  },
  length: {
    description: "The characters in a string, or the bytes in a binary value.",
    overloads: [plain(["string"], "integer", countCharacters), inline(["binary"], "integer", ([a]) => `${a}.length`)],
  },
  split_part: {
    description: "Splits text at a delimiter and gives one part, counting from 1, or from the end if negative.",
    overloads: [plain(["string", "string", "integer"], "string", splitPart)],
  },
};
