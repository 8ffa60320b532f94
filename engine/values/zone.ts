import { SECONDS_PER_DAY } from "./calendar.ts";

const MAX_REMEMBERED_ZONES = 64;
const MAX_REMEMBERED_DAYS = 20_000;

/** For each zone, its offset at the start of each UTC day that was asked about. Temporal is too slow to ask per row. */
const dailyOffsets = new Map<string, Map<number, number>>();

/** Whether this is an IANA name such as Europe/Berlin, or a fixed offset such as +02:00. */
export function isTimeZone(name: string): boolean {
  try {
    new Temporal.ZonedDateTime(0n, name);
    return true;
  } catch {
    return false;
  }
}

/** How many seconds the zone's clocks are ahead of UTC at that second since the epoch. */
export function zoneOffset(seconds: number, timeZone: string): number {
  if (timeZone === "UTC") return 0;
  const day = Math.floor(seconds / SECONDS_PER_DAY);
  const offset = offsetOnDay(day, timeZone);
  return offset === offsetOnDay(day + 1, timeZone) ? offset : lookUpOffset(seconds, timeZone);
}

/**
 * The second since the epoch at which the zone's clocks show `local`. As in PostgreSQL, a time that the clocks skip or
 * repeat is the later of its two readings.
 */
export function secondsFromLocal(local: number, timeZone: string): number {
  const after = zoneOffset(local + SECONDS_PER_DAY, timeZone);
  if (zoneOffset(local - after, timeZone) === after) return local - after;
  return local - zoneOffset(local - SECONDS_PER_DAY, timeZone);
}

/** Seconds ahead of UTC for Z, +02, +0200, +02:00 or +02:00:00; NaN for any other text. */
export function parseOffset(text: string): number {
  if (text === "Z" || text === "z") return 0;
  const match = /^([+-])([01]?\d)(?::?([0-5]\d)(?::([0-5]\d))?)?$/.exec(text);
  if (!match) return NaN;
  const [, sign, hours, minutes = 0, seconds = 0] = match;
  return (sign === "-" ? -1 : 1) * (Number(hours) * 3600 + Number(minutes) * 60 + Number(seconds));
}

function offsetOnDay(day: number, timeZone: string): number {
  let offsets = dailyOffsets.get(timeZone);
  if (!offsets || offsets.size > MAX_REMEMBERED_DAYS) {
    if (dailyOffsets.size >= MAX_REMEMBERED_ZONES) dailyOffsets.clear();
    dailyOffsets.set(timeZone, offsets = new Map());
  }
  let offset = offsets.get(day);
  if (offset === undefined) offsets.set(day, offset = lookUpOffset(day * SECONDS_PER_DAY, timeZone));
  return offset;
}

function lookUpOffset(seconds: number, timeZone: string): number {
  return new Temporal.ZonedDateTime(BigInt(seconds) * 1_000_000_000n, timeZone).offsetNanoseconds / 1e9;
}
