// PostgreSQL's templates for dates and times, such as `YYYY-MM-DD HH24:MI`.
import { quoted, SamovarError } from "../errors.ts";
import type { Int64 } from "../types.ts";
import { epochDay, isoWeek } from "../values/calendar.ts";
import type { Interval } from "../values/interval.ts";
import { localSecondsOf, momentOf } from "../values/mask.ts";
import { type Moment, MONTHS, offsetText, type Reading, weekdayOf, WEEKDAYS, zoneName } from "../values/mask_fields.ts";
import { joinTimestamp, padded } from "../values/time.ts";
import { parseOffset, secondsFromLocal } from "../values/zone.ts";

export const MAX_TEMPLATE_LENGTH = 200;

interface Numeric {
  readonly width: number;
  of(at: Moment): number;
  /** Absent for a field that is only written. */
  read?(digits: string): Reading;
}

function numeric(width: number, of: Numeric["of"], quantity?: keyof Reading): Numeric {
  return { width, of, read: quantity && ((digits) => ({ [quantity]: Number(digits) })) };
}

function fraction(width: number): Numeric {
  return {
    width,
    of: ({ micros }) => Math.trunc(micros / 10 ** (6 - width)),
    read: (digits) => ({ micros: Number(digits.padEnd(6, "0")) }),
  };
}

const dayOfYear = (at: Moment): number => at.days - epochDay(at.date.year, 1, 0);
const clockHour = numeric(2, (at) => Math.trunc(at.time / 3600) % 12 || 12, "clockHour");

const NUMERIC: Readonly<Record<string, Numeric>> = {
  YYYY: numeric(4, (at) => at.date.year, "year"),
  YY: { ...numeric(2, (at) => at.date.year % 100), read: (digits) => ({ year: 1970 + (Number(digits) + 30) % 100 }) },
  IYYY: numeric(4, (at) => isoWeek(at.days).year),
  IW: numeric(2, (at) => isoWeek(at.days).week),
  ID: numeric(1, (at) => weekdayOf(at.days)),
  CC: numeric(2, (at) => Math.ceil(at.date.year / 100)),
  Q: numeric(1, (at) => Math.ceil(at.date.month / 3)),
  MM: numeric(2, (at) => at.date.month, "month"),
  WW: numeric(2, (at) => Math.ceil(dayOfYear(at) / 7)),
  W: numeric(1, (at) => Math.ceil(at.date.day / 7)),
  DDD: numeric(3, dayOfYear, "dayOfYear"),
  DD: numeric(2, (at) => at.date.day, "day"),
  D: numeric(1, (at) => weekdayOf(at.days) % 7 + 1),
  HH24: numeric(2, (at) => Math.trunc(at.time / 3600), "hour"),
  HH12: clockHour,
  HH: clockHour,
  MI: numeric(2, (at) => Math.trunc(at.time / 60) % 60, "minute"),
  SSSS: numeric(1, (at) => at.time),
  SS: numeric(2, (at) => at.time % 60, "second"),
  MS: fraction(3),
  US: fraction(6),
  ...Object.fromEntries([1, 2, 3, 4, 5, 6].map((width) => [`FF${width}`, fraction(width)])),
};

interface Named {
  readonly names: readonly string[];
  /** From 0. */
  of(at: Moment): number;
  read(index: number): Reading;
}

const month: Named = { names: MONTHS, of: (at) => at.date.month - 1, read: (index) => ({ month: index + 1 }) };
const weekday: Named = { names: WEEKDAYS, of: (at) => weekdayOf(at.days) - 1, read: () => ({}) };
const half: Named = { names: ["AM", "PM"], of: (at) => Number(at.time % 86_400 >= 43_200), read: (half) => ({ half }) };
const short = (field: Named): Named => ({ ...field, names: field.names.map((name) => name.slice(0, 3)) });

const NAMED: Readonly<Record<string, Named>> = {
  MONTH: month,
  MON: short(month),
  DAY: weekday,
  DY: short(weekday),
  AM: half,
  PM: half,
};

const ZONES: Readonly<Record<string, (at: Moment) => string>> = {
  "TZH:TZM": (at) => offsetText(at.offset, 3),
  TZHTZM: (at) => offsetText(at.offset, 2),
  TZH: (at) => offsetText(at.offset, 2).slice(0, 3),
  TZ: (at) => zoneName(at.seconds, at.timeZone, "short"),
  OF: (at) => offsetText(at.offset, 3).replace(/:00$/, ""),
};

/** Fields that PostgreSQL has and this does not, which must not pass for text. */
const UNSUPPORTED = [
  "Y,YYY",
  "YYY",
  "Y",
  "IYY",
  "IY",
  "IDDD",
  "I",
  "J",
  "RM",
  "BC",
  "AD",
  "A.M.",
  "P.M.",
  "TZM",
  "FX",
  "TM",
];

const KEYS = [...[NUMERIC, NAMED, ZONES].flatMap(Object.keys), ...UNSUPPORTED].sort((a, b) => b.length - a.length);
const SPELLINGS = ["Month", "Mon", "Day", "Dy", ...KEYS.flatMap((key) => [key, key.toLowerCase()])];
const TOKEN = new RegExp(
  `(FM|fm)?(${SPELLINGS.map(RegExp.escape).join("|")})(TH|th)?|"((?:\\\\.|[^"])*)"?|\\\\(")|(.)`,
  "gsu",
);

/** A field by its `key`, or text. */
interface Token {
  readonly key?: string;
  readonly text: string;
  readonly trimmed?: boolean;
  readonly ordinal?: string;
}

