import { join } from "node:path";
import { type Clock, systemClock } from "../engine/clock.ts";
import { messageOf, SamovarError } from "../engine/errors.ts";
import type { RunListener } from "../engine/events.ts";
import type { Log } from "../engine/log.ts";
import { migrate } from "./migrations.ts";
import { recordRuns } from "./record_runs.ts";
import { RunQueue } from "./run_queue.ts";
import { openSqlite, whileBusy } from "./sqlite.ts";

export interface MartOptions {
  /** Must exist. Any number of processes may share it. */
  dataDirectory: string;
  /** The zone of the date and time dimensions. */
  timeZone: string;
  log: Log;
  clock?: Clock;
}

export interface Mart {
  /** Queues the event and returns. It never throws. */
  readonly listener: RunListener;
  /** Writes what is queued. Runs that cannot be written are counted in the log. */
  close(): Promise<void>;
}

/** Opens the operations mart, creating or upgrading it. Throws if it is unreadable or from a newer version. */
export async function openMart({ dataDirectory, timeZone, log, clock = systemClock }: MartOptions): Promise<Mart> {
  const file = join(dataDirectory, "mart.db");
  const database = await whileBusy(async () => {
    const opened = openSqlite(file);
    try {
      await migrate(opened);
      return opened;
    } catch (error) {
      await opened.destroy();
      throw error;
    }
  }).catch((cause) => {
    throw new SamovarError("unavailable", `Cannot open ${file}: ${messageOf(cause)}`, { cause });
  });

  const queue = new RunQueue((runs) => whileBusy(() => recordRuns(database, runs, timeZone)), { clock, log });
  return {
    listener: (event) => queue.add(event),
    async close(): Promise<void> {
      await queue.close();
      await database.destroy();
    },
  };
}
