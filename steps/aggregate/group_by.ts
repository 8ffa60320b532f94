import * as z from "zod";
import { type Batch, pickColumns } from "../../engine/batch.ts";
import { compileProjection } from "../../engine/compiler/mod.ts";
import type { Expression } from "../../engine/expression.ts";
import { compilePlan } from "../../engine/operators/mod.ts";
import { namedValues } from "../../engine/options.ts";
import { mapInputs, type Plan } from "../../engine/plan.ts";
import { mapChecked } from "../../engine/problems.ts";
import { defineStep, type StepIo } from "../../engine/step.ts";
import { bindAggregation } from "../../sql/mod.ts";
import { expression, findField, requireDistinct, scopeOf } from "../fields.ts";
import { mapOrReject, type RowMapping } from "../rows.ts";
import { emitPlan, scanOf } from "./plan.ts";

export const groupBy = defineStep({
  type: "group-by",
  description: "Puts out a row for each group, in the order that groups first appear: the `by` fields, then the " +
    "aggregates. The input need not be sorted. It waits for its input to end, so in a stream it belongs in the child.",
  example: `name: per_device
type: group-by
by: [device]
aggregates:
  readings: COUNT(*)
  spread: MAX(temp) - MIN(temp)`,
  options: z.strictObject({
    by: z.array(z.string()).default([]).describe("The fields to group by. With none, the output is exactly one row."),
    aggregates: namedValues(expression).optional().describe("A SQL expression over aggregates for each further field."),
  }),
  input: "required",
  sqlOptions: ["aggregates"],
  prepare(options, context) {
    const by = mapChecked(options.by, (name, i) => context.input[findField(context, name, ["by", i])].name);
    const aggregates = [...options.aggregates ?? []].map(([name, text]) => ({ name, text }));
    const names = [...by, ...aggregates.map(({ name }) => name)];
    if (names.length === 0) throw context.problem([], 'A group-by step needs "by", "aggregates" or both');
    requireDistinct(context, names, (i) => i < by.length ? ["by", i] : ["aggregates", names[i]]);
    const bind = (some: typeof aggregates): Plan =>
      bindAggregation(by, some, scopeOf(context), (name, work) => context.within(["aggregates", name], work));
    // One at a time first, so that each wrong expression is reported.
    mapChecked(aggregates, (aggregate) => bind([aggregate]));
    const { plan, project } = withOperandsApart(bind(aggregates));
    const executable = compilePlan(plan);
    return { fields: plan.fields, blocking: true, run: (io) => emitPlan(io, executable, projected(io, project)) };
  },
});

async function* projected(io: StepIo, project: RowMapping): AsyncGenerator<Batch> {
  for await (const batch of io.input) {
    const operands = await mapOrReject(io, batch, project);
    if (operands) yield operands;
  }
}

/** Moves the aggregate's keys and operands into a projection, so that a bad row is rejected before any group has it. */
function withOperandsApart(whole: Plan): { plan: Plan; project: RowMapping } {
  const operands: Expression[] = [];
  let columns: readonly number[] = [];
  const moved = (operand: Expression): Expression => ({
    kind: "column",
    type: operand.type,
    index: operands.push(operand) - 1,
  });
  const rewrite = (node: Plan): Plan => {
    if (node.kind !== "aggregate") return mapInputs(node, rewrite);
    if (node.input.kind !== "scan") throw new TypeError(`Expected an aggregate over a scan, not ${node.input.kind}`);
    columns = node.input.columns;
    const keys = node.keys.map(moved);
    const aggregates = node.aggregates.map((call) => ({ ...call, operands: call.operands.map(moved) }));
    return {
      ...node,
      keys,
      aggregates,
      input: scanOf(operands.map(({ type }, i) => ({ name: `operand_${i}`, type }))),
    };
  };
  const plan = rewrite(whole);
  const project = compileProjection(operands);
  return { plan, project: (batch, evaluation) => project(pickColumns(batch, columns), evaluation) };
}
