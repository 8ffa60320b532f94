import type { PrepareContext } from "../engine/step.ts";

/** A step in a stream, or in its child, runs once for each batch. */
export function runsPerBatch({ inputs, isStreamChild }: PrepareContext): boolean {
  return inputs[0].endless || isStreamChild;
}
