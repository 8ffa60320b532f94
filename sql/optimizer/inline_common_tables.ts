import { mapInputs, nodesOf, type Plan } from "../../engine/plan.ts";
import { dependenciesOf } from "../../engine/plan_expressions.ts";

/** Drops each table of WITH that nothing reads, and puts one that is read once in its reader's place. */
export function inlineCommonTables(plan: Plan): Plan {
  const node = mapInputs(plan, inlineCommonTables);
  if (node.kind !== "with") return node;
  const { id, definition, input, materialized } = node;
  const isReference = (part: Plan): boolean => part.kind === "reference" && part.id === id;
  const uses = nodesOf(input).filter(isReference).length;
  if (uses === 0) return input;
  if (uses > 1 || materialized || dependenciesOf(definition).volatile) return node;
  const inline = (part: Plan): Plan => isReference(part) ? definition : mapInputs(part, inline);
  return inline(input);
}
