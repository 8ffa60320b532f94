import { quoted, SamovarError } from "../errors.ts";
import type { Int64 } from "../types.ts";
import { calendarDay, epochDay, isCalendarDay, SECONDS_PER_DAY } from "./calendar.ts";
import { maskField, type MaskPart, type Moment, type Reading, weekdayOf, zoneName } from "./mask_fields.ts";
import { joinTimestamp, splitTimestamp } from "./time.ts";
import { isTimeZone, parseOffset, secondsFromLocal, zoneOffset } from "./zone.ts";

const MAX_MASK_LENGTH = 200;
const MASK_TOKEN = /''|'((?:[^']|'')+)'|([a-zA-Z])\2*|[^a-zA-Z']+|'/g;

/** A date mask in Java's notation, such as `dd.MM.yyyy HH:mm`. */
export interface Mask {
  format(timestamp: Int64, timeZone: string): string;
  parse(text: string, timeZone: string): Int64;
  /** The day as written, whatever its time and zone. */
  parseDate(text: string): number;
}

/** Throws if the mask has a letter without a meaning or an open quote. */
export function compileMask(mask: string): Mask {
  const parts = partsOf(mask);
  const pattern = new RegExp(`^${parts.map((part, i) => `(${part.pattern(parts[i + 1]?.numeric)})`).join("")}$`, "i");

  // A letter used twice could be read two ways, and many of them would make the pattern backtrack without end.
  const letters = Array.from(mask.matchAll(MASK_TOKEN), ([, , letter]) => letter).filter(Boolean);
  const repeated = letters.find((letter, i) => letters.indexOf(letter) < i);

  function unreadable(text: string, why: string): SamovarError {
    return new SamovarError("invalid_value", `Cannot read ${quoted(text)} with the format ${quoted(mask)}: ${why}`);
  }

  function read(text: string): { reading: Reading; days: number; local: number } {
    if (repeated) throw unreadable(text, `the format uses ${repeated} in more than one place`);
    const match = pattern.exec(text) ?? pattern.exec(text.trim());
    if (!match) throw unreadable(text, "it does not match");
    const reading: Reading = {};
    parts.forEach((part, i) => part.read(match[i + 1], reading));
    const { days, local } = localSecondsOf(reading);
    if (Number.isNaN(local)) throw unreadable(text, "there is no such date or time");
    return { reading, days, local };
  }

  return {
    format(timestamp, timeZone): string {
      const moment = momentOf(timestamp, timeZone);
      return parts.reduce((text, part) => text + part.format(moment), "");
    },
    parse(text, timeZone): Int64 {
      const { reading: { zone, micros = 0 }, local } = read(text);
      const seconds = zone === undefined ? secondsFromLocal(local, timeZone) : secondsInZone(local, zone, timeZone);
      if (Number.isNaN(seconds)) {
        throw unreadable(text, `its zone is not an offset, an IANA name or one of ${timeZone}'s`);
      }
      return joinTimestamp(seconds, micros);
    },
    parseDate: (text) => read(text).days,
  };
}

export function momentOf(timestamp: Int64, timeZone: string): Moment {
  const { seconds, micros } = splitTimestamp(timestamp);
  const offset = zoneOffset(seconds, timeZone);
  const days = Math.floor((seconds + offset) / SECONDS_PER_DAY);
  const time = seconds + offset - days * SECONDS_PER_DAY;
  return { date: calendarDay(days), days, time, micros, seconds, offset, timeZone };
}

/** The day that was read, and the clock's reading in seconds since 1970, which is NaN if there is no such time. */
export function localSecondsOf(reading: Reading): { days: number; local: number } {
  const days = dayOf(reading);
  return { days, local: days * SECONDS_PER_DAY + secondOfDay(reading) };
}

function badMask(mask: string, why: string): SamovarError {
  return new SamovarError("invalid_value", `The format ${quoted(mask)} ${why}`);
}

/** Each run of one letter, and each literal text without its quotes. */
export function maskTokens(mask: string): { letter?: string; text: string }[] {
  if (mask.length > MAX_MASK_LENGTH) throw badMask(mask, `is longer than ${MAX_MASK_LENGTH} characters`);
  return Array.from(mask.matchAll(MASK_TOKEN), ([token, inQuotes, letter]) => {
    if (token === "'") throw badMask(mask, "has a quote that is not closed");
    return { letter, text: (inQuotes ?? token).replaceAll("''", "'") };
  });
}

function partsOf(mask: string): MaskPart[] {
  return maskTokens(mask).map(({ letter, text }) => {
    const part = letter ? maskField(letter, text.length) : literal(text);
    if (part) return part;
    throw badMask(
      mask,
      `has the unknown letter ${letter}; use y, M, d, D, E, H, h, a, m, s, S, z, Z or X, and put text in 'quotes'`,
    );
  });
}

function literal(text: string): MaskPart {
  return { format: () => text, pattern: () => RegExp.escape(text), read: () => {} };
}

/** NaN if the parts name no day, or disagree. */
function dayOf({ year = 1970, month, day, dayOfYear, weekday }: Reading): number {
  const days = dayOfYear === undefined ? epochDay(year, month ?? 1, day ?? 1) : epochDay(year, 1, dayOfYear);
  const found = calendarDay(days);
  const agrees = isCalendarDay(year, month ?? 1, day ?? 1) && found.year === year &&
    found.month === (month ?? found.month) && found.day === (day ?? found.day) &&
    (weekday === undefined || weekday === weekdayOf(days));
  return agrees ? days : NaN;
}

function secondOfDay({ hour, clockHour, half, minute = 0, second = 0 }: Reading): number {
  if (clockHour !== undefined && (clockHour < 1 || clockHour > 12)) return NaN;
  const hours = hour ?? (clockHour ?? 0) % 12 + 12 * (half ?? 0);
  const agrees = half === undefined || half === Math.floor(hours / 12);
  return agrees && hours < 24 && minute < 60 && second < 60 ? hours * 3600 + minute * 60 + second : NaN;
}

/** Names such as CST mean different things around the world, so only those of the project's own zone are read. */
export function secondsInZone(local: number, zone: string, timeZone: string): number {
  const offset = parseOffset(zone.replace(/^(?:UTC|GMT|Coordinated Universal Time)/i, "") || "Z");
  if (!Number.isNaN(offset)) return local - offset;
  if (zone.includes("/")) return isTimeZone(zone) ? secondsFromLocal(local, zone) : NaN;
  return [-SECONDS_PER_DAY, SECONDS_PER_DAY]
    .map((shift) => local - zoneOffset(local + shift, timeZone))
    .find((seconds) => zoneName(seconds, timeZone, zone.includes(" ") ? "long" : "short") === zone) ?? NaN;
}
