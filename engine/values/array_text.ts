// An array has no type of its own. It is text in PostgreSQL's notation, such as {a,"b c",NULL}, with one dimension.
import { quoted, SamovarError } from "../errors.ts";

export type Elements = readonly (string | null)[];

const ELEMENT = /\s*(?:"((?:[^"\\]|\\.)*)"\s*|([^\s"\\{},][^"\\{},]*))(,|\}$)/sy;

export function parseArray(given: string): Elements {
  const text = given.trim(), elements: (string | null)[] = [];
  if (/^\{\s*\}$/.test(text)) return elements;
  ELEMENT.lastIndex = 1;
  for (let match; text.startsWith("{") && (match = ELEMENT.exec(text));) {
    const [, inQuotes, bare, after] = match, word = bare?.trimEnd();
    elements.push(inQuotes?.replace(/\\(.)/gs, "$1") ?? (word.toLowerCase() === "null" ? null : word));
    if (after === "}") return elements;
  }
  throw new SamovarError("invalid_value", `${quoted(given)} is not an array of one dimension, such as {a,b}`);
}

export function elementText(element: string | null): string {
  if (element === null) return "NULL";
  return /^$|^null$|[\s"\\{},]/i.test(element) ? `"${element.replace(/["\\]/g, "\\$&")}"` : element;
}

export function arrayText(elements: Elements): string {
  return `{${elements.map(elementText).join(",")}}`;
}
