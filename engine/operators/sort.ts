import { type Batch, rowAt } from "../batch.ts";
import { compileFilter } from "../compiler/filter.ts";
import { gather, selectAll } from "../compiler/selection.ts";
import type { SortPlan } from "../plan.ts";
import type { Value } from "../types.ts";
import { allComeAfter } from "./extremes.ts";
import { comesBefore } from "./row_order.ts";
import type { Operator } from "./run.ts";
import { inOrder, SortBuffer } from "./sorted_rows.ts";

/** A top-N is cut back to its limit once it has this many rows too many, or twice the limit. */
const MIN_SURPLUS = 64;

export function sortOperator({ fields, keys, limit = Infinity }: SortPlan, input: Operator): Operator {
  const types = fields.map(({ type }) => type), first = keys.at(0);
  return async function* (run): AsyncGenerator<Batch> {
    if (limit === 0) return;
    using memory = run.memory();
    const buffer = new SortBuffer(fields, keys, memory);
    /** Once a top-N has its N rows, this drops those that cannot displace the last of them. */
    let contenders: ReturnType<typeof compileFilter> | undefined;
    let last: Value[] = [];
    for await (const batch of input(run)) {
      if (buffer.rows >= limit + Math.max(limit, MIN_SURPLUS)) {
        const best = await run.finish(buffer.sort(limit));
        for await (const piece of run.paced(inOrder(best))) buffer.add(piece);
        last = rowAt(best.all, best.order[limit - 1]);
        contenders = compileFilter(comesBefore(last, types, keys));
      }
      if (contenders && first && allComeAfter(batch.columns[first.column], last[first.column], first)) continue;
      buffer.add(contenders ? gather(contenders(selectAll(batch), run.context.evaluation)) : batch);
    }
    yield* run.paced(inOrder(await run.finish(buffer.sort(limit))));
  };
}
