import { SamovarError } from "../errors.ts";
import type { Int64 } from "../types.ts";
import { calendarDay, daysInMonth, epochDay } from "../values/calendar.ts";
import { addInt64, divisionByZero, moduloInt64, multiplyInt64, subtractInt64 } from "../values/int64.ts";
import { elapsed, Interval, MICROS_PER_DAY } from "../values/interval.ts";
import { checkTimestamp, dateOfTimestamp, fromLocal, toLocal } from "../values/time.ts";
import { type Overload, plain } from "./declaration.ts";

/** A clock's reading as its day and the microseconds into it. */
export function splitDay(local: Int64): { days: number; time: number } {
  const days = dateOfTimestamp(local, "UTC");
  return { days, time: Number(subtractInt64(local, midnight(days))) };
}

export function midnight(days: number): Int64 {
  return multiplyInt64(days, MICROS_PER_DAY);
}

/** A day that the new month lacks becomes its last. */
function addMonths(local: Int64, months: number): Int64 {
  const { days, time } = splitDay(local), from = calendarDay(days);
  const count = from.year * 12 + from.month - 1 + months, year = Math.floor(count / 12), month = count - year * 12 + 1;
  return addInt64(midnight(epochDay(year, month, Math.min(from.day, daysInMonth(year, month)))), time);
}

/** Months and days move the zone's calendar and keep the time of day; the rest is elapsed time. */
function addInterval(timestamp: Int64, { months, days, micros }: Interval, zone: string): Int64 {
  let result = timestamp;
  if (months !== 0) result = fromLocal(checkTimestamp(addMonths(toLocal(result, zone), months)), zone);
  if (days !== 0) result = fromLocal(checkTimestamp(addInt64(toLocal(result, zone), midnight(days))), zone);
  return checkTimestamp(addInt64(result, micros));
}

/** The difference of two clock readings in years, months, days and time, borrowing days from the earlier one's month. */
export function age(a: Int64, b: Int64): Interval {
  if (a < b) return age(b, a).negated();
  const later = splitDay(a), earlier = splitDay(b), to = calendarDay(later.days), from = calendarDay(earlier.days);
  const borrowsDay = Number(later.time < earlier.time), days = to.day - from.day - borrowsDay;
  return new Interval(
    (to.year - from.year) * 12 + to.month - from.month - Number(days < 0),
    days < 0 ? days + daysInMonth(from.year, from.month) : days,
    later.time - earlier.time + borrowsDay * MICROS_PER_DAY,
  );
}

export function dateBin(stride: Interval, timestamp: Int64, origin: Int64): Int64 {
  const size = stride.span();
  if (stride.months !== 0 || size <= 0) {
    throw new SamovarError(
      "invalid_value",
      `date_bin needs a positive interval without months or years, not ${stride}`,
    );
  }
  const past = moduloInt64(subtractInt64(timestamp, origin), size);
  return checkTimestamp(subtractInt64(timestamp, past < 0 ? addInt64(past, size) : past));
}

export function divideInterval(interval: Interval, divisor: number): Interval {
  if (divisor === 0) throw divisionByZero();
  return interval.scaled((part) => part / divisor);
}

export const TIME_SUMS: readonly Overload[] = [
  plain(["timestamp", "interval"], "timestamp", (at, by, { timeZone }) => addInterval(at, by, timeZone)),
  plain(["interval", "timestamp"], "timestamp", (by, at, { timeZone }) => addInterval(at, by, timeZone)),
  plain(["local timestamp", "interval"], "local timestamp", (at, by) => addInterval(at, by, "UTC")),
  plain(["interval", "local timestamp"], "local timestamp", (by, at) => addInterval(at, by, "UTC")),
  plain(["date", "interval"], "local timestamp", (day, by) => addInterval(midnight(day), by, "UTC")),
  plain(["interval", "date"], "local timestamp", (by, day) => addInterval(midnight(day), by, "UTC")),
  plain(["interval", "interval"], "interval", (a, b) => a.plus(b)),
];

export const TIME_DIFFERENCES: readonly Overload[] = [
  plain(["timestamp", "interval"], "timestamp", (at, by, { timeZone }) => addInterval(at, by.negated(), timeZone)),
  plain(["local timestamp", "interval"], "local timestamp", (at, by) => addInterval(at, by.negated(), "UTC")),
  plain(["date", "interval"], "local timestamp", (day, by) => addInterval(midnight(day), by.negated(), "UTC")),
  plain(["timestamp", "timestamp"], "interval", (a, b) => elapsed(subtractInt64(a, b))),
  plain(["local timestamp", "local timestamp"], "interval", (a, b) => elapsed(subtractInt64(a, b))),
  plain(["interval", "interval"], "interval", (a, b) => a.plus(b.negated())),
];

export const TIME_PRODUCTS: readonly Overload[] = [
  plain(["interval", "number"], "interval", (interval, factor) => interval.scaled((part) => part * factor)),
  plain(["number", "interval"], "interval", (factor, interval) => interval.scaled((part) => part * factor)),
];
