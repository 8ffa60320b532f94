import { quoted, SamovarError } from "../errors.ts";
import type { Int64 } from "../types.ts";
import { calendarDay, epochDay, isCalendarDay, SECONDS_PER_DAY } from "./calendar.ts";
import { Decimal } from "./decimal.ts";
import { addInt64, int64, multiplyInt64 } from "./int64.ts";
import { parseOffset, secondsFromLocal, zoneOffset } from "./zone.ts";

export { isTimeZone } from "./zone.ts";

// A day wider than the years 0001 to 9999, so that those fit in every zone.
const FIRST_MICROS = BigInt(epochDay(1, 1, 0) * SECONDS_PER_DAY) * 1_000_000n;
const END_MICROS = BigInt(epochDay(10_000, 1, 2) * SECONDS_PER_DAY) * 1_000_000n;

const COMMON_SHAPE = /^\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:\.\d{1,6})?Z?$/;
const ANY_SHAPE = new RegExp(
  String.raw`^(?:(\d{4})[-/](\d\d?)[-/](\d\d?)|(\d{4})(\d\d)(\d\d))` +
    String.raw`(?:(?:[T ](?:(\d\d?)(?::(\d\d)(?::(\d\d)(?:[.,](\d+))?)?)?|(\d\d)(\d\d)(?:(\d\d)(?:[.,](\d+))?)?)` +
    String.raw` ?| (?=[+-]))(?:UTC|GMT|(Z|[+-][\d:]+))?)?$`,
  "i",
);

/** A time as written: the day, the seconds and microseconds into it, and the offset if one was given. */
interface WrittenTime {
  readonly days: number;
  readonly seconds: number;
  readonly micros: number;
  readonly offset: number | undefined;
}

/** Reads ISO 8601 text. Without an offset it is a time in `timeZone`. */
export function parseTimestamp(text: string, timeZone: string): Int64 {
  const { days, seconds, micros, offset } = readIso(text, "timestamp");
  const local = days * SECONDS_PER_DAY + seconds;
  return joinTimestamp(offset === undefined ? secondsFromLocal(local, timeZone) : local - offset, micros);
}

/** Reads ISO 8601 text as a clock's reading, whatever offset it has. */
export function parseLocal(text: string): Int64 {
  const { days, seconds, micros } = readIso(text, "timestamp");
  return joinTimestamp(days * SECONDS_PER_DAY + seconds, micros);
}

/** What the zone's clocks show at that instant, as microseconds since they showed 1970. */
export function toLocal(timestamp: Int64, timeZone: string): Int64 {
  if (timeZone === "UTC") return timestamp;
  return addInt64(timestamp, zoneOffset(splitTimestamp(timestamp).seconds, timeZone) * 1e6);
}

/** The instant at which the zone's clocks show that reading. */
export function fromLocal(local: Int64, timeZone: string): Int64 {
  if (timeZone === "UTC") return local;
  const { seconds, micros } = splitTimestamp(local);
  return joinTimestamp(secondsFromLocal(seconds, timeZone), micros);
}

/** Refuses a computed time that no timestamp can hold. */
export function checkTimestamp(timestamp: Int64): Int64 {
  if (typeof timestamp === "number" || (timestamp >= FIRST_MICROS && timestamp < END_MICROS)) return timestamp;
  throw new SamovarError("out_of_range", "timestamp out of range: it is outside the years 0001 to 9999");
}

/** Reads an ISO 8601 date as days since 1970-01-01. A time of day after it is checked and dropped. */
export function parseDate(text: string): number {
  return readIso(text, "date").days;
}

function readIso(text: string, type: "date" | "timestamp"): WrittenTime {
  const time = COMMON_SHAPE.test(text) ? readCommonShape(text) : readAnyShape(text.trim());
  if (time) return time;
  const why = ANY_SHAPE.test(text.trim()) ? "there is no such date or time" : "expected ISO 8601, or give a format";
  throw new SamovarError("invalid_value", `Cannot read ${quoted(text)} as a ${type}: ${why}`);
}

function readCommonShape(text: string): WrittenTime | undefined {
  const utc = text.endsWith("Z");
  const fractionEnd = utc ? text.length - 1 : text.length;
  let micros = 0;
  for (let at = 20; at < 26; at++) micros = micros * 10 + (at < fractionEnd ? text.charCodeAt(at) - 48 : 0);
  const days = checkedDay(pairAt(text, 0) * 100 + pairAt(text, 2), pairAt(text, 5), pairAt(text, 8));
  return writtenTime(days, pairAt(text, 11), pairAt(text, 14), pairAt(text, 17), micros, utc ? 0 : undefined);
}

function pairAt(text: string, at: number): number {
  return (text.charCodeAt(at) - 48) * 10 + text.charCodeAt(at + 1) - 48;
}

