import { Buffer } from "node:buffer";
import { SamovarError } from "../errors.ts";
import type { Int64 } from "../types.ts";
import { addInt64 } from "../values/int64.ts";
import { type FunctionDeclaration, type FunctionFamily, inline, plain, preparedBy } from "./declaration.ts";
import { checkLength, growing } from "./text_size.ts";

const SURROGATE = /[\ud800-\udfff]/;

/** How many UTF-16 units the character at this position takes. */
export function characterWidth(text: string, at: number): number {
  return text.codePointAt(at)! > 0xffff ? 2 : 1;
}

export function countCharacters(text: string): number {
  if (!SURROGATE.test(text)) return text.length;
  let count = 0;
  for (let at = 0; at < text.length; at += characterWidth(text, at)) count++;
  return count;
}

/** The position in UTF-16 units after that many characters. */
function offsetOf(text: string, characters: number): number {
  let at = 0;
  for (let left = characters; left > 0 && at < text.length; left--) at += characterWidth(text, at);
  return at;
}

function left(text: string, count: Int64): string {
  return text.slice(0, offsetOf(text, Number(count) + (count < 0 ? countCharacters(text) : 0)));
}

function right(text: string, count: Int64): string {
  return text.slice(offsetOf(text, (count < 0 ? 0 : countCharacters(text)) - Number(count)));
}

function substring(text: string, start: Int64, count: Int64): string {
  if (count < 0) throw new SamovarError("invalid_value", "a substring's length cannot be negative");
  const end = start < 0 ? Number(addInt64(start, count)) : Number(start) + Number(count);
  return text.slice(offsetOf(text, Number(start) - 1), offsetOf(text, end - 1));
}

export const SUBSTRING_BY_POSITION = [
  plain(["string", "integer"], "string", (text, start) => text.slice(offsetOf(text, Number(start) - 1))),
  plain(["string", "integer", "integer"], "string", substring),
];

function positionOf(text: string, sought: string): number {
  const at = text.indexOf(sought);
  return at < 0 ? 0 : countCharacters(text.slice(0, at)) + 1;
}

function splitPart(text: string, delimiter: string, position: Int64): string {
  if (position === 0) throw new SamovarError("invalid_value", "split_part counts from 1, so the position cannot be 0");
  const parts = delimiter === "" ? [text] : text.split(delimiter);
  return parts.at(position > 0 ? Number(position) - 1 : Number(position)) ?? "";
}

function trimming(fromStart: boolean, fromEnd: boolean, where: string): FunctionDeclaration {
  const trimmer = (characters: string): (text: string) => string => {
    const unwanted = new Set(Array.from(characters, (character) => character.codePointAt(0)));
    return (text) => {
      let start = 0, end = text.length;
      while (fromStart && start < end && unwanted.has(text.codePointAt(start))) start += characterWidth(text, start);
      while (fromEnd && start < end) {
        const last = end - characterWidth(text, end - 2);
        if (!unwanted.has(text.codePointAt(last))) break;
        end = last;
      }
      return text.slice(start, end);
    };
  };
  return {
    description: `Removes spaces, or any of the given characters, from ${where}.`,
    overloads: [plain(["string"], "string", trimmer(" ")), preparedBy(1, ["string"], "string", trimmer)],
  };
}

function padding(side: "left" | "right"): FunctionDeclaration {
  const pad = (text: string, length: Int64, fill: string): string => {
    const missing = Number(length) - countCharacters(text);
    if (missing <= 0 || fill === "") return left(text, length < 0 ? 0 : length);
    const filler = left(repeat(fill, Math.ceil(missing / countCharacters(fill))), missing);
    return side === "left" ? filler + text : text + filler;
  };
  return {
    description: `Fills text on the ${side} to a length, with spaces or the given text. Longer text is cut.`,
    overloads: [
      plain(["string", "integer"], "string", (text, length) => pad(text, length, " ")),
      plain(["string", "integer", "string"], "string", pad),
    ].map(growing),
  };
}

function repeat(text: string, times: Int64): string {
  if (times <= 0 || text === "") return "";
  checkLength(text.length * Number(times));
  return text.repeat(Number(times));
}

function replace(text: string, from: string, to: string): string {
  if (from === "") return text;
  const pieces = text.split(from);
  checkLength(text.length + (pieces.length - 1) * (to.length - from.length));
  return pieces.join(to);
}

function translate(text: string, from: string, to: string): string {
  const targets = [...to],
    replacements = new Map([...from].map((old, i) => [old, targets[i] ?? ""] as const).reverse());
  return Array.from(text, (character) => replacements.get(character) ?? character).join("");
}

