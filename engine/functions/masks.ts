// The functions that read and write by Java's masks.
import { quoted, SamovarError } from "../errors.ts";
import type { Type } from "../types.ts";
import { converter, type Separators } from "../values/convert.ts";
import { MASK_RULES } from "../values/number_mask.ts";
import { ROUNDING_MODES } from "../values/rounding.ts";
import { isTimeZone } from "../values/zone.ts";
import { type FunctionFamily, oneOf, type Overload, preparedBy } from "./declaration.ts";

type Settings = Separators & { readonly timeZone?: string };

/** How each operand that may follow a mask is read. */
const SETTINGS = {
  rules: (text) => ({ rules: oneOf(MASK_RULES, text) }),
  rounding: (text) => ({ rounding: oneOf(ROUNDING_MODES, text) }),
  separators: (text) => ({ decimalSeparator: text.slice(0, 1), groupingSeparator: text.slice(1) || undefined }),
  zone(timeZone): Settings {
    if (isTimeZone(timeZone)) return { timeZone };
    throw new SamovarError("invalid_value", `Unknown time zone ${quoted(timeZone)}`);
  },
} satisfies Record<string, (text: string) => Settings>;

/** Conversions by the mask that is the second operand, without and with each of the further operands. */
function byMask(from: Type, to: Type, ...further: (keyof typeof SETTINGS)[]): Overload[] {
  const plain = preparedBy(1, [from as "string"], to, (mask) => {
    const convert = converter(from, to, mask);
    return (value, { timeZone }) => convert(value, timeZone);
  });
  const prepare = (texts: string[]): ReturnType<typeof converter> => {
    const settings: Settings = Object.assign({}, ...texts.slice(1).map((text, i) => SETTINGS[further[i]](text)));
    const convert = converter(from, to, texts[0], settings);
    return (value, timeZone) => convert(value, settings.timeZone ?? timeZone);
  };
  const code: Overload["code"] = ([value, ...operands], use) => {
    let last: { texts: string[]; convert: ReturnType<typeof converter> } | undefined;
    const converterFor = (...texts: string[]): unknown =>
      (last?.texts.every((text, i) => text === texts[i]) ? last : last = { texts, convert: prepare(texts) }).convert;
    return `${use(converterFor)}(${operands})(${value}, evaluation.timeZone)`;
  };
  const longer = further.map((_, i): Overload => ({
    parameters: [from, ...Array(i + 2).fill("string")],
    returns: to,
    code,
  }));
  return [plain, ...longer];
}

export const MASKS: FunctionFamily = {
  date_to_str: {
    description: "A date or timestamp as text, by a [Java mask](values.md#dates-and-times) such as `yyyy-MM-dd`. " +
      "Its [rules](values.md#javas-rules) and a time zone may follow.",
    overloads: [...byMask("timestamp", "string", "rules", "zone"), ...byMask("date", "string")],
  },
  str_to_date: {
    description: "Reads a timestamp by a Java mask. Its rules and a time zone may follow.",
    overloads: byMask("string", "timestamp", "rules", "zone"),
  },
  number_to_str: {
    description: "A number as text, by a [Java mask](values.md#numbers) such as `#,##0.00`. The decimal and grouping " +
      "separators may follow, as in `',.'`, and then a mode of `round_by`.",
    overloads: (["decimal", "number"] as const).flatMap((type) => byMask(type, "string", "separators", "rounding")),
  },
  str_to_number: {
    description: "Reads a decimal by a Java mask. Its rules and the separators may follow.",
    overloads: byMask("string", "decimal", "rules", "separators"),
  },
};
