import type { Batch } from "../batch.ts";
import type { Plan } from "../plan.ts";
import type { PlanProfile } from "./run.ts";

/** Passes on a node's output, noting its rows and the time spent waiting for them. */
export async function* profiled(plan: Plan, output: AsyncIterable<Batch>, profile: PlanProfile): AsyncGenerator<Batch> {
  let askedMs = performance.now();
  const entry = profile.get(plan) ?? { rows: 0, startMs: askedMs, endMs: askedMs, busyMs: 0 };
  profile.set(plan, entry);
  const note = (): void => {
    entry.endMs = performance.now();
    entry.busyMs += entry.endMs - askedMs;
  };
  try {
    for await (const batch of output) {
      entry.rows += batch.length;
      note();
      try {
        yield batch;
      } finally {
        askedMs = performance.now();
      }
    }
  } finally {
    note();
  }
}
