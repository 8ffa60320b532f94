// Date masks exactly as Java's SimpleDateFormat takes them, with English names and weeks that begin on Sunday.
import { quoted, SamovarError } from "../errors.ts";
import { calendarDay, epochDay, isCalendarDay, SECONDS_PER_DAY, sundayWeek } from "./calendar.ts";
import { type Mask, maskTokens, momentOf, secondsInZone } from "./mask.ts";
import { maskField, type Moment, MONTHS, weekdayOf, WEEKDAYS, ZONE_NAME } from "./mask_fields.ts";
import { checkTimestamp, joinTimestamp, padded } from "./time.ts";
import { secondsFromLocal } from "./zone.ts";

const LETTERS = "GyYMLwWDdFEuaHkKhmsSzZX";
const YEARS_BACK = 80;

const hourOf = ({ time }: Moment): number => Math.floor(time / 3600);
const NUMBERS: Readonly<Record<string, (at: Moment) => number>> = {
  Y: ({ days }) => sundayWeek(days).year,
  w: ({ days }) => sundayWeek(days).week,
  W: ({ days, date }) => Math.ceil((date.day + weekdayOf(days - date.day + 1) % 7) / 7),
  F: ({ date }) => Math.ceil(date.day / 7),
  u: ({ days }) => weekdayOf(days),
  k: (at) => hourOf(at) || 24,
  K: (at) => hourOf(at) % 12,
  S: ({ micros }) => Math.floor(micros / 1000),
};

const RANGES: Readonly<Record<string, readonly [number, number]>> = {
  H: [0, 23],
  k: [1, 24],
  K: [0, 11],
  h: [1, 12],
  m: [0, 59],
  s: [0, 59],
  S: [0, 999],
  u: [1, 7],
};
const NAMES: Readonly<Record<string, readonly string[]>> = { M: MONTHS, E: WEEKDAYS, a: ["AM", "PM"], G: ["AD"] };
const ISO_OFFSETS = [/^(?:Z|[+-]\d\d)/, /^(?:Z|[+-]\d{4})/, /^(?:Z|[+-]\d\d:\d\d)/];
const ANY_ZONE = new RegExp(String.raw`^(?![+-](?!\d{4}))(?:${ZONE_NAME})`, "i");

interface Part {
  /** Empty for literal text. */
  readonly letter: string;
  readonly text: string;
}

/** By letter. A year of two digits is under `yy` too. */
type Found = Map<string, number>;

/** Text after the mask's end is ignored. A lenient mask rolls 30 February over into March. */
export function compileJavaMask(mask: string, isLenient: boolean): Mask {
  const parts = maskTokens(mask).map(({ letter = "", text }): Part => {
    if (LETTERS.includes(letter) && !text.startsWith("XXXX")) return { letter: letter === "L" ? "M" : letter, text };
    throw new SamovarError("invalid_value", `The format ${quoted(mask)} has the unknown letter ${letter}`);
  });
  const writers = parts.map(writerOf), isReadable = canReadJavaMask(mask);
  const unreadable = (text: string, why: string): SamovarError =>
    new SamovarError("invalid_value", `Cannot read ${quoted(text)} with the format ${quoted(mask)}: ${why}`);

  function read(text: string): { millis: number; zone?: string } {
    if (!isReadable) throw unreadable(text, "weeks within a month, or beside a day, can only be written");
    const scanned = scan(text, parts);
    if (!scanned) throw unreadable(text, "it does not match");
    const millis = localMillis(scanned.found, isLenient);
    if (!(Math.abs(millis) < 1e15)) throw unreadable(text, "there is no such date or time");
    return { millis, zone: scanned.zone };
  }

  return {
    format(timestamp, timeZone): string {
      const moment = momentOf(timestamp, timeZone);
      return writers.reduce((text, write) => text + write(moment), "");
    },
    parse(text, timeZone) {
      const { millis, zone } = read(text), local = Math.floor(millis / 1000);
      const seconds = zone === undefined ? secondsFromLocal(local, timeZone) : secondsInZone(local, zone, timeZone);
      if (Number.isNaN(seconds)) throw unreadable(text, `its zone is not an offset or one of ${timeZone}'s`);
      return checkTimestamp(joinTimestamp(seconds, (millis - local * 1000) * 1000));
    },
    parseDate: (text) => Math.floor(read(text).millis / 1000 / SECONDS_PER_DAY),
  };
}

export function canReadJavaMask(mask: string): boolean {
  const letters = maskTokens(mask).map(({ letter }) => letter).join("");
  return !/[WF]/.test(letters) && !(letters.includes("w") && /[dDM]/.test(letters)) && !/y.*Y|Y.*y/.test(letters);
}

function writerOf({ letter, text }: Part): (at: Moment) => string {
  if (letter === "" || letter === "G") return () => letter ? "AD" : text;
  const number = NUMBERS[letter];
  if (number) return (at) => padded(text === "YY" ? number(at) % 100 : number(at), text.length);
  const { format } = maskField(letter, text.length)!;
  return text === "X" ? (at) => format(at).slice(0, 3) : format;
}

