import { didYouMean, quoted, SamovarError } from "../errors.ts";
import type { Int64, Type, Value, ValueOf } from "../types.ts";
import { Decimal } from "./decimal.ts";
import { int64, parseInt64, roundHalfEven } from "./int64.ts";
import { parseInterval } from "./interval_text.ts";
import { compileJavaMask } from "./java_mask.ts";
import { compileMask, type Mask } from "./mask.ts";
import { compileNumberMask, hasSeparators, type Separators } from "./number_mask.ts";
import { exactInt64, formatNumber, parseBinary, parseBoolean, parseNumber } from "./scalar_text.ts";
import {
  dateOfTimestamp,
  formatDate,
  formatTimestamp,
  fromLocal,
  parseDate,
  parseLocal,
  parseTimestamp,
  startOfDate,
  timestampFromEpoch,
  timestampFromMillis,
  toLocal,
} from "./time.ts";

export type Converter = (value: NonNullable<Value>, timeZone: string) => NonNullable<Value>;

/** For each epoch format, its unit as a power of ten of microseconds. */
export const EPOCH_UNIT_DIGITS: ReadonlyMap<string, number> = new Map([
  ["epoch-seconds", 6],
  ["epoch-milliseconds", 3],
  ["epoch-microseconds", 0],
]);
export const DEFAULT_EPOCH_FORMAT = "epoch-milliseconds";

/** Text of this shape can be nothing but epoch milliseconds, whereas 20260329 is a date. */
const EPOCH_MILLIS_TEXT = /^\d{13}$/;

const CASTS: { [From in Type]: { [To in Type]?: (value: ValueOf[From], timeZone: string) => ValueOf[To] } } = {
  string: {
    boolean: parseBoolean,
    integer: parseInt64,
    number: parseNumber,
    decimal: Decimal.parse,
    date: parseDate,
    timestamp: (text, zone) =>
      EPOCH_MILLIS_TEXT.test(text) ? timestampFromMillis(Number(text)) : parseTimestamp(text, zone),
    binary: parseBinary,
    interval: (text) => parseInterval(text),
    "local timestamp": parseLocal,
  },
  boolean: { string: String, integer: Number },
  integer: { string: String, boolean: (value) => value !== 0, number: Number, decimal: Decimal.of },
  number: { string: formatNumber, integer: roundToInt64, decimal: decimalOfNumber },
  decimal: {
    string: String,
    integer: (value) => int64(value.round(0).units),
    number: (value) => parseNumber(value.toString()),
  },
  date: { string: formatDate, timestamp: startOfDate, "local timestamp": (days) => startOfDate(days, "UTC") },
  timestamp: { string: formatTimestamp, date: dateOfTimestamp, "local timestamp": toLocal },
  "local timestamp": {
    string: (local) => formatTimestamp(local).replace("T", " ").replace(/\.?0{0,3}Z$/, "").replace(/(\.\d*?)0+$/, "$1"),
    date: (local) => dateOfTimestamp(local, "UTC"),
    timestamp: fromLocal,
  },
  interval: { string: String },
  collection: {},
  binary: { string: (bytes) => `\\x${bytes.toHex()}` },
};

export function isTemporal(type: Type): boolean {
  return type === "date" || type === "timestamp";
}

function isNumeric(type: Type): boolean {
  return type === "integer" || type === "number" || type === "decimal";
}

export function canConvert(from: Type, to: Type): boolean {
  return from === to || to in CASTS[from] || (isNumeric(from) && to === "timestamp") ||
    (from === "timestamp" && isNumeric(to));
}

/** What CAST does. A bad pair of types or a bad format throws here; a bad value throws from the converter. */
export function converter(from: Type, to: Type, format?: string, separators?: Separators): Converter {
  if (hasSeparators(separators) || (format !== undefined && !isTemporal(from) && !isTemporal(to))) {
    return numberMaskConverter(from, to, format, separators);
  }
  if (format !== undefined) return formatConverter(from, to, format, separators?.rules);
  if (!canConvert(from, to)) throw new SamovarError("type_mismatch", `Cannot convert ${from} to ${to}`);
  if (from === to) return (value) => value;
  return CASTS[from][to] as Converter | undefined ?? formatConverter(from, to, DEFAULT_EPOCH_FORMAT);
}

