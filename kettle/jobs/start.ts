import type { Element } from "../element.ts";
import type { KettleEntry } from "./entry.ts";

const TIMERS = { 0: "none", 1: "interval", 2: "daily", 3: "weekly", 4: "monthly" } as const;

export const special: KettleEntry = {
  ids: ["SPECIAL", "DUMMY"],
  title: "Start, Dummy",
  becomes: ["success", "evaluate", "delay"],
  notes: [
    "A Start that repeats becomes the job's `schedule`: `serve` keeps it, and `run` runs the job once, at once.",
    "An interval must divide a minute, an hour or a day, and is counted by the clock.",
  ],
  inert: ["start", "dummy", "repeat", "DoNotWaitOnFirstExecution"],
  isNeutral: true,
  lower(xml) {
    // A Dummy ends as the entry before it did.
    if (!isStart(xml)) return [{ type: "evaluate", condition: "exit_status = 0" }];
    const timer = timerOf(xml);
    if (timer === "none" || xml.flag("repeat") || xml.flag("DoNotWaitOnFirstExecution")) return [];
    if (timer === "interval") return [{ type: "delay", duration: `${secondsOf(xml)}s` }];
    throw xml.child("schedulerType").unsupported(
      "Waiting once for a time of day",
      "let it repeat, or turn the timer off",
    );
  },
};

export function isStart(xml: Element): boolean {
  return xml.text("type") === "SPECIAL" && (xml.flag("start") ?? !xml.flag("dummy"));
}

/** The cron expression for a Start entry that repeats. */
export function scheduleOf(xml: Element): string | undefined {
  if (!xml.flag("repeat")) return undefined;
  const time = `${xml.integer("minutes") ?? 0} ${xml.integer("hour") ?? 0}`, timer = timerOf(xml);
  if (timer === "daily") return `${time} * * *`;
  if (timer === "weekly") return `${time} * * ${xml.integer("weekDay") ?? 0}`;
  if (timer === "monthly") return `${time} ${xml.integer("DayOfMonth") ?? 1} * *`;
  const seconds = timer === "interval" ? secondsOf(xml) : 0;
  if (seconds <= 0) throw xml.child("repeat").unsupported("Repeating without a pause", "give it an interval");
  if (seconds < 60 && 60 % seconds === 0) return `*/${seconds} * * * * *`;
  if (seconds < 3600 && seconds % 60 === 0 && 3600 % seconds === 0) return `*/${seconds / 60} * * * *`;
  if (seconds % 3600 === 0 && 86_400 % seconds === 0) {
    return seconds === 86_400 ? "@daily" : `0 */${seconds / 3600} * * *`;
  }
  throw xml.child("intervalMinutes").unsupported("An interval that does not divide a minute, an hour or a day");
}

function timerOf(xml: Element): typeof TIMERS[keyof typeof TIMERS] {
  return xml.child("schedulerType").choice(TIMERS, "none");
}

function secondsOf(xml: Element): number {
  return 60 * (xml.integer("intervalMinutes") ?? 0) + (xml.integer("intervalSeconds") ?? 0);
}