// PostgreSQL changes one character at a time, so ß stays and a final Σ is no special case.
function upper(text: string): string {
  const whole = text.toUpperCase();
  if (whole.length === text.length) return whole;
  return text.replace(/\P{Lu}/gu, (one) => one.toUpperCase().length === one.length ? one.toUpperCase() : one);
}

function lower(text: string): string {
  return (/[Σİ]/.test(text) ? text.replaceAll("Σ", "σ").replaceAll("İ", "i") : text).toLowerCase();
}

function initcap(text: string): string {
  return text.replace(/([\p{L}\p{Nd}])([\p{L}\p{Nd}]*)/gu, (_, first, rest) => upper(first) + lower(rest));
}

function character(code: Int64): string {
  if (code > 0 && code <= 0x10ffff && (code < 0xd800 || code > 0xdfff)) return String.fromCodePoint(Number(code));
  throw new SamovarError("invalid_value", `${code} is not the code point of a character`);
}

const byteCount = inline(["binary"], "integer", ([a]) => `${a}.length`);
const characterCount = plain(["string"], "integer", countCharacters);

export const TEXT: FunctionFamily = {
  "||": {
    description: "Joins two strings, or two binary values.",
    overloads: [
      inline(["string", "string"], "string", ([a, b]) => `${a} + ${b}`),
      plain(["binary", "binary"], "binary", (a, b) => new Uint8Array(Buffer.concat([a, b]))),
    ].map(growing),
  },
  lower: { description: "Text in lower case.", overloads: [plain(["string"], "string", lower)] },
  upper: { description: "Text in upper case. `ß` stays as it is.", overloads: [plain(["string"], "string", upper)] },
  initcap: { description: "Text with a capital on each word.", overloads: [plain(["string"], "string", initcap)] },
  length: {
    description: "The characters in a string, or the bytes in a binary value.",
    overloads: [characterCount, byteCount],
  },
  char_length: {
    description: "The characters in a string.",
    aliases: ["character_length"],
    overloads: [characterCount],
  },
  octet_length: {
    description: "The bytes in a binary value, or in a string as UTF-8.",
    overloads: [plain(["string"], "integer", (text) => Buffer.byteLength(text)), byteCount],
  },
  substr: {
    description: "The characters from a position on, counting from 1, or that many of them.",
    overloads: SUBSTRING_BY_POSITION,
  },
  left: {
    description: "The first characters, or all but the last if the count is negative.",
    overloads: [plain(["string", "integer"], "string", left)],
  },
  right: {
    description: "The last characters, or all but the first if the count is negative.",
    overloads: [plain(["string", "integer"], "string", right)],
  },
  strpos: {
    description: "Where the second text first occurs in the first, from 1, or 0. Also `POSITION(part IN text)`.",
    overloads: [plain(["string", "string"], "integer", positionOf)],
  },
  starts_with: {
    description: "Whether text begins with other text.",
    overloads: [inline(["string", "string"], "boolean", ([text, start]) => `${text}.startsWith(${start})`)],
  },
  split_part: {
    description: "Splits text at a delimiter and gives one part, counting from 1, or from the end if negative.",
    overloads: [plain(["string", "string", "integer"], "string", splitPart)],
  },
  btrim: trimming(true, true, "both ends. Also `TRIM([BOTH | LEADING | TRAILING] [characters] FROM text)`"),
  ltrim: trimming(true, false, "the start"),
  rtrim: trimming(false, true, "the end"),
  lpad: padding("left"),
  rpad: padding("right"),
  replace: {
    description: "Replaces every occurrence of the second text with the third.",
    overloads: [growing(plain(["string", "string", "string"], "string", replace))],
  },
  translate: {
    description: "Replaces each character of the second text with its counterpart in the third, or removes it.",
    overloads: [plain(["string", "string", "string"], "string", translate)],
  },
  repeat: {
    description: "Text that many times over.",
    overloads: [growing(plain(["string", "integer"], "string", repeat))],
  },
  reverse: {
    description: "Text from its last character to its first.",
    overloads: [plain(["string"], "string", (text) => [...text].reverse().join(""))],
  },
  ascii: {
    description: "The code point of the first character, or 0.",
    overloads: [inline(["string"], "integer", ([a]) => `${a}.codePointAt(0) ?? 0`)],
  },
  chr: { description: "The character with a code point.", overloads: [plain(["integer"], "string", character)] },
};
