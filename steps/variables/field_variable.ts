import type { Batch } from "../../engine/batch.ts";
import { valueAt } from "../../engine/column.ts";
import type { Variable, VariableScope } from "../../engine/runner/context.ts";
import { toText } from "../../engine/values/convert.ts";

/** A field of one of the batch's rows, as a variable of a run with these variables. */
export function fieldVariable({ columns }: Batch, index: number, { hasCaller }: VariableScope, row = 0): Variable {
  const value = valueAt(columns[index], row);
  return { value: value === null ? null : toText(value, columns[index].type), origin: hasCaller ? "caller" : "data" };
}
