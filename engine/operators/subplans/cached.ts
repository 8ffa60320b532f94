import { type Batch, batchBytes, concatBatches, rowAt, splitBatch, takeRows } from "../../batch.ts";
import { compileProjection } from "../../compiler/mod.ts";
import type { MemoryBudget } from "../../memory.ts";
import type { CachedPlan } from "../../subplans.ts";
import type { HashKey } from "../../values/compare.ts";
import type { Operator, Run } from "../run.ts";
import { type Compile, surroundingsOf } from "./nested_run.ts";
import { equalityKey } from "./row_key.ts";

const ONE_ROW: Batch = { length: 1, columns: [] };
const INDEX_BYTES_PER_ROW = 64;

interface Held {
  readonly rows: Batch;
  readonly index: ReadonlyMap<HashKey | undefined, number[]>;
}

export function cachedOperator({ fields, input: source, lookups }: CachedPlan, compile: Compile): Operator {
  const input = compile(source), keyOf = equalityKey(lookups.map(({ key }) => key.type));
  const readKeys = compileProjection(lookups.map(({ key }) => key));
  const readProbes = compileProjection(lookups.map(({ probe }) => probe));

  async function load(run: Run, memory: MemoryBudget): Promise<Held> {
    const batches: Batch[] = [], index = new Map<HashKey, number[]>();
    let position = 0;
    for await (const batch of input(run)) {
      memory.reserve(batchBytes(batch));
      batches.push(batch);
      if (lookups.length === 0) continue;
      memory.reserve(batch.length * INDEX_BYTES_PER_ROW);
      const keys = readKeys(batch, run.context.evaluation);
      for (let row = 0; row < batch.length; row++, position++) {
        const key = keyOf(rowAt(keys, row));
        if (key !== undefined && !index.get(key)?.push(position)) index.set(key, [position]);
      }
    }
    return { rows: concatBatches(fields, batches), index };
  }

  return async function* (run): AsyncGenerator<Batch> {
    const store = surroundingsOf(run).store!;
    const { rows, index } = await store.keep(input, () => load(run, store.memory));
    if (lookups.length === 0) return yield* run.paced(splitBatch(rows));
    const found = index.size > 0 && index.get(keyOf(rowAt(readProbes(ONE_ROW, run.context.evaluation), 0)));
    if (found) yield* run.paced(splitBatch(takeRows(rows, Int32Array.from(found))));
  };
}
