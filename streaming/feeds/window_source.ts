import { type Batch, batchOf, concatBatches } from "../../engine/batch.ts";
import { sleep } from "../../engine/clock.ts";
import { constantColumn } from "../../engine/column.ts";
import { isDataError, messageOf, SamovarError } from "../../engine/errors.ts";
import type { Intake, OpenSource } from "../../engine/endless_step.ts";
import type { Field } from "../../engine/types.ts";
import { timestampFromMillis } from "../../engine/values/time.ts";
import { backoffMs } from "../backoff.ts";
import { stepCheckpoint } from "../log/checkpoints.ts";
import { unlessAborted } from "../unless_aborted.ts";
import type { LogPast } from "../log/service_log.ts";
import { axisOf } from "../windows/axis.ts";
import type { WindowQuery } from "../windows/query.ts";
import { isBefore, type Position, startAtOrBefore, type WindowResult } from "../windows/windows.ts";
import { Checkpointer } from "./checkpointer.ts";
import { feedIdOf } from "./feeds.ts";
import { FeedFrames } from "./frames.ts";
import { WindowReader } from "./window_reader.ts";

/** A query on a service that is running, for as long as the service stays as it is. */
export interface Followed extends Disposable {
  readonly query: WindowQuery;
  readonly ended: AbortSignal;
}

/** The fields that follow the query's own. */
export function windowFields(mode: string): Field[] {
  const type = mode === "rows" ? "integer" : "timestamp";
  return [{ name: "window_start", type }, { name: "window_end", type }, { name: "window_complete", type: "boolean" }];
}

const GAP_FIELDS: readonly Field[] = [{ name: "from", type: "string" }, { name: "to", type: "string" }];

/** Delivers each closed window of a service to a stream, once and in order. Its cursor is stored with each. */
export class WindowSource implements OpenSource {
  readonly #intake: Intake;
  readonly #stop = new AbortController();
  readonly #reading: Promise<void>;
  #closedUpTo?: () => number | undefined;
  #timed = false;
  #outages: LogPast["outages"] = [];
  #failures = 0;

  constructor(follow: () => Promise<Followed>, intake: Intake) {
    this.#intake = intake;
    this.#reading = this.#keepReading(follow);
  }

  time(now: number): number | undefined {
    return this.#closedUpTo && (this.#timed ? this.#closedUpTo() : now);
  }

  resumedAt(time: number): number | undefined {
    return this.#outages.findLast(([from]) => from <= time)?.[1];
  }

  close(): Promise<void> {
    this.#stop.abort();
    return this.#reading;
  }

