import type { Type } from "../engine/types.ts";
import { DEFAULT_EPOCH_FORMAT, EPOCH_UNIT_DIGITS, isTemporal } from "../engine/values/cast.ts";
import { hasSeparators, type Separators } from "../engine/values/number_mask.ts";
import { formatTime, type JavaCall, numberReader, numberWriter, timeReader } from "./masks.ts";
import { andThen, asPrinted, fallible, java, literalOf, type Printed, refuse, text } from "./sql_text.ts";

export interface Conversion {
  readonly timeZone: string;
  readonly format?: string;
  readonly separators?: Separators;
}

type Cast = (value: string, zone: string) => Printed | string;

const CASTS: Record<string, Cast> = {
  "boolean string": (value) => `CAST(${value} AS STRING)`,
  "boolean integer": (value) => `CAST(${value} AS BIGINT)`,
  "integer string": (value) => `CAST(${value} AS STRING)`,
  "integer decimal": (value) => `CAST(${value} AS STRING)`,
  "integer boolean": (value) => `(${value} <> 0)`,
  "integer number": (value) => `CAST(${value} AS DOUBLE)`,
  "number string": (value) => java("Numbers.format", "string", value),
  "number integer": (value) => fallible("Numbers.toInteger", "integer", value),
  "number decimal": (value) => fallible("Decimals.ofNumber", "decimal", value),
  "decimal string": (value) => value,
  "decimal integer": (value) => fallible("Decimals.toInteger", "integer", value),
  "decimal number": (value) => fallible("Numbers.parseNumber", "number", value),
  "date string": (value) => java("Times.formatDate", "string", value),
  "date timestamp": (value, zone) => java("Times.ofDate", "timestamp", value, zone),
  "date local timestamp": (value) => `(${value} * 86400000000L)`,
  "timestamp string": (value) => java("Times.format", "string", value),
  "timestamp date": (value, zone) => java("Times.toDate", "date", value, zone),
  "timestamp local timestamp": (value, zone) => java("Times.toLocal", "timestamp", value, zone),
  "local timestamp date": (value) => java("Times.toDate", "date", value, "'UTC'"),
  "local timestamp timestamp": (value, zone) => java("Times.fromLocal", "timestamp", value, zone),
  "binary string": (value) => `concat(${text("\\x")}, lower(hex(${value})))`,
};

export function printCast(value: string, from: Type, to: Type, conversion: Conversion): Printed {
  const { timeZone, format, separators } = conversion, plain = { timeZone };
  requirePlainRules(conversion);
  if (from === "string") return called({ value }, textReader(to, conversion), to);
  if (hasSeparators(separators) || (format !== undefined && !isTemporal(from) && !isTemporal(to))) {
    const number = from === "integer" ? `CAST(${value} AS STRING)` : value;
    return called({ value: number }, [numberWriter(format, separators)], to);
  }
  if (from === to) return { value };
  const direct = CASTS[`${from} ${to}`], isBetweenTimes = isTemporal(from) && isTemporal(to);
  if (direct && (format === undefined || isBetweenTimes)) return asPrinted(direct(value, text(timeZone)));
  const written = format ?? DEFAULT_EPOCH_FORMAT, digits = EPOCH_UNIT_DIGITS.get(written);
  if (isTemporal(to)) {
    const numeral = from === "number" ? java("Numbers.plain", "string", value) : `CAST(${value} AS STRING)`;
    return called({ value: numeral }, textReader(to, { timeZone, format: written }), to);
  }
  if (!isTemporal(from)) refuse(`a cast from ${from} to ${to}`);
  const at = printCast(value, from, "timestamp", plain).value;
  if (digits === undefined) return printCast(formatTime(at, written), "string", to, plain);
  if (to === "integer") return { value: `((${at} - pmod(${at}, ${10 ** digits}L)) DIV ${10 ** digits}L)` };
  return printCast(java("Times.toEpoch", "string", at, `${digits}L`), "string", to, plain);
}

/** The calls that read text as a type, each taking the result of the one before. */
export function textReader(to: Type, conversion: Conversion): JavaCall[] {
  const { timeZone, format, separators } = conversion;
  requirePlainRules(conversion);
  if (format !== undefined && isTemporal(to)) {
    const digits = EPOCH_UNIT_DIGITS.get(format);
    if (digits === undefined) return [timeReader(format, to === "date" ? undefined : timeZone)];
    return to === "date" ? [["Times.ofEpoch", digits], ["Times.toDate", timeZone]] : [["Times.ofEpoch", digits]];
  }
  if (format !== undefined || hasSeparators(separators)) {
    const rest = to === "integer" ? [["Numbers.parseWhole"] as const] : textReader(to, { timeZone });
    return [numberReader(format, separators), ...rest];
  }
  const readers: { [To in Type]?: JavaCall[] } = {
    string: [],
    boolean: [["Numbers.parseBoolean"]],
    integer: [["Numbers.parseInteger"]],
    number: [["Numbers.parseNumber"]],
    decimal: [["Decimals.parse"]],
    date: [["Times.parseDate"]],
    timestamp: [["Times.parse", timeZone]],
    binary: [["Texts.parseBinary"]],
  };
  return readers[to] ?? refuse(`a cast from string to ${to}`);
}

function requirePlainRules({ separators: { rules = "strict", rounding = "half_even" } = {} }: Conversion): void {
  if (rules !== "strict") refuse(`a mask with "rules: ${rules}"`);
  if (rounding !== "half_even") refuse(`a mask that rounds ${rounding}`);
}

function called(start: Printed, calls: readonly JavaCall[], to: Type): Printed {
  return calls.reduce((before, [name, ...operands]) => {
    const more = operands.map((operand) => literalOf(operand, typeof operand === "number" ? "integer" : "string"));
    return andThen(before, (value) => fallible(name, name === "Masks.parseNumber" ? "string" : to, value, ...more));
  }, start);
}
