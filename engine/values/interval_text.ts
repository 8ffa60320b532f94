import { quoted, SamovarError } from "../errors.ts";
import { Interval, MICROS_PER_DAY, wholeMicros } from "./interval.ts";
import { addInt64, multiplyInt64, roundHalfEven } from "./int64.ts";

const MAX_LENGTH = 256;

const SPELLINGS = {
  microsecond: "us usec usecs microseconds",
  millisecond: "ms msec msecs milliseconds",
  second: "s sec secs seconds",
  minute: "m min mins minutes",
  hour: "h hr hrs hours",
  day: "d days",
  week: "w weeks",
  month: "mon mons months",
  quarter: "qtr quarters",
  year: "y yr yrs years",
  decade: "dec decs decades",
  century: "c cent centuries",
  millennium: "mil mils millennia",
} as const;
export type TimeUnit = keyof typeof SPELLINGS;

const UNITS = new Map(
  Object.entries(SPELLINGS).flatMap(([unit, others]) =>
    [unit, ...others.split(" ")].map((word) => [word, unit as TimeUnit])
  ),
);

/** How long each unit is, in the one part of an interval that holds it. */
export const UNIT_SIZES: Record<TimeUnit, { months?: number; days?: number; micros?: number }> = {
  microsecond: { micros: 1 },
  millisecond: { micros: 1e3 },
  second: { micros: 1e6 },
  minute: { micros: 6e7 },
  hour: { micros: 36e8 },
  day: { days: 1 },
  week: { days: 7 },
  month: { months: 1 },
  quarter: { months: 3 },
  year: { months: 12 },
  decade: { months: 120 },
  century: { months: 1200 },
  millennium: { months: 12_000 },
};

const COUNT = String.raw`([+-]?(?:\d+(?:\.\d*)?|\.\d+))`;
const ISO = new RegExp(
  `^p(?=.)(?:${COUNT}y)?(?:${COUNT}m)?(?:${COUNT}w)?(?:${COUNT}d)?(?:t(?:${COUNT}h)?(?:${COUNT}m)?(?:${COUNT}s)?)?$`,
);
const ISO_UNITS = ["year", "month", "week", "day", "hour", "minute", "second"] as const;
const PART = new RegExp(
  String.raw`[\s,]*(?:([+-]?)(\d+)(?::([0-5]?\d)(?::([0-5]?\d(?:\.\d*)?))?|-(1[01]|0?\d)\b)|${COUNT}\s*([a-z]*))`,
  "y",
);

export function timeUnitNamed(word: string): TimeUnit | undefined {
  return UNITS.get(word.toLowerCase());
}

/** Reads `1 day 2 hours`, `90m`, `1 02:03:04`, `1-2`, `3 days ago` or `P1DT2H`. A bare number counts `bareUnit`s. */
export function parseInterval(text: string, bareUnit: TimeUnit = "second"): Interval {
  const written = text.trim().toLowerCase(), body = written.replace(/^@|\bago$/g, "").trim();
  const counts = body.length > MAX_LENGTH ? undefined : readIso(body) ?? readParts(body, bareUnit);
  if (!counts?.length || new Set(counts.map(([, unit]) => unit)).size < counts.length) {
    throw new SamovarError("invalid_value", `Cannot read ${quoted(text)} as an interval; write it like 1 day 2 hours`);
  }
  const total = counts.map(intervalOf).reduce((sum, part) => sum.plus(part));
  return written.endsWith("ago") ? total.negated() : total;
}

type Count = readonly [number, TimeUnit];

function readIso(text: string): Count[] | undefined {
  return ISO.exec(text)?.slice(1).flatMap((count, i): Count[] => count ? [[Number(count), ISO_UNITS[i]]] : []);
}

function readParts(text: string, bareUnit: TimeUnit): Count[] | undefined {
  const counts: Count[] = [];
  for (PART.lastIndex = 0; PART.lastIndex < text.length;) {
    const match = PART.exec(text);
    if (!match) return undefined;
    const [, sign, first, minutes, seconds = "0", months, count, word] = match;
    const signed = (digits: string, unit: TimeUnit): Count => [Number(sign + digits), unit];
    if (months) counts.push(signed(first, "year"), signed(months, "month"));
    else if (minutes) counts.push(signed(first, "hour"), signed(minutes, "minute"), signed(seconds, "second"));
    else {
      const rest = text.slice(PART.lastIndex);
      const unit = word ? UNITS.get(word) : rest === "" ? bareUnit : /^[+-]?\d+:/.test(rest) ? "day" : undefined;
      if (!unit) return undefined;
      counts.push([Number(count), unit]);
    }
  }
  return counts;
}

/** A fraction of a year rounds to months; those of months and days move down to the next part. */
function intervalOf([count, unit]: Count): Interval {
  const { months = 0, days = 0, micros = 0 } = UNIT_SIZES[unit];
  if (months > 1) return new Interval(roundHalfEven(count * months) + 0, 0, 0);
  const whole = Math.trunc(count),
    fraction = Number((count - whole).toFixed(12)),
    spareDays = fraction * (months * 30 + days);
  const spareMicros = wholeMicros(spareDays % 1 * MICROS_PER_DAY + fraction * micros);
  const time = addInt64(multiplyInt64(wholeMicros(whole), micros), spareMicros);
  return new Interval(whole * months + 0, whole * days + Math.trunc(spareDays) + 0, time);
}
