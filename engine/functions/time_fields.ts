import { quoted, SamovarError } from "../errors.ts";
import type { Int64 } from "../types.ts";
import { calendarDay, epochDay, isoWeek } from "../values/calendar.ts";
import { moduloInt64, subtractInt64 } from "../values/int64.ts";
import { Interval } from "../values/interval.ts";
import { timeUnitNamed, UNIT_SIZES } from "../values/interval_text.ts";
import { weekdayOf } from "../values/mask_fields.ts";
import { dateOfTimestamp, fromLocal, splitTimestamp, toLocal } from "../values/time.ts";
import { zoneOffset } from "../values/zone.ts";
import { midnight } from "./time_arithmetic.ts";

type InZone<Result> = (timestamp: Int64, zone: string) => Result;
type Fields<From extends unknown[]> = ReadonlyMap<string, (...from: From) => number>;

const yearOf = (days: number): number => calendarDay(days).year;

const OF_DAY: Fields<[days: number]> = new Map(Object.entries({
  day: (days) => calendarDay(days).day,
  month: (days) => calendarDay(days).month,
  quarter: (days) => Math.ceil(calendarDay(days).month / 3),
  year: yearOf,
  decade: (days) => Math.floor(yearOf(days) / 10),
  century: (days) => Math.ceil(yearOf(days) / 100),
  millennium: (days) => Math.ceil(yearOf(days) / 1000),
  week: (days) => isoWeek(days).week,
  isoyear: (days) => isoWeek(days).year,
  dow: (days) => weekdayOf(days) % 7,
  isodow: weekdayOf,
  doy: (days) => days - epochDay(yearOf(days), 1, 0),
}));

const within = (value: number, period: number): number => value - Math.floor(value / period) * period;

const OF_CLOCK: Fields<[seconds: number, micros: number, offset: number]> = new Map(Object.entries({
  hour: (seconds, _, offset) => Math.floor(within(seconds + offset, 86_400) / 3600),
  minute: (seconds, _, offset) => Math.floor(within(seconds + offset, 3600) / 60),
  second: (seconds, micros, offset) => (within(seconds + offset, 60) * 1e6 + micros) / 1e6,
  millisecond: (seconds, micros, offset) => (within(seconds + offset, 60) * 1e6 + micros) / 1e3,
  microsecond: (seconds, micros, offset) => within(seconds + offset, 60) * 1e6 + micros,
  epoch: (seconds, micros) => (seconds * 1e6 + micros) / 1e6,
  timezone: (_, __, offset) => offset,
  timezone_hour: (_, __, offset) => Math.trunc(offset / 3600) + 0,
  timezone_minute: (_, __, offset) => Math.trunc(offset / 60) % 60 + 0,
}));

const wholeUnits = (size: number) => ({ months }: Interval): number => Math.trunc(months / size) + 0;

const OF_INTERVAL: Fields<[Interval]> = new Map(Object.entries({
  microsecond: (interval) => interval.clock().micros,
  millisecond: (interval) => interval.clock().micros / 1e3,
  second: (interval) => interval.clock().micros / 1e6,
  minute: (interval) => interval.clock().minutes,
  hour: (interval) => interval.clock().hours,
  day: ({ days }) => days,
  month: ({ months }) => months % 12 + 0,
  quarter: ({ months }) => Math.trunc(months % 12 / 3) + 1,
  year: wholeUnits(12),
  decade: wholeUnits(120),
  century: wholeUnits(1200),
  millennium: wholeUnits(12_000),
  epoch: ({ months, days, micros }) =>
    ((Math.trunc(months / 12) * 365.25 + months % 12 * 30 + days) * 864e8 + Number(micros)) / 1e6,
}));

function refuseField(field: string, of: string): never {
  throw new SamovarError("invalid_value", `${of} has no field ${quoted(field)}`);
}

function canonical(field: string): string {
  return timeUnitNamed(field) ?? field.toLowerCase();
}

export function timestampField(field: string): InZone<number> {
  const ofDay = OF_DAY.get(canonical(field));
  if (ofDay) return (timestamp, zone) => ofDay(dateOfTimestamp(timestamp, zone));
  const ofClock = OF_CLOCK.get(canonical(field)) ?? refuseField(field, "a timestamp");
  return (timestamp, zone) => {
    const { seconds, micros } = splitTimestamp(timestamp);
    return ofClock(seconds, micros, zoneOffset(seconds, zone));
  };
}

export function intervalField(field: string): (interval: Interval) => number {
  return OF_INTERVAL.get(canonical(field)) ?? refuseField(field, "an interval");
}

/** Units below a day keep the instant's own offset, so that an hour that the clocks repeat stays two hours. */
export function timestampTruncation(field: string): InZone<Int64> {
  const { micros: size, days, months = 0 } = UNIT_SIZES[timeUnitNamed(field) ?? refuseField(field, "a timestamp")];
  if (size) {
    return (timestamp, zone) =>
      subtractInt64(timestamp, within(Number(moduloInt64(toLocal(timestamp, zone), size)), size));
  }
  // Centuries and millennia begin with a year 1.
  const origin = months > 120 ? 12 : 0;
  const firstDay = (day: number): number => {
    if (days) return day - (weekdayOf(day) - 1) % days;
    const { year, month } = calendarDay(day), count = year * 12 + month - 1;
    const first = count - within(count - origin, months);
    return epochDay(Math.floor(first / 12), first % 12 + 1, 1);
  };
  return (timestamp, zone) => fromLocal(midnight(firstDay(dateOfTimestamp(timestamp, zone))), zone);
}

export function intervalTruncation(field: string): (interval: Interval) => Interval {
  const unit = timeUnitNamed(field);
  const size = UNIT_SIZES[unit && unit !== "week" ? unit : refuseField(field, "an interval")];
  return ({ months, days, micros }) =>
    size.months
      ? new Interval(months - months % size.months, 0, 0)
      : new Interval(months, days, size.micros ? subtractInt64(micros, moduloInt64(micros, size.micros)) : 0);
}
