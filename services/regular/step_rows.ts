import type { Batch } from "../../engine/batch.ts";
import { ENOUGH } from "../../engine/runner/run.ts";
import type { CompiledTransformation } from "../../engine/step.ts";
import { type RecordedRunOptions, runRecorded } from "../run_recorded.ts";
import { stepNamed, upstreamOf } from "../steps.ts";

/** One step's rows, from a run of just the steps that they come through. It runs as fast as they are read. */
export async function* stepRows(
  compiled: CompiledTransformation,
  step: string,
  options: RecordedRunOptions & { readonly signal: AbortSignal },
): AsyncGenerator<Batch> {
  const { readable, writable } = new TransformStream<Batch, Batch>();
  const writer = writable.getWriter(), left = new AbortController();
  const only = upstreamOf(stepNamed(compiled, step));
  const running = runRecorded(compiled, {
    ...options,
    signal: AbortSignal.any([options.signal, left.signal]),
    only,
    sinks: new Map([[step, (batch) => writer.write(batch).catch(() => ENOUGH)]]),
  }).then(() => writer.close()).catch((error) => writer.abort(error));
  try {
    yield* readable;
  } finally {
    // A source that is waiting for its next rows would not notice that nobody wants them. Output steps must finish.
    if (!compiled.steps.some(({ name, writes }) => writes && only.has(name))) left.abort(ENOUGH);
    await running;
  }
}