function badTemplate(template: string, why: string): SamovarError {
  return new SamovarError("invalid_value", `The template ${quoted(template)} ${why}`);
}

function tokensOf(template: string): Token[] {
  if (template.length > MAX_TEMPLATE_LENGTH) {
    throw badTemplate(template, `is longer than ${MAX_TEMPLATE_LENGTH} characters`);
  }
  return Array.from(template.matchAll(TOKEN), ([, fill, field, ordinal, inQuotes, quote, other]) => {
    if (!field) return { text: inQuotes?.replace(/\\(.)/g, "$1") ?? quote ?? other };
    const key = field.toUpperCase();
    if (UNSUPPORTED.includes(key)) {
      throw badTemplate(template, `has ${field}, which is not supported; put text in "quotes"`);
    }
    return { key, text: field, trimmed: fill !== undefined, ordinal };
  });
}

function written({ key, text, trimmed, ordinal }: Token, at: Moment): string {
  if (!key) return text;
  if (key in NUMERIC) {
    const { of, width } = NUMERIC[key], value = of(at), size = Math.abs(value);
    const suffix = ordinal ? Math.trunc(size % 100 / 10) !== 1 && ["", "st", "nd", "rd"][size % 10] || "th" : "";
    const digits = padded(size, trimmed && !/^(MS|US|FF)/.test(key) ? 1 : width);
    return (value < 0 ? "-" : "") + digits + (ordinal === "TH" ? suffix.toUpperCase() : suffix);
  }
  const name = key in ZONES ? ZONES[key](at) : NAMED[key].names[NAMED[key].of(at)];
  const cased = text === key ? name.toUpperCase() : text === key.toLowerCase() ? name.toLowerCase() : name;
  return !trimmed && (key === "MONTH" || key === "DAY") ? cased.padEnd(9) : cased;
}

export function timeWriter(template: string): (timestamp: Int64, zone: string) => string {
  const tokens = tokensOf(template);
  return (timestamp, zone) => {
    const moment = momentOf(timestamp, zone);
    return tokens.reduce((text, token) => text + written(token, moment), "");
  };
}

export function intervalWriter(template: string): (interval: Interval) => string {
  const tokens = tokensOf(template);
  const calendrical = tokens.find(({ key }) => key && !/^(YY|MM|DD$|HH|MI|SS|MS|US|FF)/.test(key));
  if (calendrical) throw badTemplate(template, `has ${calendrical.text}, which an interval lacks`);
  return ({ months, days, micros }) => {
    const date = { year: Math.trunc(months / 12), month: months % 12, day: days },
      time = Math.trunc(Number(micros) / 1e6);
    const moment = { ...momentOf(0, "UTC"), date, time, micros: Number(micros) % 1e6 };
    return tokens.reduce((text, token) => text + written(token, moment), "");
  };
}

/** What a field matches where it stands, and what that says. */
function fieldReader(key: string, next: Token | undefined, template: string): [RegExp, (text: string) => Reading] {
  if (key in ZONES && key !== "TZ") return [/[+-]\d\d?(?::?\d\d)?|Z/y, (zone) => ({ zone })];
  if (key in NAMED) {
    const { names, read } = NAMED[key], folded = names.map((name) => name.toLowerCase());
    return [new RegExp(names.join("|"), "iy"), (name) => read(folded.indexOf(name.toLowerCase()))];
  }
  const { width, read } = NUMERIC[key] ?? {};
  if (!read) throw badTemplate(template, `has ${key}, which can be written but not read`);
  return [new RegExp(next?.key && next.key in NUMERIC ? `\\d{${width}}` : `\\d{1,${width}}(?!\\d)`, "y"), read];
}

/** As lenient as PostgreSQL: any separator stands for any other, and the text may end early or go on. */
export function timeReader(template: string): (text: string, zone: string) => { timestamp: Int64; days: number } {
  const tokens = tokensOf(template);
  const readers = tokens.map(({ key }, i) => key === undefined ? undefined : fieldReader(key, tokens[i + 1], template));
  return (text, timeZone) => {
    const unreadable = (why: string): SamovarError =>
      new SamovarError("invalid_value", `Cannot read ${quoted(text)} with the template ${quoted(template)}: ${why}`);
    const reading: Reading = { year: 1 };
    let at = 0;
    for (const [i, token] of tokens.entries()) {
      const reader = readers[i];
      if (!reader) {
        const isOffset = /[+-]/.test(text[at]) && (tokens[i + 1]?.key ?? "") in ZONES;
        at += /[\p{L}\d]/u.test(token.text)
          ? token.text.length
          : Number(!isOffset && /[^\p{L}\d]/u.test(text[at] ?? "0"));
        continue;
      }
      while (text[at] === " ") at++;
      if (at >= text.length && i > 0) break;
      reader[0].lastIndex = at;
      const [found] = reader[0].exec(text) ?? [];
      if (found === undefined) throw unreadable(`expected ${token.text} at position ${at + 1}`);
      Object.assign(reading, reader[1](found));
      at += found.length + (token.ordinal ? 2 : 0);
    }
    const { days, local } = localSecondsOf(reading), { zone, micros = 0 } = reading;
    if (Number.isNaN(local) || Number.isNaN(parseOffset(zone ?? "Z"))) {
      throw unreadable("there is no such date or time");
    }
    const seconds = zone === undefined ? secondsFromLocal(local, timeZone) : local - parseOffset(zone);
    return { timestamp: joinTimestamp(seconds, micros), days };
  };
}