function readAnyShape(text: string): WrittenTime | undefined {
  const match = ANY_SHAPE.exec(text);
  if (!match) return undefined;
  // Each part has one group for the form with separators and one for the form without.
  const part = (first: number, second: number): number => Number(match[first] ?? match[second] ?? 0);
  const offset = match[15] ? parseOffset(match[15]) : /(UTC|GMT)$/i.test(text) ? 0 : undefined;
  const days = checkedDay(part(1, 4), part(2, 5), part(3, 6));
  return writtenTime(days, part(7, 11), part(8, 12), part(9, 13), fractionMicros(match[10] ?? match[14] ?? ""), offset);
}

function checkedDay(year: number, month: number, day: number): number {
  return isCalendarDay(year, month, day) ? epochDay(year, month, day) : NaN;
}

// ISO 8601 allows a leap second, and 24:00:00 for the end of the day.
function writtenTime(
  days: number,
  hour: number,
  minute: number,
  second: number,
  micros: number,
  offset: number | undefined,
): WrittenTime | undefined {
  if (Number.isNaN(days) || Number.isNaN(offset) || minute > 59 || second > 60) return undefined;
  if (hour > 24 || (hour === 24 && minute + second + micros > 0)) return undefined;
  return { days, seconds: hour * 3600 + minute * 60 + second, micros, offset };
}

/** The digits after a second's point, as the nearest number of microseconds. */
export function fractionMicros(digits: string): number {
  return Math.round(Number(digits.padEnd(7, "0").slice(0, 7)) / 10);
}

export function joinTimestamp(seconds: number, micros: number): Int64 {
  return addInt64(multiplyInt64(seconds, 1_000_000), micros);
}

/** The whole seconds since the epoch, rounded down, and the microseconds after them. */
export function splitTimestamp(timestamp: Int64): { seconds: number; micros: number } {
  if (typeof timestamp === "number") {
    const seconds = Math.floor(timestamp / 1e6);
    return { seconds, micros: timestamp - seconds * 1e6 };
  }
  const micros = (timestamp % 1_000_000n + 1_000_000n) % 1_000_000n;
  return { seconds: Number((timestamp - micros) / 1_000_000n), micros: Number(micros) };
}

export function timestampFromMillis(millis: number): Int64 {
  if (Number.isInteger(millis) && Number.isSafeInteger(millis * 1000)) return millis * 1000 + 0;
  return timestampFromEpoch(Decimal.parse(String(millis)), 3);
}

/** The instant that is `count` units after the epoch, where a unit is 10^`unitDigits` microseconds. */
export function timestampFromEpoch(count: Decimal, unitDigits: number): Int64 {
  const micros = count.round(unitDigits).units;
  if (micros >= FIRST_MICROS && micros < END_MICROS) return int64(micros);
  throw new SamovarError(
    "out_of_range",
    `Epoch time ${quoted(count.toString())} is outside the years 0001 to 9999; check its unit`,
  );
}

/** The day that the zone's calendar shows at that instant. */
export function dateOfTimestamp(timestamp: Int64, timeZone: string): number {
  const { seconds } = splitTimestamp(timestamp);
  return Math.floor((seconds + zoneOffset(seconds, timeZone)) / SECONDS_PER_DAY);
}

/** The instant at which that day begins in the zone. */
export function startOfDate(days: number, timeZone: string): Int64 {
  return joinTimestamp(secondsFromLocal(days * SECONDS_PER_DAY, timeZone), 0);
}

const TWO_DIGITS = Array.from({ length: 100 }, (_, value) => padded(value, 2));
const THREE_DIGITS = Array.from({ length: 1000 }, (_, value) => padded(value, 3));

// Neighbouring rows mostly share their day.
let lastDays = NaN;
let lastDateText = "";

export function formatDate(days: number): string {
  if (days !== lastDays) {
    const { year, month, day } = calendarDay(days);
    lastDays = days;
    lastDateText = `${year < 0 ? "-" : ""}${padded(Math.abs(year), 4)}-${TWO_DIGITS[month]}-${TWO_DIGITS[day]}`;
  }
  return lastDateText;
}

/** ISO 8601 in UTC, with three decimals, or six when needed. */
export function formatTimestamp(timestamp: Int64): string {
  const { seconds, micros } = splitTimestamp(timestamp);
  const days = Math.floor(seconds / SECONDS_PER_DAY);
  const time = (seconds - days * SECONDS_PER_DAY) | 0;
  const clock = `${TWO_DIGITS[time / 3600 | 0]}:${TWO_DIGITS[(time / 60 | 0) % 60]}:${TWO_DIGITS[time % 60]}`;
  const rest = (micros | 0) % 1000;
  return `${formatDate(days)}T${clock}.${THREE_DIGITS[micros / 1000 | 0]}${rest ? THREE_DIGITS[rest] : ""}Z`;
}

export function padded(value: number, width: number): string {
  return String(value).padStart(width, "0");
}
