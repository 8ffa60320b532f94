import { type Batch, pickColumns } from "../../engine/batch.ts";
import { compileProjection } from "../../engine/compiler/mod.ts";
import type { Expression } from "../../engine/expression.ts";
import { compilePlan } from "../../engine/operators/mod.ts";
import { mapInputs, type Plan } from "../../engine/plan.ts";
import type { FiniteStep, StepIo } from "../../engine/step.ts";
import type { Field } from "../../engine/types.ts";
import { spread, variants } from "../columns.ts";
import { narrowed, scanOf } from "../plan.ts";
import { mapOrReject, type RowMapping } from "../rows.ts";
import { portableGrouping } from "../portable.ts";

export interface GroupingStep extends FiniteStep {
  run(io: StepIo, input?: AsyncIterable<Batch>): Promise<void>;
}

/** A step that runs a plan with an aggregate over a scan at its foot. Its first fields are the input's `keys`. */
export function groupingStep(whole: Plan, keys: readonly number[], input: readonly Field[]): GroupingStep {
  const { fields } = whole;
  const planFor = variants(fields, (columns) => {
    const { plan, ...operands } = withOperandsApart(narrowed(whole, columns));
    return { columns, executable: compilePlan(plan), ...operands };
  });
  return {
    fields,
    blocking: true,
    origins: keys,
    portable: () => portableGrouping(input, withOperandsApart(whole)),
    needs: (wanted) => [planFor(wanted()).reads],
    async run(io, rows = io.input): Promise<void> {
      const { columns, executable, project } = planFor(io), { evaluation, signal, memory } = io;
      for await (
        const batch of executable.run({ scan: () => projected(io, rows, project), evaluation, signal, memory })
      ) {
        await io.emit(spread(fields, columns, batch));
      }
    },
  };
}

async function* projected(io: StepIo, input: AsyncIterable<Batch>, project: RowMapping): AsyncGenerator<Batch> {
  for await (const batch of input) {
    const operands = await mapOrReject(io, batch, project);
    if (operands) yield operands;
  }
}

/** Moves the aggregate's keys and operands into a projection, so that a bad row is rejected before any group has it. */
function withOperandsApart(
  whole: Plan,
): { plan: Plan; project: RowMapping; reads: readonly number[]; operands: Expression[] } {
  const operands: Expression[] = [];
  let reads: readonly number[] = [];
  const moved = (operand: Expression): Expression =>
    operand.kind === "literal" ? operand : { kind: "column", type: operand.type, index: operands.push(operand) - 1 };
  const rewrite = (node: Plan): Plan => {
    if (node.kind === "scan") throw new TypeError("Expected an aggregate directly over the scan");
    if (node.kind !== "aggregate" || node.input.kind !== "scan") return mapInputs(node, rewrite);
    reads = node.input.columns;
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
  return { plan, reads, operands, project: (batch, evaluation) => project(pickColumns(batch, reads), evaluation) };
}
