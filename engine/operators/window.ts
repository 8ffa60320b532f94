import { type Batch, BATCH_ROWS, concatenating, sliceBatch } from "../batch.ts";
import { type Column, columnOf } from "../column.ts";
import { compileColumns } from "../compiler/projection.ts";
import { selectAll } from "../compiler/selection.ts";
import type { Expression } from "../expression.ts";
import type { MemoryBudget } from "../memory.ts";
import { inChunks, type Work } from "../pacer.ts";
import type { FrameBound, WindowCall, WindowPlan } from "../plan.ts";
import type { Value } from "../types.ts";
import { columnReferences } from "./accumulator.ts";
import { compileFrameAggregate } from "./frame_aggregate.ts";
import type { Operator } from "./run.ts";
import { inOrder, SortBuffer } from "./sorted_rows.ts";
import { WINDOW_FUNCTIONS, type WindowInput } from "./window_functions.ts";
import { type Bound, frameEdge, type Layout, Stretches } from "./window_layout.ts";

/** Gives one call's values for the rows `from` to `to`. It is asked for all rows, in order. */
export type WindowValues = (from: number, to: number) => Work<Value[]>;

export function windowOperator(plan: WindowPlan, input: Operator): Operator {
  // Every expression becomes a column after the input's own.
  const expressions = columnReferences(plan.input.fields.map(({ type }) => type));
  const place = (expression: Expression): number =>
    expression.kind === "column" ? expression.index : expressions.push(expression) - 1;
  const partition = plan.partition.map((key) => ({ column: place(key), descending: false, nullsFirst: false }));
  const order = plan.order.map(({ expression, ...direction }) => ({ column: place(expression), ...direction }));
  const calls = plan.calls.map((call) => compileCall(call, place));
  const project = compileColumns(expressions), fields = expressions.map(({ type }) => ({ name: "", type }));

  function* layOut(buffer: SortBuffer): Work<Layout> {
    const batches: Batch[] = [];
    for (const batch of inOrder(yield* buffer.sort())) yield void batches.push(batch);
    const rows = yield* concatenating(fields, batches);
    return {
      rows,
      order,
      partitions: yield* Stretches.of(rows, partition),
      peers: yield* Stretches.of(rows, buffer.keys),
    };
  }

  return async function* (run): AsyncGenerator<Batch> {
    using memory = run.memory(), stateMemory = run.memory();
    const buffer = new SortBuffer(fields, [...partition, ...order], memory);
    for await (const batch of input(run)) buffer.add(project(selectAll(batch), run.context.evaluation));
    const layout = await run.finish(layOut(buffer)), results = calls.map((start) => start(layout, stateMemory));
    for (let from = 0; from < layout.rows.length; from += BATCH_ROWS) {
      const to = Math.min(from + BATCH_ROWS, layout.rows.length);
      const columns: Column[] = sliceBatch(layout.rows, from, to).columns.slice(0, plan.input.fields.length);
      for (const [i, { type }] of plan.calls.entries()) {
        columns.push(columnOf(type, await run.finish(results[i](from, to))));
      }
      yield { length: to - from, columns };
    }
  };
}

function compileCall(
  call: WindowCall,
  place: (expression: Expression) => number,
): (layout: Layout, memory: MemoryBudget) => WindowValues {
  const placed = (bound: FrameBound): Bound =>
    bound.kind === "range" ? { kind: "range", column: place(bound.value) } : bound;
  const operands = call.operands.map(place), start = placed(call.frame.start), end = placed(call.frame.end);
  const evaluate = WINDOW_FUNCTIONS.get(call.name)?.evaluate;
  const begin = evaluate ? (input: WindowInput) => eachRow((row) => evaluate(input, row)) : compileFrameAggregate(call);
  return (layout, memory) =>
    begin({
      ...layout,
      operands: operands.map((column) => layout.rows.columns[column]),
      start: frameEdge(layout, start, "start"),
      end: frameEdge(layout, end, "end"),
    }, memory);
}

function eachRow(valueOf: (row: number) => Value): WindowValues {
  return function* (from, to): Work<Value[]> {
    const values: Value[] = [];
    yield* inChunks(from, to, (first, last) => {
      for (let row = first; row < last; row++) values.push(valueOf(row));
    });
    return values;
  };
}
