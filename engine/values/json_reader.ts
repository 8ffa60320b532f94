import { quoted, SamovarError } from "../errors.ts";
import type { Int64, Type, Value } from "../types.ts";
import { converter, DEFAULT_EPOCH_FORMAT } from "./cast.ts";
import { Decimal, NUMERAL } from "./decimal.ts";
import { int64, parseInt64 } from "./int64.ts";
import { parseBase64 } from "./scalar_text.ts";

type Read<From> = (value: From, timeZone: string) => NonNullable<Value>;

/** Reads each kind of JSON scalar as one type. Unlike a cast, it refuses to round to an integer. */
export interface JsonReader {
  readonly string: Read<string>;
  /** Takes the number as it was written, so that no digit is lost on the way. */
  readonly numeral: Read<string>;
  readonly boolean: Read<boolean>;
}

/** Throws if the format is bad or does not suit the type. */
export function jsonReader(type: Type, format?: string): JsonReader {
  const cast = converter("string", type, format);
  const refuse = (value: string | boolean): never => {
    throw new SamovarError("invalid_value", `Cannot read ${quoted(String(value))} as ${withArticle(type)}`);
  };
  switch (type) {
    case "string":
      return { string: cast, numeral: cast, boolean: String };
    case "boolean":
      return { string: cast, numeral: cast, boolean: (value) => value };
    case "integer":
      return { string: exactInt64, numeral: exactInt64, boolean: refuse };
    case "number":
      return { string: cast, numeral: Number, boolean: refuse };
    case "decimal":
      return { string: cast, numeral: cast, boolean: refuse };
    case "date":
      return { string: cast, numeral: cast, boolean: refuse };
    case "timestamp":
      return { string: cast, numeral: converter("string", type, format ?? DEFAULT_EPOCH_FORMAT), boolean: refuse };
    case "binary":
      return { string: parseBase64, numeral: refuse, boolean: refuse };
  }
}

export function withArticle(type: Type): string {
  return type === "binary" ? type : type === "integer" ? `an ${type}` : `a ${type}`;
}

function exactInt64(text: string): Int64 {
  if (!/[.eE]/.test(text) || !NUMERAL.test(text.trim())) return parseInt64(text);
  // Checked first, so that 1e100000 is never written out.
  if (Math.abs(Number(text)) > 2 ** 63) {
    throw new SamovarError("out_of_range", `Integer ${quoted(text)} is out of the 64-bit range`);
  }
  const exact = Decimal.parse(text), whole = exact.round(0);
  if (whole.compare(exact) === 0) return int64(whole.units);
  throw new SamovarError("invalid_value", `Cannot read ${quoted(text)} as an integer: it has a fraction`);
}
