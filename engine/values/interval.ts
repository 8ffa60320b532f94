import { SamovarError } from "../errors.ts";
import type { Int64 } from "../types.ts";
import { addInt64, int64, multiplyInt64, roundHalfEven, subtractInt64 } from "./int64.ts";
import { padded } from "./time.ts";

export const MICROS_PER_DAY = 86_400_000_000;
const MAX_COUNT = 2 ** 31 - 1;

/** A length of time. Months and days are kept apart from the rest, because their length depends on the calendar. */
export class Interval {
  constructor(readonly months: number, readonly days: number, readonly micros: Int64) {
    if (!(Math.abs(months) <= MAX_COUNT && Math.abs(days) <= MAX_COUNT)) throw intervalOutOfRange();
  }

  plus(other: Interval): Interval {
    return new Interval(this.months + other.months, this.days + other.days, addInt64(this.micros, other.micros));
  }

  negated(): Interval {
    return new Interval(0 - this.months, 0 - this.days, subtractInt64(0, this.micros));
  }

  /** Applies a multiplication or division to each part. Fractions of months and days move down to the next part. */
  scaled(scale: (part: number) => number): Interval {
    const toMicro = (value: number): number => roundHalfEven(value * 1e6) / 1e6;
    const months = scale(this.months), days = scale(this.days);
    const spareDays = toMicro(months % 1 * 30);
    const spareSeconds = toMicro((days % 1 + spareDays - Math.trunc(spareDays)) * 86_400);
    const carried = Math.trunc(spareSeconds / 86_400);
    return new Interval(
      Math.trunc(months) + 0,
      Math.trunc(days) + carried + Math.trunc(spareDays) + 0,
      wholeMicros(scale(Number(this.micros)) + (spareSeconds - carried * 86_400) * 1e6),
    );
  }

  /** Its microseconds with months of 30 days and days of 24 hours, by which intervals compare. */
  span(): number | bigint {
    const days = this.months * 30 + this.days;
    if (Math.abs(days) < 50_000 && Math.abs(Number(this.micros)) < 4e15) {
      return days * MICROS_PER_DAY + Number(this.micros);
    }
    const span = BigInt(days) * BigInt(MICROS_PER_DAY) + BigInt(this.micros);
    return Number.isSafeInteger(Number(span)) ? Number(span) : span;
  }

  compare(other: Interval): number {
    const a = this.span(), b = other.span();
    return a < b ? -1 : a > b ? 1 : 0;
  }

  /** The hours, minutes and microseconds of the time part, each with its sign. */
  clock(): { hours: number; minutes: number; micros: number } {
    const total = BigInt(this.micros), rest = Number(total % 3_600_000_000n);
    return { hours: Number(total / 3_600_000_000n), minutes: Math.trunc(rest / 6e7) + 0, micros: rest % 6e7 + 0 };
  }

  /** As PostgreSQL writes it: `1 year 2 mons -3 days +04:05:06.5`. */
  toString(): string {
    const counts = [[Math.trunc(this.months / 12), "year"], [this.months % 12, "mon"], [this.days, "day"]] as const;
    const words: string[] = [];
    let plus = "";
    for (const [count, unit] of counts) {
      if (count === 0) continue;
      words.push(`${count > 0 ? plus : ""}${count} ${unit}${count === 1 ? "" : "s"}`);
      plus = count < 0 ? "+" : "";
    }
    if (this.micros !== 0 || words.length === 0) {
      const [hours, minutes, micros] = Object.values(this.clock()).map(Math.abs);
      const seconds = `${padded(Math.floor(micros / 1e6), 2)}.${padded(micros % 1e6, 6)}`.replace(/\.?0{0,6}$/, "");
      words.push(`${this.micros < 0 ? "-" : plus}${padded(hours, 2)}:${padded(minutes, 2)}:${seconds}`);
    }
    return words.join(" ");
  }
}

/** Elapsed time, with each 24 hours as a day. */
export function elapsed(micros: Int64): Interval {
  const days = Number(BigInt(micros) / BigInt(MICROS_PER_DAY));
  return new Interval(0, days, subtractInt64(micros, multiplyInt64(days, MICROS_PER_DAY)));
}

export function wholeMicros(micros: number): Int64 {
  if (!(Math.abs(micros) < 2 ** 63)) throw intervalOutOfRange();
  return int64(BigInt(roundHalfEven(micros)));
}

function intervalOutOfRange(): SamovarError {
  return new SamovarError("out_of_range", "interval out of range");
}
