import type { Batch } from "../batch.ts";
import { valueAt } from "../column.ts";
import type { Evaluation, Expression } from "../expression.ts";
import type { Value } from "../types.ts";
import { compileFilter } from "./filter.ts";
import { compileColumns } from "./projection.ts";
import { selectAll } from "./selection.ts";

/** A column for each expression. A row that cannot be evaluated throws a `SamovarError`. */
export function compileProjection(expressions: readonly Expression[]): (batch: Batch, evaluation: Evaluation) => Batch {
  const project = compileColumns(expressions);
  return (batch, evaluation) => project(selectAll(batch), evaluation);
}

/** The rows where the expression is true, in order. */
export function compilePredicate(expression: Expression): (batch: Batch, evaluation: Evaluation) => Int32Array {
  const filter = compileFilter(expression);
  return (batch, evaluation) => {
    const { rows, count } = filter(selectAll(batch), evaluation);
    return rows.slice(0, count);
  };
}

/** The value of an expression that reads no column. */
export function evaluateConstant(expression: Expression, evaluation: Evaluation): Value {
  return valueAt(compileProjection([expression])({ length: 1, columns: [] }, evaluation).columns[0], 0);
}
