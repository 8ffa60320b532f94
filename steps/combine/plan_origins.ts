import type { Expression } from "../../engine/expression.ts";
import type { Plan } from "../../engine/plan.ts";
import type { FiniteStep, Origins } from "../../engine/step.ts";
import { scansOf } from "../plan.ts";

/** The origins of a step that runs this plan over its inputs. */
export function planOrigins(plan: Plan, inputs: number): Pick<FiniteStep, "origins" | "otherOrigins"> {
  const scans = Map.groupBy(scansOf(plan), ({ table }) => table);
  const [origins, ...others] = Array.from({ length: inputs }, (_, input): Origins => {
    const table = String(input);
    return scans.get(table)?.length === 1 ? plan.fields.map((_, column) => originOf(plan, column, table)) : [];
  });
  return { origins, otherOrigins: others.map((origins, i) => ({ input: i + 1, origins })) };
}

function originOf(plan: Plan, column: number, table: string): number | undefined {
  const through = (input: Plan, value?: Expression): number | undefined =>
    value?.kind === "column" ? originOf(input, value.index, table) : undefined;
  switch (plan.kind) {
    case "scan":
      return plan.table === table ? plan.columns[column] : undefined;
    case "filter":
    case "distinct":
      return originOf(plan.input, column, table);
    case "sort":
      return plan.limit === undefined ? originOf(plan.input, column, table) : undefined;
    case "project":
      return through(plan.input, plan.expressions[column]);
    case "aggregate":
      return through(plan.input, plan.keys[column]);
    case "join": {
      const at = plan.columns[column], width = plan.left.fields.length;
      const [side, other, position] = at < width ? [plan.left, "right", at] : [plan.right, "left", at - width];
      // Where the other side's rows are all kept, dropping a row would give its partners a row of NULLs.
      return plan.type === other || plan.type === "full" ? undefined : originOf(side, position, table);
    }
    default:
      return undefined;
  }
}
