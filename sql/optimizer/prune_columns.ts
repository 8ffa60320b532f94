import { columnsRead, type Expression, mapOperands } from "../../engine/expression.ts";
import type { Plan } from "../../engine/plan.ts";

interface Pruned {
  readonly plan: Plan;
  /** The old position of each field that it still has, in order. */
  readonly kept: readonly number[];
}

/** Drops every column that nothing reads, down to the scans. The plan's own fields stay. */
export function pruneColumns(plan: Plan): Plan {
  return prune(plan, new Set(plan.fields.keys())).plan;
}

/** The result has at least the `needed` fields. */
function prune(plan: Plan, needed: ReadonlySet<number>): Pruned {
  const keptKeys = plan.kind === "aggregate" ? plan.keys.length : 0;
  const kept = [...plan.fields.keys()].filter((index) => index < keptKeys || needed.has(index));
  const pick = <T>(items: readonly T[]): T[] => kept.map((index) => items[index]);
  const fields = pick(plan.fields);
  switch (plan.kind) {
    case "scan":
      return { kept, plan: { ...plan, fields, columns: pick(plan.columns) } };
    case "values":
      return { kept, plan: { ...plan, fields, rows: plan.rows.map(pick) } };
    case "project": {
      const expressions = pick(plan.expressions);
      const input = pruneInput(plan.input, columnsRead(expressions));
      return { kept, plan: { ...plan, fields, input: input.plan, expressions: expressions.map(input.renumber) } };
    }
    case "aggregate": {
      const calls = plan.aggregates.filter((_, i) => needed.has(keptKeys + i));
      const input = pruneInput(plan.input, columnsRead([...plan.keys, ...calls.flatMap(({ operands }) => operands)]));
      const aggregates = calls.map((call) => ({ ...call, operands: call.operands.map(input.renumber) }));
      return { kept, plan: { ...plan, fields, input: input.plan, keys: plan.keys.map(input.renumber), aggregates } };
    }
    case "filter": {
      const input = pruneInput(plan.input, columnsRead([plan.predicate], new Set(needed)));
      return passingThrough({ ...plan, predicate: input.renumber(plan.predicate) }, input);
    }
    case "sort": {
      const input = pruneInput(plan.input, new Set([...needed, ...plan.keys.map(({ column }) => column)]));
      const keys = plan.keys.map((key) => ({ ...key, column: input.kept.indexOf(key.column) }));
      return passingThrough({ ...plan, keys }, input);
    }
    case "distinct":
      return passingThrough(plan, prune(plan.input, new Set(plan.fields.keys())));
    case "limit":
      return passingThrough(plan, prune(plan.input, needed));
  }
}

function pruneInput(plan: Plan, needed: ReadonlySet<number>): Pruned & { renumber(over: Expression): Expression } {
  const pruned = prune(plan, needed);
  const positions = new Map(pruned.kept.map((old, position) => [old, position]));
  const renumber = (node: Expression): Expression =>
    node.kind === "column" ? { ...node, index: positions.get(node.index)! } : mapOperands(node, renumber);
  return { ...pruned, renumber };
}

/** For a node whose fields are its input's. */
function passingThrough(plan: Extract<Plan, { input: Plan }>, input: Pruned): Pruned {
  return { kept: input.kept, plan: { ...plan, fields: input.plan.fields, input: input.plan } };
}
