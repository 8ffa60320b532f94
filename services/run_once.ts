import { once } from "node:events";
import type { Batch } from "../engine/batch.ts";
import { systemClock } from "../engine/clock.ts";
import { didYouMean, quoted, SamovarError } from "../engine/errors.ts";
import type { RunListener } from "../engine/events.ts";
import type { Log } from "../engine/log.ts";
import type { CompiledTransformation } from "../engine/step.ts";
import type { Field } from "../engine/types.ts";
import { steadyClock } from "../streaming/steady_clock.ts";
import { NO_STORE } from "../streaming/store/store.ts";
import { Stream } from "../streaming/stream.ts";
import { passingIdentity } from "./identity.ts";
import { rejectLogger } from "./reject_logger.ts";
import { runRecorded } from "./run_recorded.ts";
import type { Threads } from "./threads/threads.ts";

export interface RunOnceOptions {
  /** Takes one step's rows. */
  readonly print?: {
    readonly step: string;
    begin(fields: readonly Field[]): void;
    rows(batch: Batch): void | Promise<void>;
  };
  readonly user: string;
  readonly log: Log;
  readonly listener: RunListener;
  readonly signal: AbortSignal;
  /** For a stream's children. */
  readonly threads?: Threads;
}

/** Runs a transformation once, and tells whether it ended or was stopped. One with an endless step never ends. */
export async function runOnce(compiled: CompiledTransformation, options: RunOnceOptions): Promise<"end" | "stop"> {
  const { print, signal } = options;
  if (print) {
    const names = compiled.steps.map((step) => step.name);
    const step = compiled.steps[names.indexOf(print.step)];
    const hint = didYouMean(print.step, names) || `; the steps are ${names.join(", ")}`;
    if (!step) throw new SamovarError("not_found", `There is no step ${quoted(print.step)} to print${hint}`);
    print.begin(step.prepared.fields);
  }
  if (compiled.steps.some((step) => step.streaming)) return await runStream(compiled, options);
  try {
    const sinks = new Map(print && [[print.step, (batch: Batch) => print.rows(batch)]]);
    await runRecorded(compiled, { ...options, clock: systemClock, sinks });
    return "end";
  } catch (error) {
    if (signal.aborted) return "stop";
    throw error;
  }
}

async function runStream(compiled: CompiledTransformation, options: RunOnceOptions): Promise<"stop"> {
  const { print, signal, log } = options;
  const clock = steadyClock(systemClock);
  const logRejects = rejectLogger(log, clock);
  const stream = new Stream(compiled, {
    ...options,
    clock,
    identityOf: passingIdentity,
    watched: new Set(print && [print.step]),
    store: NO_STORE,
    scope: "",
    spoolSize: Infinity,
    outlet: {
      listRefused: (rejects) => (logRejects(rejects), []),
      stage: (results) => ({
        writes: [],
        async publish() {
          for (const { output: { rows, rejects } } of results) {
            logRejects(rejects);
            for (const batch of (print && rows.get(print.step)) ?? []) await print?.rows(batch);
          }
        },
      }),
    },
  });
  const stopped = signal.aborted ? Promise.resolve() : once(signal, "abort").then(() => {});
  const failure = await Promise.race([stream.failed, stopped]);
  await stream.stop();
  if (failure !== undefined) throw failure;
  return "stop";
}