function numberMaskConverter(from: Type, to: Type, format?: string, separators?: Separators): Converter {
  if (!(from === "string" ? isNumeric(to) : to === "string" && isNumeric(from))) {
    const what = hasSeparators(separators)
      ? "A separator applies only to"
      : "A format applies only to dates, timestamps and";
    throw new SamovarError(
      "type_mismatch",
      `${what} numbers as text, not to ${from === "string" ? to : `${from} as ${to}`}`,
    );
  }
  const mask = compileNumberMask(format, separators);
  if (from === "integer") return (value) => mask.format(Decimal.of(value as Int64));
  if (to === "string") return (value) => mask.format(value as Decimal | number);
  const readInteger = (separators?.rules ?? "strict") === "strict" ? exactInt64 : truncatedInt64;
  const read = to === "integer" ? readInteger : to === "number" ? parseNumber : Decimal.parse;
  return (text) => read(mask.parse(text as string));
}

function truncatedInt64(text: string): Int64 {
  return /[.e]/.test(text) ? int64(Decimal.parse(text).truncate(0).units) : parseInt64(text);
}

function formatConverter(from: Type, to: Type, format: string, rules: Separators["rules"] = "strict"): Converter {
  const unitDigits = EPOCH_UNIT_DIGITS.get(format);
  if (unitDigits === undefined && format.startsWith("epoch")) {
    const hint = didYouMean(format, EPOCH_UNIT_DIGITS.keys()) || `; use ${[...EPOCH_UNIT_DIGITS.keys()].join(", ")}`;
    throw new SamovarError("invalid_value", `Unknown format ${quoted(format)}${hint}`);
  }
  const written = isTemporal(from) ? to : from;
  if (written !== "string" && !isNumeric(written)) return converter(from, to);
  if (unitDigits !== undefined) return epochConverter(from, to, unitDigits);
  return maskConverter(
    from,
    to,
    rules === "strict" ? compileMask(format) : compileJavaMask(format, rules === "lenient"),
  );
}

function maskConverter(from: Type, to: Type, mask: Mask): Converter {
  if (to === "date") return (value) => mask.parseDate(String(value));
  if (to === "timestamp") return (value, zone) => mask.parse(String(value), zone);
  const toInstant = converter(from, "timestamp"), fromText = converter("string", to);
  return (value, zone) => fromText(mask.format(toInstant(value, zone) as Int64, zone), zone);
}

function epochConverter(from: Type, to: Type, unitDigits: number): Converter {
  if (isTemporal(to)) {
    const fromInstant = converter("timestamp", to);
    return (value, zone) => fromInstant(timestampFromEpoch(Decimal.parse(String(value)), unitDigits), zone);
  }
  const toInstant = converter(from, "timestamp"), fromText = converter("string", to);
  const unit = 10n ** BigInt(unitDigits);
  return (value, zone) => {
    const micros = BigInt(toInstant(value, zone) as Int64);
    if (to === "integer") return int64(micros / unit - (micros % unit < 0n ? 1n : 0n));
    return fromText(new Decimal(micros, unitDigits).key(), zone);
  };
}

/** Halves go to the even neighbour, as they do for PostgreSQL's floats. */
function roundToInt64(value: number): Int64 {
  if (!Number.isFinite(value)) throw new SamovarError("out_of_range", `Cannot convert ${value} to an integer`);
  const nearest = roundHalfEven(value);
  return Number.isSafeInteger(nearest) ? nearest + 0 : int64(BigInt(nearest));
}

/** Keeps the 15 digits that a float is sure of, as PostgreSQL does. */
function decimalOfNumber(value: number): Decimal {
  return Decimal.parse(value.toExponential(14).replace(/\.?0*e/, "e"));
}
