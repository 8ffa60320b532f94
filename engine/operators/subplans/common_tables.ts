import { type Batch, batchBytes, pickColumns } from "../../batch.ts";
import { gather, selectAll } from "../../compiler/selection.ts";
import { MemoryBudget } from "../../memory.ts";
import type { RecursivePlan, ReferencePlan, WithPlan } from "../../subplans.ts";
import { KeyTable } from "../key_table.ts";
import type { Operator } from "../run.ts";
import { type Compile, Store, surroundingsOf, withTable } from "./nested_run.ts";

/** The definition runs only as far as its furthest reader has got. */
export function withOperator(plan: WithPlan, compile: Compile): Operator {
  const definition = compile(plan.definition), input = compile(plan.input);
  return async function* (run): AsyncGenerator<Batch> {
    using memory = new MemoryBudget(Infinity, run.context.memory);
    const source = definition(run)[Symbol.asyncIterator](), pulled: Promise<Batch | undefined>[] = [];
    const pull = async (): Promise<Batch | undefined> => {
      const { done, value } = await source.next();
      if (done) return undefined;
      memory.reserve(batchBytes(value));
      return value;
    };
    async function* read(): AsyncGenerator<Batch> {
      for (let i = 0, batch; (batch = await (pulled[i] ??= pull())); i++) yield batch;
    }
    try {
      yield* input(withTable(run, plan.id, read));
    } finally {
      await source.return?.();
    }
  };
}

export function recursiveOperator(plan: RecursivePlan, compile: Compile): Operator {
  const initial = compile(plan.initial), step = compile(plan.step);
  return async function* (run): AsyncGenerator<Batch> {
    using own = new Store(run);
    const store = surroundingsOf(run).store ?? own;
    const seen = plan.distinct ? new KeyTable(plan.fields.map(({ type }) => type)) : undefined;
    let heldBytes = 0;
    for (let round = initial(run);;) {
      const found: Batch[] = [];
      let foundBytes = 0;
      for await (const all of round) {
        const batch = seen ? gather(seen.assign(selectAll(all), new Int32Array(all.length))) : all;
        if (batch.length === 0) continue;
        const bytes = batchBytes(batch);
        own.memory.reserve(bytes);
        foundBytes += bytes;
        found.push(batch);
        yield batch;
      }
      if (found.length === 0) return;
      // The rows of past rounds live on in `seen`.
      if (!seen) own.memory.release(heldBytes);
      heldBytes = foundBytes;
      round = step(withTable(run, plan.id, () => run.paced(found), store));
    }
  };
}

export function referenceOperator({ id, columns }: ReferencePlan): Operator {
  return async function* (run): AsyncGenerator<Batch> {
    for await (const batch of surroundingsOf(run).tables.get(id)!()) {
      await run.pause();
      yield pickColumns(batch, columns);
    }
  };
}
