import { quoted, SamovarError } from "../../engine/errors.ts";
import type { Escape } from "../../engine/variables.ts";

export const NAME_RULE = 'must be 1 to 1000 characters, with no ",", "?", "://", control characters or outer spaces';

/** ActiveMQ reads a comma as a list of destinations, "?" as the start of options, and "://" as a change of type. */
export function isDestinationName(name: string): boolean {
  return name.length > 0 && name.length <= 1000 && name === name.trim() && !/[,?\p{Cc}]|:\/\//u.test(name);
}

export function hasWildcard(name: string): boolean {
  return /(^|\.)[*>#](\.|$)/.test(name);
}

/** Keeps a caller's value within one part of a destination's name. */
export const oneNamePart: Escape = (value) => {
  if (/^[\p{L}\p{N}_-]+$/u.test(value)) return value;
  throw new SamovarError("invalid_value", `${quoted(value)} must be only letters, digits, "_" and "-" in a JMS name`);
};

/** Keeps a caller's value a literal of a selector: text within quotes, and a number outside them. */
export const selectorLiteral: Escape = (value, before) => {
  const isQuoted = before.split("'").length % 2 === 0;
  if (!isQuoted && !/^-?\d+(\.\d+)?$/.test(value)) {
    throw new SamovarError("invalid_value", `${quoted(value)} must be a number, as the selector has no quotes there`);
  }
  if (/\blike\s*'([^']|'')*$/i.test(before) && isQuoted && /[%_]/.test(value)) {
    throw new SamovarError("invalid_value", `${quoted(value)} must hold no "%" or "_" in a selector's LIKE pattern`);
  }
  return value.replaceAll("'", "''");
};