  async #keepReading(follow: () => Promise<Followed>): Promise<void> {
    const { signal } = this.#stop, intake = this.#intake;
    while (!signal.aborted) {
      try {
        using followed = await follow();
        await this.#read(followed.query, AbortSignal.any([signal, followed.ended]));
        if (followed.ended.aborted) await sleep(intake.clock, backoffMs(1), signal);
      } catch (error) {
        if (!signal.aborted) intake.report("degraded", messageOf(error));
        await sleep(intake.clock, backoffMs(++this.#failures), signal);
      }
    }
  }

  /** Returns when the signal aborts, or when it has to begin again from its cursor. */
  async #read(given: WindowQuery, signal: AbortSignal): Promise<void> {
    const intake = this.#intake, query = this.#patient(given), { log } = query, id = feedIdOf(given);
    const frames = new FeedFrames(id, query), stored = frames.read(intake.position.get("cursor") ?? "");
    const name = stepCheckpoint(intake.identity.id), floor = log.oldestRow;
    const parked = intake.identity.lasting ? log.checkpoints.claim(name, floor) : undefined;
    let cursor = stored?.ours ? stored.position : undefined;
    const checkpoint = parked?.about.feed === id && (!cursor || !isBefore(cursor, parked.about.position))
      ? parked
      : undefined;
    using reader = new WindowReader(
      query,
      checkpoint ? { checkpoint } : cursor ? { floor, from: cursor } : { floor: log.retainedRow(), from: "oldest" },
    );
    const checkpointer = intake.identity.lasting ? new Checkpointer(name, id, query, reader) : undefined;
    const wake = (): void => reader.wake();
    signal.addEventListener("abort", wake);
    let safe = Promise.resolve();
    const skip = (from: Position, to: Position, reason: string): Promise<void> => {
      const rows = batchOf(GAP_FIELDS, [frames.bounds(from, to).map(String)]);
      return intake.accept({
        refused: { fields: GAP_FIELDS, rows, reasons: [`gap: ${reason}`] },
        position: { cursor: frames.cursor(to) },
      });
    };
    if (cursor && !checkpoint && isBefore(cursor, reader.position)) {
      await skip(cursor, cursor = reader.position, "the service no longer holds the rows of these windows");
    } else if (stored && !stored.ours) await skip(reader.position, reader.position, "the service's rows began anew");
    intake.report("running");
    this.#outages = log.past.outages;
    this.#timed = query.spec.mode !== "rows";
    try {
      while (!signal.aborted) {
        this.#closedUpTo = () => undefined;
        await untilAborted(intake.room(), signal);
        const result = signal.aborted ? undefined : await reader.poll();
        if (result && !(cursor && isBefore(result.position, cursor) && !isBefore(cursor, result.next))) {
          const position = { cursor: frames.cursor(cursor = result.next) };
          safe = intake.accept({
            messages: rowsOf(result, query),
            position,
            time: this.#timed ? instantOf(result.end, query) : undefined,
          });
          safe.catch(() => {});
        }
        if (result) continue;
        // A checkpoint must never be ahead of the stored cursor.
        await safe;
        checkpointer?.offer();
        this.#failures = 0;
        const time = closedUpTo(reader, query);
        this.#closedUpTo = () => time;
        if (!signal.aborted) await reader.changed();
      }
      await safe;
      checkpointer?.park();
    } catch (error) {
      checkpointer?.forget();
      const outgrown = error instanceof SamovarError && error.code === "limit_exceeded" && intake.room();
      if (outgrown) return await untilAborted(outgrown, signal);
      if (!isDataError(error)) throw error;
      const start = Math.max(reader.openStart, cursor?.start ?? -Infinity);
      await skip({ start, row: 0 }, { start: start + query.spec.every, row: 0 }, `the query failed: ${error.message}`);
    } finally {
      this.#closedUpTo = undefined;
      signal.removeEventListener("abort", wake);
    }
  }

  /** The query, waiting for a service that it joins instead of failing, since its open windows would be lost. */
  #patient(query: WindowQuery): WindowQuery {
    const intake = this.#intake, { signal } = this.#stop;
    return {
      ...query,
      async *execute(...args): AsyncGenerator<Batch> {
        for (let failures = 0;; await sleep(intake.clock, backoffMs(++failures), signal)) {
          try {
            const batches = await Array.fromAsync(query.execute(...args));
            if (failures) intake.report("running");
            return yield* batches;
          } catch (error) {
            const mayPass = error instanceof SamovarError && ["unavailable", "run_failed"].includes(error.code);
            if (!mayPass || signal.aborted || args[3].aborted) throw error;
            intake.report("degraded", error.message);
          }
        }
      },
    };
  }
}

function instantOf(bound: number, { spec }: WindowQuery): number {
  return axisOf(spec).instant(bound);
}

/** The end of the last window that has closed, with rows or without. */
function closedUpTo(reader: WindowReader, query: WindowQuery): number {
  const { spec, spec: { mode, size, every }, log } = query;
  const start = mode === "event"
    ? startAtOrBefore(axisOf(spec).place(log.watermark) - size, every)
    : reader.position.start - every;
  return instantOf(start + size, query);
}

function rowsOf({ start, end, complete, batches }: WindowResult, query: WindowQuery): Batch {
  const { length, columns } = concatBatches(query.plan.fields, batches), [{ type }] = windowFields(query.spec.mode);
  const bounds = [start, end].map((bound) => type === "integer" ? bound : timestampFromMillis(instantOf(bound, query)));
  return {
    length,
    columns: [
      ...columns,
      ...bounds.map((bound) => constantColumn(type, bound, length)),
      constantColumn("boolean", complete, length),
    ],
  };
}

async function untilAborted(work: Promise<void> | undefined, signal: AbortSignal): Promise<void> {
  if (work) await unlessAborted(work, signal).catch(() => {});
}
