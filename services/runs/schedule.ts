import { Cron } from "croner";
import * as z from "zod";
import { messageOf, quoted, SamovarError } from "../../engine/errors.ts";
import type { JobDefinition } from "../../engine/jobs/definition.ts";
import { checkOptions } from "../../engine/options.ts";
import type { Variables } from "../../engine/variables.ts";

const SHAPE = /^(@[a-z]+|[^\s:]+(\s+[^\s:]+){4,5})$/i;
const NS_PER_MS = 1_000_000;

/** A cron expression in a time zone. */
export class Schedule {
  /** It names no hours, and so keeps its pace through a change of the clocks. */
  readonly everyHour: boolean;
  /** Works on clock readings written as UTC. The zone is applied here, so that its changes follow one rule. */
  readonly #cron: Cron;

  /** @throws SamovarError */
  constructor(readonly expression: string, readonly timeZone: string) {
    const refuse = (why: string): SamovarError =>
      new SamovarError("invalid_definition", `${quoted(expression)} is not a schedule: ${why}`);
    if (!SHAPE.test(expression)) throw refuse('write minute, hour, day, month and weekday, as in "0 2 * * *"');
    try {
      this.#cron = new Cron(expression, { utcOffset: 0 });
    } catch (error) {
      throw refuse(messageOf(error).replace(/^CronPattern: /, ""));
    }
    if (!this.#cron.nextRun(new Date(0))) throw refuse("there is no such day");
    this.everyHour = expression === "@hourly" || expression.split(/\s+/).at(-4) === "*";
  }

  /** The first time after this one. A time that the clocks skip is due as they change; one they repeat, the first time. */
  next(after: number): number {
    let zoned = this.#zoned(after), from = after;
    while (true) {
      const offset = zoned.offsetNanoseconds / NS_PER_MS;
      const reading = this.#cron.nextRun(new Date(from + offset))?.getTime();
      if (reading === undefined) return Infinity;
      const due = reading - offset, change = zoned.getTimeZoneTransition("next");
      if (change && change.epochMilliseconds <= due) {
        if (reading < change.epochMilliseconds + change.offsetNanoseconds / NS_PER_MS) return change.epochMilliseconds;
        [zoned, from] = [change, change.epochMilliseconds - 1];
      } else if (this.everyHour || !this.#isRepeat(due)) return due;
      else from = due;
    }
  }

  #isRepeat(time: number): boolean {
    return this.#zoned(time).toPlainDateTime().toZonedDateTime(this.timeZone).epochMilliseconds < time;
  }

  #zoned(time: number): Temporal.ZonedDateTime {
    return Temporal.Instant.fromEpochMilliseconds(time).toZonedDateTimeISO(this.timeZone);
  }
}

/** @throws SamovarError, placed in the job's file. */
export function scheduleOf(job: JobDefinition, timeZone: string, variable: Variables): Schedule | undefined {
  if (job.schedule === undefined) return undefined;
  const options = z.object({ schedule: z.string().trim() });
  const { schedule } = checkOptions(options, { schedule: job.schedule }, job.locate, variable);
  try {
    return new Schedule(schedule, timeZone);
  } catch (error) {
    throw new SamovarError("invalid_definition", messageOf(error), { place: job.locate(["schedule"]) });
  }
}
