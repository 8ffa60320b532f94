import type { Batch } from "../../engine/batch.ts";
import { valueAt } from "../../engine/column.ts";
import type { Variable, VariableScope } from "../../engine/runner/context.ts";
import { toText } from "../../engine/values/convert.ts";

/** A field of the batch's first row, as a variable of a run with these variables. */
export function fieldVariable({ columns }: Batch, index: number, { hasCaller }: VariableScope): Variable {
  const value = valueAt(columns[index], 0);
  return { value: value === null ? null : toText(value, columns[index].type), origin: hasCaller ? "caller" : "data" };
}
