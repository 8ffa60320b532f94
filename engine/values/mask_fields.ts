import { type CalendarDay, epochDay } from "./calendar.ts";
import { fractionMicros, padded } from "./time.ts";

/** An instant as a zone's clocks show it. */
export interface Moment {
  readonly date: CalendarDay;
  readonly days: number;
  /** Seconds into the local day. */
  readonly time: number;
  readonly micros: number;
  /** Seconds since the epoch. */
  readonly seconds: number;
  readonly offset: number;
  readonly timeZone: string;
}

type Quantity =
  | "year"
  | "month"
  | "day"
  | "dayOfYear"
  | "weekday"
  | "hour"
  | "clockHour"
  | "half"
  | "minute"
  | "second";

/** What a mask's parts found in a text. */
export type Reading = { [Name in Quantity | "micros"]?: number } & { zone?: string };

/** A run of one letter in a mask, or literal text. */
export interface MaskPart {
  readonly numeric?: boolean;
  format(moment: Moment): string;
  /** A regular expression without groups. Digits have a fixed width when more digits follow at once. */
  pattern(beforeDigits: boolean | undefined): string;
  read(text: string, reading: Reading): void;
}

export const MONTHS = "January February March April May June July August September October November December".split(
  " ",
);
export const WEEKDAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday".split(" ");
const OFFSET = String.raw`[+-]\d\d?(?::?\d\d)?`;
export const ZONE_NAME = String
  .raw`(?:GMT|UTC)${OFFSET}|${OFFSET}|[a-z]{1,20}(?: [a-z]{1,20}){0,4} Time|[a-z][\w/+-]{0,40}`;
const FIRST_TWO_DIGIT_YEAR = 1970;

/** The meaning of `count` repeats of a letter, if it has one. */
export function maskField(letter: string, count: number): MaskPart | undefined {
  switch (letter) {
    case "y":
      return count === 2
        ? twoDigitYear()
        : { ...digits("year", count, 4, (at) => at.date.year), pattern: () => "\\d{4}" };
    case "M":
      return count <= 2
        ? digits("month", count, 2, (at) => at.date.month)
        : names("month", MONTHS, count, (at) => at.date.month, 1);
    case "d":
      return digits("day", count, 2, (at) => at.date.day);
    case "D":
      return digits("dayOfYear", count, 3, (at) => at.days - epochDay(at.date.year, 1, 0));
    case "E":
      return names("weekday", WEEKDAYS, count, (at) => weekdayOf(at.days), 1);
    case "H":
      return digits("hour", count, 2, (at) => Math.floor(at.time / 3600));
    case "h":
      return digits("clockHour", count, 2, (at) => Math.floor(at.time / 3600) % 12 || 12);
    case "a":
      return names("half", ["AM", "PM"], count, (at) => Math.floor(at.time / 43_200), 0);
    case "m":
      return digits("minute", count, 2, (at) => Math.floor(at.time / 60) % 60);
    case "s":
      return digits("second", count, 2, (at) => at.time % 60);
    case "S":
      return fraction(count);
    case "z":
      return zone(ZONE_NAME, (at) => zoneName(at.seconds, at.timeZone, count < 4 ? "short" : "long"));
    case "Z":
      return zone(`Z|${OFFSET}`, (at) => offsetText(at.offset, 2));
    case "X":
      return zone(`Z|${OFFSET}`, (at) => at.offset === 0 ? "Z" : offsetText(at.offset, count));
  }
}

/** 1 for Monday to 7 for Sunday. */
export function weekdayOf(days: number): number {
  return (days % 7 + 10) % 7 + 1;
}

function digits(quantity: Quantity, count: number, widest: number, of: (moment: Moment) => number): MaskPart {
  return {
    numeric: true,
    format: (moment) => padded(of(moment), count),
    pattern: (beforeDigits) => beforeDigits ? `\\d{${count}}` : `\\d{1,${Math.max(count, widest)}}`,
    read: (text, reading) => reading[quantity] = Number(text),
  };
}

function twoDigitYear(): MaskPart {
  return {
    ...digits("year", 2, 2, (at) => at.date.year % 100),
    pattern: () => "\\d\\d",
    read: (text, reading) => reading.year = FIRST_TWO_DIGIT_YEAR + (Number(text) + 2000 - FIRST_TWO_DIGIT_YEAR) % 100,
  };
}

function fraction(count: number): MaskPart {
  return {
    numeric: true,
    format: ({ micros }) => padded(micros, 6).padEnd(count, "0").slice(0, count),
    pattern: (beforeDigits) => beforeDigits ? `\\d{${count}}` : "\\d{1,9}",
    read: (text, reading) => reading.micros = fractionMicros(text),
  };
}

function names(quantity: Quantity, all: string[], count: number, of: (at: Moment) => number, first: number): MaskPart {
  const short = all.map((name) => name.slice(0, 3));
  const folded = short.map((name) => name.toLowerCase());
  return {
    format: (moment) => (count < 4 ? short : all)[of(moment) - first],
    pattern: () => [...new Set([...all, ...short])].join("|"),
    read: (text, reading) => reading[quantity] = folded.indexOf(text.slice(0, 3).toLowerCase()) + first,
  };
}

function zone(pattern: string, format: (moment: Moment) => string): MaskPart {
  return { format, pattern: () => pattern, read: (text, reading) => reading.zone = text };
}

/** +02, +0200 or +02:00 for one, two or three letters. Minutes that are not zero are always written. */
export function offsetText(offset: number, count: number): string {
  const minutes = Math.floor(Math.abs(offset) / 60);
  const hours = (offset < 0 ? "-" : "+") + padded(Math.floor(minutes / 60), 2);
  return count === 1 && minutes % 60 === 0 ? hours : hours + (count > 2 ? ":" : "") + padded(minutes % 60, 2);
}

// Each English locale knows the abbreviations of its own region, and writes the others as GMT+2.
const LOCALES = ["en-US", "en-GB", "en-AU", "en-IN"];
const zoneFormats = new Map<string, Intl.DateTimeFormat[]>();

export function zoneName(seconds: number, timeZone: string, timeZoneName: "short" | "long"): string {
  const key = `${timeZoneName} ${timeZone}`;
  const formats = zoneFormats.get(key) ??
    LOCALES.map((locale) => new Intl.DateTimeFormat(locale, { timeZone, timeZoneName }));
  zoneFormats.set(key, formats);
  let name = "";
  for (const format of formats) {
    name = format.formatToParts(seconds * 1000).find(({ type }) => type === "timeZoneName")!.value;
    if (!/^GMT[+-]/.test(name)) break;
  }
  return name;
}
