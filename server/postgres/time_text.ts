import type { Int64 } from "../../engine/types.ts";
import { calendarDay, epochDay, SECONDS_PER_DAY } from "../../engine/values/calendar.ts";
import { formatDate, padded, splitTimestamp } from "../../engine/values/time.ts";
import { zoneOffset } from "../../engine/values/zone.ts";

/** PostgreSQL's binary dates and timestamps count from 2000. */
export const EPOCH_DAYS: number = epochDay(2000, 1, 1);
export const EPOCH_MICROS: number = EPOCH_DAYS * SECONDS_PER_DAY * 1e6;

const FIRST_DAY_AD = epochDay(1, 1, 1);
const TWO_DIGITS = Array.from({ length: 60 }, (_, value) => padded(value, 2));

export function dateText(days: number, time = ""): string {
  if (days >= FIRST_DAY_AD) return formatDate(days) + time;
  const { year, month, day } = calendarDay(days);
  return `${padded(1 - year, 4)}-${TWO_DIGITS[month]}-${TWO_DIGITS[day]}${time} BC`;
}

/** As PostgreSQL writes a timestamptz: `2026-03-29 03:00:00.25+02`. */
export function timestampText(timestamp: Int64, timeZone: string): string {
  const { seconds, micros } = splitTimestamp(timestamp), offset = zoneOffset(seconds, timeZone);
  const days = Math.floor((seconds + offset) / SECONDS_PER_DAY);
  const clock = clockText(seconds + offset - days * SECONDS_PER_DAY);
  return dateText(days, ` ${clock}${fractionText(micros)}${offsetText(offset)}`);
}

/** Without minutes and seconds that are zero. */
export function offsetText(seconds: number): string {
  const size = Math.abs(seconds), sign = seconds < 0 ? "-" : "+";
  return sign + (size % 3600 === 0 ? TWO_DIGITS[size / 3600] : clockText(size).slice(0, size % 60 === 0 ? 5 : 8));
}

function clockText(seconds: number): string {
  return `${TWO_DIGITS[seconds / 3600 | 0]}:${TWO_DIGITS[(seconds / 60 | 0) % 60]}:${TWO_DIGITS[seconds % 60]}`;
}

function fractionText(micros: number): string {
  if (micros === 0) return "";
  let width = 6;
  for (; micros % 10 === 0; micros /= 10) width--;
  return `.${padded(micros, width)}`;
}
