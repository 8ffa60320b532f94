import { SamovarError } from "../../engine/errors.ts";
import type { Escape } from "../../engine/variables.ts";

/** The scheme and host are whole. */
const PAST_HOST = /^https?:\/\/[^/\\?#]+[/?]/i;

export function isPastHost(start: string): boolean {
  return PAST_HOST.test(start);
}

/** Percent-encodes a value, which may stand only in the path or the query, and cannot be a step up the path. */
export const escapeInUrl: Escape = (value, before) => {
  if (!isPastHost(before)) {
    throw new SamovarError(
      "invalid_value",
      "A query's parameter may stand only after the host, in a url that is given as text",
    );
  }
  if (!before.includes("?") && /^(?:\.|%2e){0,2}$/i.test(before.slice(before.lastIndexOf("/") + 1) + value)) {
    throw new SamovarError("invalid_value", "A value in a URL's path cannot be empty, . or ..");
  }
  return encodeURIComponent(value.toWellFormed());
};

/** What a body is, going by how it begins. */
export function mediaTypeOf(start: string): string {
  if (/^\s*[{[]/.test(start)) return "application/json";
  if (/^\s*</.test(start)) return "application/xml";
  return /^[\w.%[\]-]+=/.test(start) ? "application/x-www-form-urlencoded" : "text/plain; charset=utf-8";
}

/** Keeps a value one value in a body of JSON, XML or form fields. */
export const escapeInBody: Escape = (value, before) => {
  switch (mediaTypeOf(before)) {
    case "application/json":
      // Within quotes this is the same text. Outside them, it can be no more than one number or word.
      return value.replace(
        /["\\,:[\]{}\p{Cc}]/gu,
        (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
      );
    case "application/xml":
      return value.replace(/[<>&"']/g, (character) => `&#${character.charCodeAt(0)};`);
    case "application/x-www-form-urlencoded":
      return encodeURIComponent(value.toWellFormed());
    default:
      return value;
  }
};
