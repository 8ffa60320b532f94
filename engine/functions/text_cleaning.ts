import { type FunctionDeclaration, type FunctionFamily, inline, plain } from "./declaration.ts";

/** White space without the kinds that do not break a line. */
// deno-lint-ignore no-control-regex
const SPACE = /[\t-\r\x1c-\x20\u1680\u2000-\u2006\u2008-\u200a\u2028\u2029\u205f\u3000]/;

export function stripped(text: string, side: "left" | "right" | "both"): string {
  let start = 0, end = text.length;
  if (side !== "right") { while (start < end && SPACE.test(text[start])) start++; }
  if (side !== "left") { while (end > start && SPACE.test(text[end - 1])) end--; }
  return text.slice(start, end);
}

function stripping(side: "left" | "right" | "both", description: string): FunctionDeclaration {
  return { description, overloads: [plain(["string"], "string", (text) => stripped(text, side))] };
}

const UTF8 = new TextDecoder("utf-8", { ignoreBOM: true });

export const TEXT_CLEANING: FunctionFamily = {
  strip: stripping("both", "Removes spaces, tabs, line ends and other white space from both ends."),
  lstrip: stripping("left", "Removes white space from the start."),
  rstrip: stripping("right", "Removes white space from the end."),
  ends_with: {
    description: "Whether text ends with other text.",
    overloads: [inline(["string", "string"], "boolean", ([text, end]) => `${text}.endsWith(${end})`)],
  },
  utf8_text: {
    description: "The text that bytes stand for in UTF-8.",
    overloads: [plain(["binary"], "string", (bytes) => UTF8.decode(bytes))],
  },
};
