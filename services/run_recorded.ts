import type { RunListener, StepReport } from "../engine/events.ts";
import { startRun } from "../engine/runner/recorded.ts";
import { Resources } from "../engine/runner/resources.ts";
import { type RunOptions, runTransformation, StepFailure } from "../engine/runner/run.ts";
import type { CompiledTransformation } from "../engine/step.ts";

/** Runs a transformation once, with connections of its own, as one run of the mart. */
export async function runRecorded(
  compiled: CompiledTransformation,
  options: Omit<RunOptions, "resources"> & { user: string; listener: RunListener },
): Promise<readonly StepReport[]> {
  const recorded = startRun(compiled, options);
  try {
    await using resources = new Resources();
    const steps = await runTransformation(compiled, { ...options, resources });
    recorded.end("end", steps);
    return steps;
  } catch (error) {
    if (options.signal?.aborted) recorded.end("stop", []);
    else recorded.end("error", error instanceof StepFailure ? error.steps : [], error);
    throw error;
  }
}
