import type { Batches } from "../../engine/batch.ts";
import type { ExecutablePlan } from "../../engine/operators/mod.ts";
import type { ScanPlan } from "../../engine/plan.ts";
import type { StepIo } from "../../engine/step.ts";
import type { Field } from "../../engine/types.ts";

/** Reads every field of the rows given to {@link emitPlan}. */
export function scanOf(fields: readonly Field[]): ScanPlan {
  return { kind: "scan", table: "input", fields, columns: [...fields.keys()] };
}

export async function emitPlan(io: StepIo, plan: ExecutablePlan, rows: Batches): Promise<void> {
  for await (const batch of plan.run({ scan: () => rows, evaluation: io.evaluation, signal: io.signal })) {
    await io.emit(batch);
  }
}
