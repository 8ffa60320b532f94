import { type Batch, BATCH_ROWS, rowAt } from "../batch.ts";
import { compileFilter } from "../compiler/filter.ts";
import { gather, selectAll } from "../compiler/selection.ts";
import type { SortPlan } from "../plan.ts";
import { comesBefore } from "./row_order.ts";
import type { Operator } from "./run.ts";
import { inOrder, SortBuffer } from "./sorted_rows.ts";

export function sortOperator({ fields, keys, limit = Infinity }: SortPlan, input: Operator): Operator {
  const types = fields.map(({ type }) => type);
  return async function* (run): AsyncGenerator<Batch> {
    if (limit === 0) return;
    using memory = run.memory();
    const buffer = new SortBuffer(fields, keys, memory);
    /** Once a top-N has its N rows, this drops those that cannot displace the last of them. */
    let contenders: ReturnType<typeof compileFilter> | undefined;
    for await (const batch of input(run)) {
      if (buffer.rows >= limit + Math.max(limit, BATCH_ROWS / 16)) {
        const best = await run.finish(buffer.sort(limit));
        for await (const piece of run.paced(inOrder(best))) buffer.add(piece);
        contenders = compileFilter(comesBefore(rowAt(best.all, best.order[limit - 1]), types, keys));
      }
      buffer.add(contenders ? gather(contenders(selectAll(batch), run.context.evaluation)) : batch);
    }
    yield* run.paced(inOrder(await run.finish(buffer.sort(limit))));
  };
}
