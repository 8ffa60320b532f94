import { quoted, SamovarError } from "../errors.ts";
import type { Type, Value } from "../types.ts";
import { converter, DEFAULT_EPOCH_FORMAT } from "./cast.ts";
import { hasSeparators, type Separators } from "./number_mask.ts";
import { exactInt64, parseBase64 } from "./scalar_text.ts";

type Read<From> = (value: From, timeZone: string) => NonNullable<Value>;

/** Reads each kind of JSON scalar as one type. Unlike a cast, it refuses to round to an integer. */
export interface JsonReader {
  readonly string: Read<string>;
  /** Takes the number as it was written, so that no digit is lost on the way. */
  readonly numeral: Read<string>;
  readonly boolean: Read<boolean>;
}

/** Throws if the format is bad or does not suit the type. */
export function jsonReader(type: Type, format?: string, separators?: Separators): JsonReader {
  const cast = converter("string", type, format, separators);
  const refuse = (value: string | boolean): never => {
    throw new SamovarError("invalid_value", `Cannot read ${quoted(String(value))} as ${withArticle(type)}`);
  };
  switch (type) {
    case "string":
      return { string: cast, numeral: cast, boolean: String };
    case "boolean":
      return { string: cast, numeral: cast, boolean: (value) => value };
    case "integer":
      return { string: format || hasSeparators(separators) ? cast : exactInt64, numeral: exactInt64, boolean: refuse };
    case "number":
      return { string: cast, numeral: Number, boolean: refuse };
    case "decimal":
      return { string: cast, numeral: converter("string", type), boolean: refuse };
    case "timestamp":
      return { string: cast, numeral: converter("string", type, format ?? DEFAULT_EPOCH_FORMAT), boolean: refuse };
    case "binary":
      return { string: parseBase64, numeral: refuse, boolean: refuse };
    default:
      return { string: cast, numeral: cast, boolean: refuse };
  }
}

export function withArticle(type: Type): string {
  return type === "binary" ? type : type === "integer" ? `an ${type}` : `a ${type}`;
}
