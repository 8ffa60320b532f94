import { secondsFromLocal, zoneOffset } from "../../engine/values/zone.ts";
import type { WindowSpec } from "./spec.ts";

export const DAY_MS = 86_400_000;

/**
 * The line along which windows are counted. For whole days in a time zone it is the calendar, on which every day has
 * 24 hours; otherwise it is row numbers or instants as they are.
 */
export interface Axis {
  /** Where an instant lies. On the calendar, that is the start of its day. */
  place(instant: number): number;
  /** The instant at a window's bound. */
  instant(bound: number): number;
}

const STRAIGHT: Axis = { place: (instant) => instant, instant: (bound) => bound };
/** Beyond what a date can be, and so beyond any zone's rules. */
const isOffCalendar = (time: number): boolean => !(Math.abs(time) < 8e15);

export function axisOf({ timeZone }: WindowSpec): Axis {
  if (timeZone === undefined) return STRAIGHT;
  const instant = (bound: number): number => {
    if (isOffCalendar(bound)) return bound;
    const start = secondsFromLocal(bound / 1000, timeZone), hourBefore = start - 3600;
    // Where the clocks go back to midnight, the day begins at the first of the two.
    return 1000 * (hourBefore + zoneOffset(hourBefore, timeZone) === bound / 1000 ? hourBefore : start);
  };
  let day = 0, from = Infinity, to = -Infinity;
  return {
    instant,
    place(time) {
      if (time >= from && time < to) return day;
      if (isOffCalendar(time)) return time;
      day = Math.floor((time + 1000 * zoneOffset(Math.floor(time / 1000), timeZone)) / DAY_MS) * DAY_MS;
      if (time < instant(day)) day -= DAY_MS;
      else if (time >= instant(day + DAY_MS)) day += DAY_MS;
      [from, to] = [instant(day), instant(day + DAY_MS)];
      return day;
    },
  };
}
