import * as z from "zod";
import { quoted } from "./errors.ts";

const UNIT_MS = { d: 86_400_000, h: 3_600_000, m: 60_000, s: 1000, ms: 1 };

/** Whole milliseconds from `250ms`, `10s`, `5m`, `1h`, `7d` or a number; `undefined` from anything else. */
export function parseDuration(value: string | number): number | undefined {
  const match = /^(\d+(?:\.\d+)?) ?(ms|s|m|h|d)?$/.exec(String(value).trim());
  if (!match) return undefined;
  // Rounded to the microsecond first, because 1.1 * 1000 is not 1100.
  const ms = Math.round(Number(match[1]) * UNIT_MS[(match[2] ?? "ms") as keyof typeof UNIT_MS] * 1000) / 1000;
  return Number.isSafeInteger(ms) ? ms : undefined;
}

/** The shortest exact spelling of a duration. */
export function formatDuration(ms: number): string {
  const [unit, size] = Object.entries(UNIT_MS).find(([, size]) => ms >= size && ms % size === 0) ?? ["ms", 1];
  return `${ms / size}${unit}`;
}

/** An option that is a duration, read as milliseconds. Give it a default with `.prefault("1s")`. */
export const duration = z.union([z.string(), z.number()], "expected a duration such as 10s").transform(
  (value, context) => {
    const ms = parseDuration(value);
    if (ms !== undefined) return ms;
    context.addIssue(`${quoted(String(value))} is not a duration; write whole milliseconds, or 250ms, 10s, 5m, 1h, 7d`);
    return z.NEVER;
  },
);
