import type { RunListener, StepReport } from "../engine/events.ts";
import { startRun } from "../engine/runner/recorded.ts";
import { Resources } from "../engine/runner/resources.ts";
import { type RunOptions, runTransformation } from "../engine/runner/run.ts";
import type { CompiledTransformation } from "../engine/step.ts";

/** Runs a transformation once, with connections of its own, as one run of the mart. */
export async function runRecorded(
  compiled: CompiledTransformation,
  options: Omit<RunOptions, "resources"> & { user: string; listener: RunListener },
): Promise<readonly StepReport[]> {
  const recorded = startRun(compiled, options);
  let steps: readonly StepReport[] = [];
  try {
    await using resources = new Resources();
    await runTransformation(compiled, { ...options, resources, onEnd: (reports) => steps = reports });
    recorded.end("end", steps);
    return steps;
  } catch (error) {
    if (options.signal?.aborted) recorded.end("stop", steps);
    else recorded.end("error", steps, error);
    throw error;
  }
}
