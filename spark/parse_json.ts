import type { DeclaredField } from "../engine/field_declaration.ts";
import { parseJsonPath } from "../engine/json_path.ts";
import type { PortableJson } from "../engine/portable.ts";
import { DEFAULT_EPOCH_FORMAT } from "../engine/values/cast.ts";
import { withArticle } from "../engine/values/json_reader.ts";
import { hasSeparators } from "../engine/values/number_mask.ts";
import { textReader } from "./casts.ts";
import type { JavaCall } from "./masks.ts";

type Readers = { readonly [Kind in "string" | "numeral" | "boolean" | "nested"]?: readonly JavaCall[] };

/** What `Json.rows` is told to look for. */
export function jsonLayout(
  { fields, each, splitsArrays, takesScalars, takesArrays }: PortableJson,
  timeZone: string,
): string {
  const described = fields.map((field) => {
    const { name, type, path } = field;
    const { absolute, segments } = path === undefined ? { absolute: false, segments: [name] } : parseJsonPath(path);
    return { name, type: withArticle(type), absolute, path: segments, ...readersOf(field, timeZone) };
  });
  const rows = each === undefined ? {} : { each: parseJsonPath(each).segments, eachPath: each };
  return JSON.stringify({ fields: described, ...rows, splitsArrays, takesScalars, takesArrays });
}

function readersOf(field: DeclaredField, timeZone: string): Readers {
  const { type, format } = field, cast = textReader(type, { timeZone, format, separators: field });
  const whole: JavaCall[] = [["Numbers.parseWhole"]];
  switch (type) {
    case "string":
      return { string: [], numeral: [], boolean: [], nested: [] };
    case "boolean":
      return { string: cast, numeral: cast, boolean: cast };
    case "integer":
      return { string: format || hasSeparators(field) ? cast : whole, numeral: whole };
    case "number":
      return { string: cast, numeral: [["Numbers.parseNumeral"]] };
    case "decimal":
      return { string: cast, numeral: textReader(type, { timeZone }) };
    case "timestamp":
      return { string: cast, numeral: textReader(type, { timeZone, format: format ?? DEFAULT_EPOCH_FORMAT }) };
    case "binary":
      return { string: [["Texts.parseBase64"]] };
    default:
      return { string: cast, numeral: cast };
  }
}
