import { type Batch, rowAt } from "../batch.ts";
import { compileFilter } from "../compiler/filter.ts";
import { gather, selectAll } from "../compiler/selection.ts";
import type { Evaluation } from "../expression.ts";
import type { SortKey, SortPlan } from "../plan.ts";
import type { Type, Value } from "../types.ts";
import { comesBefore } from "./row_order.ts";
import type { Operator } from "./run.ts";
import { inOrder, SortBuffer } from "./sorted_rows.ts";

/** A top-N is cut back to its limit once it has this many rows too many, or twice the limit. */
const MIN_SURPLUS = 64;

/** Keeps the rows that may sort before `last`. Without NULLs to ask about, the filter can pass over whole zones. */
function compileContenders(
  last: readonly Value[],
  types: readonly Type[],
  keys: readonly SortKey[],
): (batch: Batch, evaluation: Evaluation) => Batch {
  const withoutNulls = keys.map((key) => last[key.column] === null ? key : { ...key, nullsFirst: false });
  const [general, simple] = [keys, withoutNulls].map((each) => compileFilter(comesBefore(last, types, each)));
  return (batch, evaluation) => {
    const filter = keys.some(({ column }) => batch.columns[column].nulls) ? general : simple;
    const kept = filter(selectAll(batch), evaluation);
    return kept.count > 0 ? gather(kept) : { length: 0, columns: [] };
  };
}

export function sortOperator({ fields, keys, limit = Infinity }: SortPlan, input: Operator): Operator {
  const types = fields.map(({ type }) => type);
  return async function* (run): AsyncGenerator<Batch> {
    if (limit === 0) return;
    using memory = run.memory();
    const buffer = new SortBuffer(fields, keys, memory);
    /** Once a top-N has its N rows, this drops those that cannot displace the last of them. */
    let contenders: ReturnType<typeof compileContenders> | undefined;
    for await (const batch of input(run)) {
      if (buffer.rows >= limit + Math.max(limit, MIN_SURPLUS)) {
        const best = await run.finish(buffer.sort(limit));
        for await (const piece of run.paced(inOrder(best))) buffer.add(piece);
        contenders = compileContenders(rowAt(best.all, best.order[limit - 1]), types, keys);
      }
      buffer.add(contenders ? contenders(batch, run.context.evaluation) : batch);
    }
    yield* run.paced(inOrder(await run.finish(buffer.sort(limit))));
  };
}
