import { zoneNamed } from "../engine/functions/time.ts";
import type { Type } from "../engine/types.ts";
import type { Interval } from "../engine/values/interval.ts";
import { timeUnitNamed, UNIT_SIZES } from "../engine/values/interval_text.ts";
import { type Call, type CallPrinter, type CallPrinters, constantAt, inJava } from "./call.ts";
import { printCast } from "./casts.ts";
import { fallible, java, literalOf, refuse, text } from "./sql_text.ts";

/** The driver gives its value. */
export const NOW = "CAST(:now AS BIGINT)";

const FIELDS = /^(epoch|dow|isodow|doy|isoyear|timezone|timezone_hour|timezone_minute)$/;

/** Spark spells a zone's name in one case only. */
export function zoneId(zone: string): string {
  return new Temporal.ZonedDateTime(0n, zone).timeZoneId;
}

/** The operand as microseconds, and the zone to read it in. */
function clockOf(values: readonly string[], { operands, timeZone }: Call, position: number): [string, string] {
  const { type } = operands[position];
  if (type === "timestamp") return [values[position], text(timeZone)];
  return [printCast(values[position], type, "local timestamp", { timeZone }).value, "'UTC'"];
}

function integers(...values: readonly (number | bigint)[]): string[] {
  return values.map((value) => literalOf(value, "integer"));
}

function moving(position: number, negated = false): CallPrinter {
  return (values, call) => {
    const written = constantAt<Interval>(call, 1 - position), by = negated ? written.negated() : written;
    const [at, zone] = clockOf(values, call, position);
    return fallible("Times.add", "timestamp", at, ...integers(by.months, by.days, by.micros), zone);
  };
}

function zoneAt(call: Call, position: number): string {
  return text(zoneId(zoneNamed(constantAt<string>(call, position))));
}

const truncate: CallPrinter = (values, call) => {
  const unit = timeUnitNamed(constantAt<string>(call, 0)) ?? refuse("date_trunc with that unit");
  const { micros = 0, days = 0, months = 0 } = UNIT_SIZES[unit], [at, own] = clockOf(values, call, 1);
  const zone = values.length > 2 ? zoneAt(call, 2) : own;
  return java("Times.truncate", "timestamp", at, ...integers(micros, days, months), zone);
};

const part: CallPrinter = (values, call) => {
  const written = constantAt<string>(call, 0).toLowerCase();
  const field = timeUnitNamed(written) ?? FIELDS.exec(written)?.[0] ?? refuse(`the field ${written} of a time`);
  return java("Times.part", "number", text(field), ...clockOf(values, call, 1));
};

const bin: CallPrinter = ([, at, origin], call) => {
  const stride = constantAt<Interval>(call, 0), size = stride.span();
  if (stride.months !== 0 || size <= 0 || size > 2 ** 62) refuse(`date_bin by ${stride}`);
  return fallible("Times.bin", "timestamp", ...integers(size), at, origin);
};

function byMask(to: Type): CallPrinter {
  return ([value], call) =>
    printCast(value, call.operands[0].type, to, { timeZone: call.timeZone, format: constantAt<string>(call, 1) });
}

export const TIME_FUNCTIONS: CallPrinters = {
  ...Object.fromEntries(["timestamp", "local timestamp", "date"].flatMap((type) => [
    [`+(${type}, interval)`, moving(0)],
    [`+(interval, ${type})`, moving(1)],
    [`-(${type}, interval)`, moving(0, true)],
    [`date_part(string, ${type})`, part],
  ])),
  "+(date, integer)": inJava("Times.addDays", "1L"),
  "+(integer, date)": ([days, date]) => fallible("Times.addDays", "date", date, days, "1L"),
  "-(date, integer)": inJava("Times.addDays", "-1L"),
  "-(date, date)": ([a, b]) => `(${a} - ${b})`,
  "now": () => NOW,
  "date_trunc(string, timestamp)": truncate,
  "date_trunc(string, local timestamp)": truncate,
  "date_trunc(string, timestamp, string)": truncate,
  "date_bin": bin,
  "timezone(string, timestamp)": ([, at], call) => java("Times.toLocal", "timestamp", at, zoneAt(call, 0)),
  "timezone(string, local timestamp)": ([, at], call) => java("Times.fromLocal", "timestamp", at, zoneAt(call, 0)),
  "make_date": inJava("Times.makeDate"),
  "to_timestamp(number)": inJava("Times.ofSeconds"),
  "date_to_str": byMask("string"),
  "str_to_date": byMask("timestamp"),
  "number_to_str": byMask("string"),
  "str_to_number": byMask("decimal"),
};
