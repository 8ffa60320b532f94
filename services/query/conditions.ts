import { evaluateConstant } from "../../engine/compiler/mod.ts";
import { isDataError } from "../../engine/errors.ts";
import { type Evaluation, type Expression, mapOperands, operandsOf } from "../../engine/expression.ts";
import { functionNamed } from "../../engine/functions/mod.ts";
import { mapInputs, nodesOf, type Plan, type ScanPlan } from "../../engine/plan.ts";
import { COMPARISONS } from "../../sql/conditions.ts";

/** The terms of the filter directly above each scan. A scan that is read from several places has none. */
export function filtersOverScans(plan: Plan): Map<ScanPlan, readonly Expression[]> {
  const filters = new Map<ScanPlan, readonly Expression[]>();
  for (const parent of new Set(nodesOf(plan))) {
    mapInputs(parent, (input) => {
      if (input.kind === "scan") {
        filters.set(input, parent.kind === "filter" && !filters.has(input) ? termsOf(parent.predicate) : []);
      }
      return input;
    });
  }
  return filters;
}

function termsOf(condition: Expression): Expression[] {
  return condition.kind === "and" ? condition.operands.flatMap(termsOf) : [condition];
}

/** The terms that depend on the table's row alone, over the table's own columns, with `now()` as it is for this run. */
export function conditionsOn(scan: ScanPlan, terms: readonly Expression[], evaluation: Evaluation): Expression[] {
  const restated = (expression: Expression): Expression => {
    if (expression.kind === "column") return { ...expression, index: scan.columns[expression.index] };
    const mapped = mapOperands(expression, restated);
    if (mapped.kind === "literal" || operandsOf(mapped).some(({ kind }) => kind !== "literal")) return mapped;
    try {
      return { kind: "literal", type: mapped.type, value: evaluateConstant(mapped, evaluation) };
    } catch (error) {
      if (isDataError(error)) return mapped;
      throw error;
    }
  };
  return terms.filter(isSteady).map(restated);
}

/** Instants compare alike in every time zone. Any other function or cast that takes or gives one may not. */
export function holdsInAnyZone(expression: Expression): boolean {
  const operands = operandsOf(expression);
  const computes = expression.kind === "cast" || (expression.kind === "call" && !COMPARISONS.has(expression.name));
  return !(computes && [expression, ...operands].some(({ type }) => type === "timestamp")) &&
    operands.every(holdsInAnyZone);
}

/** Not `random()`, nor a value from an enclosing query. */
function isSteady(expression: Expression): boolean {
  if (expression.kind === "column" || expression.kind === "literal") return true;
  const operands = operandsOf(expression);
  return (expression.kind === "call" ? !functionNamed(expression.name)?.volatile : operands.length > 0) &&
    operands.every(isSteady);
}
