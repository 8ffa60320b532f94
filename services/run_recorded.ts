import type { RunListener, StepReport } from "../engine/events.ts";
import { contextOf, type RunControl } from "../engine/runner/context.ts";
import { type RecordedRun, startRun } from "../engine/runner/recorded.ts";
import { Resources } from "../engine/runner/resources.ts";
import { ENOUGH, type Runner, type RunOptions, runTransformation } from "../engine/runner/run.ts";
import type { CompiledTransformation } from "../engine/step.ts";

export type RecordedRunOptions = Omit<RunOptions, "resources"> & {
  readonly user: string;
  readonly listener: RunListener;
  readonly control?: RunControl;
  readonly runner?: Runner;
};

/** Records each pause and resumption, until disposed of. */
export function watchPauses(control: RunControl, recorded: RecordedRun): Disposable {
  return { [Symbol.dispose]: control.watch((paused) => paused ? recorded.paused() : recorded.resumed()) };
}

/** Runs a transformation once, with connections of its own, as one run of the mart. */
export async function runRecorded(
  compiled: CompiledTransformation,
  options: RecordedRunOptions,
): Promise<readonly StepReport[]> {
  const recorded = startRun(compiled, options);
  let steps: readonly StepReport[] = [];
  try {
    const context = contextOf(compiled, recorded.run, options);
    using _watching = options.control && watchPauses(options.control, recorded);
    await using resources = new Resources();
    const onEnd = (reports: readonly StepReport[]): void => {
      steps = reports;
      options.onEnd?.(reports);
    };
    const { runner = runTransformation } = options;
    await runner(compiled, { ...options, context, resources, onStart: recorded.watch, onEnd });
    recorded.end("end", steps);
    return steps;
  } catch (error) {
    // A run whose reader has all the rows that it wants has done its job.
    if (options.signal?.aborted) recorded.end(options.signal.reason === ENOUGH ? "end" : "stop", steps);
    else recorded.end("error", steps, error);
    throw error;
  }
}
