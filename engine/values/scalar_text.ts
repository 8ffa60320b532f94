import { Buffer } from "node:buffer";
import { quoted, SamovarError } from "../errors.ts";
import type { Int64 } from "../types.ts";
import { Decimal, NUMERAL } from "./decimal.ts";
import { int64, parseInt64 } from "./int64.ts";

/** Reads decimal notation, NaN and Infinity. A value too large or too small for a float is an error. */
export function parseNumber(text: string): number {
  const trimmed = text.trim();
  if (NUMERAL.test(trimmed)) {
    const value = Number(trimmed);
    if (Number.isFinite(value) && (value !== 0 || !/^[^eE1-9]*[1-9]/.test(trimmed))) return value;
    throw new SamovarError("out_of_range", `${quoted(text)} is out of range for a number`);
  }
  if (/^[+-]?nan$/i.test(trimmed)) return NaN;
  if (/^[+-]?inf(inity)?$/i.test(trimmed)) return trimmed[0] === "-" ? -Infinity : Infinity;
  throw new SamovarError("invalid_value", `Cannot read ${quoted(text)} as a number`);
}

/** Reads any notation of a whole number, such as 1.0 or 1e3, and refuses to round. */
export function exactInt64(text: string): Int64 {
  if (!/[.eE]/.test(text) || !NUMERAL.test(text.trim())) return parseInt64(text);
  // Checked first, so that 1e100000 is never written out.
  if (Math.abs(Number(text)) > 2 ** 63) {
    throw new SamovarError("out_of_range", `Integer ${quoted(text)} is out of the 64-bit range`);
  }
  const exact = Decimal.parse(text), whole = exact.round(0);
  if (whole.compare(exact) === 0) return int64(whole.units);
  throw new SamovarError("invalid_value", `Cannot read ${quoted(text)} as an integer: it has a fraction`);
}

/** The shortest text that reads back as the same float, laid out as PostgreSQL does: 0.0001, 1e-05, 1e+15. */
export function formatNumber(value: number): string {
  if (Object.is(value, -0)) return "-0";
  const size = Math.abs(value);
  if (size === 0 || (size >= 1e-4 && size < 1e15)) return String(value);
  return value.toExponential().replace(/e-(\d)$/, "e-0$1");
}

/** Reads PostgreSQL's spellings: true, yes, on, 1, their opposites, and any start of one that is not ambiguous. */
export function parseBoolean(text: string): boolean {
  const word = text.trim();
  if (/^(?:t|tr|tru|true|y|ye|yes|on|1)$/i.test(word)) return true;
  if (/^(?:f|fa|fal|fals|false|n|no|of|off|0)$/i.test(word)) return false;
  throw new SamovarError("invalid_value", `Cannot read ${quoted(text)} as a boolean`);
}

/** Reads `\x` and hexadecimal digits; any other text stands for its UTF-8 bytes. */
export function parseBinary(text: string): Uint8Array {
  if (!text.startsWith("\\x")) return new TextEncoder().encode(text);
  return decoded(text, "hexadecimal", () => Uint8Array.fromHex(text.slice(2)));
}

/** Reads PostgreSQL's escape format, in which a backslash comes before another or before three octal digits. */
export function parseEscaped(text: string): Uint8Array {
  const bytes = Buffer.from(text).toString("latin1").replace(/\\(\\|[0-3][0-7]{2})?/g, (_, escape?: string) => {
    if (!escape) throw new SamovarError("invalid_value", "a backslash needs another one, or three octal digits");
    return escape === "\\" ? escape : String.fromCharCode(parseInt(escape, 8));
  });
  return new Uint8Array(Buffer.from(bytes, "latin1"));
}

/** Bytes as SQL and PostgreSQL's drivers write them: in hexadecimal after `\x`, or else in the escape format. */
export function parseBinaryLiteral(text: string): Uint8Array {
  return text.startsWith("\\x") ? parseBinary(text) : parseEscaped(text);
}

export function parseBase64(text: string): Uint8Array {
  return decoded(text, "base64", () => Uint8Array.fromBase64(text));
}

function decoded(text: string, notation: string, decode: () => Uint8Array): Uint8Array {
  try {
    return decode();
  } catch (cause) {
    throw new SamovarError("invalid_value", `Cannot read ${quoted(text)} as ${notation}`, { cause });
  }
}