function isNumeric({ letter, text }: Part): boolean {
  return letter === "M" ? text.length < 3 : /[^GEazZX]/.test(letter);
}

function scan(text: string, parts: readonly Part[]): { found: Found; zone?: string } | undefined {
  const found: Found = new Map();
  let at = 0, zone: string | undefined;
  for (const [i, part] of parts.entries()) {
    const { letter, text: { length: count } } = part, start = at;
    if (letter === "") {
      if (!text.startsWith(part.text, at)) return;
      at += count;
      continue;
    }
    while (text[at] === " " || text[at] === "\t") at++;
    let taken: string | undefined;
    if (isNumeric(part)) {
      const abuts = i + 1 < parts.length && isNumeric(parts[i + 1]);
      taken = /^-?\d+/.exec(text.slice(at, abuts ? start + count : undefined))?.[0];
      const isShortYear = /y/i.test(letter) && count <= 2 && /^\d\d$/.test(taken ?? "");
      found.set(letter, Number(taken));
      if (isShortYear) found.set("yy", Number(taken));
    } else if (letter in NAMES) {
      const names = NAMES[letter], rest = text.slice(start, start + 9).toLowerCase();
      const spellings = [...names, ...names.map((name) => name.slice(0, 3))];
      const index = spellings.findIndex((name) => rest.startsWith(name.toLowerCase()));
      taken = spellings[index];
      found.set(letter === "E" ? "u" : letter, index % names.length + 1);
    } else zone = taken = (letter === "X" ? ISO_OFFSETS[count - 1] : ANY_ZONE).exec(text.slice(at))?.[0];
    if (taken === undefined) return;
    at += taken.length;
  }
  return { found, zone };
}

/** NaN if there is no such time. */
function localMillis(found: Found, isLenient: boolean): number {
  const isInRange = ([letter, value]: [string, number]): boolean =>
    !(letter in RANGES) || (value >= RANGES[letter][0] && value <= RANGES[letter][1]);
  if (![...found].every((part) => isInRange(part) || (isLenient && part[0] !== "u"))) return NaN;
  const half = (found.get("a") ?? 1) - 1, h = found.get("h"), k = found.get("k");
  const ofDay = found.get("H") ?? (k === 24 ? 0 : k), ofHalf = found.get("K") ?? (h === 12 ? 0 : h);
  const hour = ofDay ?? (ofHalf ?? 0) + 12 * half;
  if (!isLenient && found.has("a") && Math.floor(hour / 12) !== half) return NaN;
  const time = ((hour * 60 + (found.get("m") ?? 0)) * 60 + (found.get("s") ?? 0)) * 1000 + (found.get("S") ?? 0);
  const inYear = (year: number): number => dayOf(found, year, isLenient) * SECONDS_PER_DAY * 1000 + time;

  const short = found.get("yy");
  if (short === undefined) return inYear(found.get("y") ?? found.get("Y") ?? 1970);
  const earliest = new Date(), first = earliest.getUTCFullYear() - YEARS_BACK;
  const year = first + (short - first % 100 + 100) % 100;
  return inYear(year === first && inYear(year) < earliest.setUTCFullYear(first) ? year + 100 : year);
}

/** With `Y`, Java goes by the week alone, even if a month and a day were read. */
function dayOfWeek(found: Found, year: number, isLenient: boolean): number {
  const week = found.get("w") ?? 1, newYear = epochDay(year, 1, 1);
  const days = newYear - weekdayOf(newYear) % 7 + 7 * (week - 1) + (found.get("u") ?? 0) % 7, actual = sundayWeek(days);
  const agrees = actual.week === week && (found.has("Y") ? actual.year : calendarDay(days).year) === year;
  return isLenient || agrees ? days : NaN;
}

function dayOf(found: Found, year: number, isLenient: boolean): number {
  if (found.has("w") || found.has("Y")) return dayOfWeek(found, year, isLenient);
  const month = found.get("M") ?? 1, day = found.get("d"), ofYear = found.get("D"), weekday = found.get("u");
  const carried = Math.floor((month - 1) / 12), first = epochDay(year + carried, month - 12 * carried, 1);
  const days = ofYear !== undefined
    ? epochDay(year, 1, 1) + ofYear - 1
    : first + (day !== undefined ? day - 1 : weekday === undefined ? 0 : (weekday - weekdayOf(first) + 7) % 7);
  if (isLenient) return days;
  const date = calendarDay(days);
  const agrees = year > 0 && isCalendarDay(year, month, day ?? 1) && date.year === year &&
    date.month === (found.get("M") ?? date.month) && date.day === (day ?? date.day) &&
    weekdayOf(days) === (weekday ?? weekdayOf(days));
  return agrees ? days : NaN;
}
