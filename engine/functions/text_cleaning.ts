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

function capitalized(text: string, isInWord: (character: string) => boolean): string {
  let result = "", isFirst = true;
  for (const character of text) {
    const cased = isFirst ? character.toUpperCase() : character.toLowerCase();
    result += cased.length === character.length ? cased : character;
    isFirst = !isInWord(character);
  }
  return result;
}

const UTF8 = new TextDecoder("utf-8", { ignoreBOM: true });

export const TEXT_CLEANING: FunctionFamily = {
  strip: stripping("both", "Removes spaces, tabs, line ends and other white space from both ends."),
  lstrip: stripping("left", "Removes white space from the start."),
  rstrip: stripping("right", "Removes white space from the end."),
  full_upper: {
    description: "Text in upper case by all of Unicode's rules, so `ß` becomes `SS`.",
    overloads: [inline(["string"], "string", ([text]) => `${text}.toUpperCase()`)],
  },
  full_lower: {
    description: "Text in lower case by all of Unicode's rules, so a final `Σ` becomes `ς`.",
    overloads: [inline(["string"], "string", ([text]) => `${text}.toLowerCase()`)],
  },
  capitalize: {
    description: "As `initcap`, but `_` is part of a word; or only the given characters end one.",
    overloads: [
      plain(["string"], "string", (text) => capitalized(text, (character) => /[\p{L}\p{Nd}_]/u.test(character))),
      plain(
        ["string", "string"],
        "string",
        (text, ends) => capitalized(text, (character) => !ends.includes(character)),
      ),
    ],
  },
  utf8_bytes: {
    description: "The bytes of text in UTF-8.",
    overloads: [plain(["string"], "binary", (text) => new TextEncoder().encode(text))],
  },
  ends_with: {
    description: "Whether text ends with other text.",
    overloads: [inline(["string", "string"], "boolean", ([text, end]) => `${text}.endsWith(${end})`)],
  },
  utf8_text: {
    description: "The text that bytes stand for in UTF-8.",
    overloads: [plain(["binary"], "string", (bytes) => UTF8.decode(bytes))],
  },
};
