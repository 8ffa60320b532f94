import type { FrameBound, WindowCall, WindowOrder, WindowPlan } from "../../engine/plan.ts";
import type { Value } from "../../engine/types.ts";
import { aggregate, compareValues, interpret, type Row } from "./row_interpreter.ts";

function comparing(keys: readonly WindowOrder[]): (a: Row, b: Row) => number {
  return (a, b) =>
    keys.map((key) =>
      compareValues(key.expression.type, interpret(key.expression, a), interpret(key.expression, b), key)
    )
      .find((order) => order !== 0) ?? 0;
}

/** The plain, slow meaning of a window: each frame is found by testing every row of the partition. */
export function interpretWindow({ partition, order, calls }: WindowPlan, input: readonly Row[]): Row[] {
  const byPartition = comparing(partition.map((expression) => ({ expression, descending: false, nullsFirst: false })));
  const byOrder = comparing(order), partitions: Row[][] = [];
  for (const row of input.toSorted((a, b) => byPartition(a, b) || byOrder(a, b))) {
    const last = partitions.at(-1);
    if (last && byPartition(last[0], row) === 0) last.push(row);
    else partitions.push([row]);
  }
  return partitions.flatMap((rows) => {
    let group = 0;
    const groups = rows.map((row, i) => i > 0 && byOrder(rows[i - 1], row) !== 0 ? ++group : group);
    return rows.map((row, at) => [...row, ...calls.map((call) => valueOf(call, order[0], rows, groups, at))]);
  });
}

function valueOf(call: WindowCall, key: WindowOrder, rows: Row[], groups: number[], at: number): Value {
  /** Negative if row `i` comes before the bound, and positive if after. */
  const beside = (bound: FrameBound, i: number): number => {
    if (bound.kind === "unbounded") return 0;
    if (bound.kind !== "range") return (bound.kind === "rows" ? i - at : groups[i] - groups[at]) - bound.offset;
    return compareValues(bound.value.type, interpret(key.expression, rows[i]), interpret(bound.value, rows[at]), key);
  };
  const frame = rows.filter((_, i) => beside(call.frame.start, i) >= 0 && beside(call.frame.end, i) <= 0);
  const [first, second = 1, third = null] = call.operands.map((operand) => interpret(operand, rows[at]));
  const pick = (row: Row | undefined, fallback: Value = null): Value =>
    row ? interpret(call.operands[0], row) : fallback;
  switch (call.name) {
    case "row_number":
      return at + 1;
    case "rank":
      return groups.indexOf(groups[at]) + 1;
    case "dense_rank":
      return groups[at] + 1;
    case "percent_rank":
      return rows.length === 1 ? 0 : groups.indexOf(groups[at]) / (rows.length - 1);
    case "cume_dist":
      return (groups.lastIndexOf(groups[at]) + 1) / rows.length;
    case "ntile":
      return rows.map((_, i) => i % Number(first) + 1).sort((a, b) => a - b)[at];
    case "lag":
    case "lead":
      return second === null ? null : pick(rows[at + Number(second) * (call.name === "lag" ? -1 : 1)], third);
    case "first_value":
    case "nth_value":
      return pick(frame[Number(second) - 1]);
    case "last_value":
      return pick(frame.at(-1));
    default:
      return aggregate(call, frame);
  }
}
