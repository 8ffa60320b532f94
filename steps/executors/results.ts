import { type Batch, batchOf } from "../../engine/batch.ts";
import { columnOf, valueAt } from "../../engine/column.ts";
import { quoted, SamovarError } from "../../engine/errors.ts";
import type { DeclaredField } from "../../engine/field_declaration.ts";
import type { ResultRows, RunResult } from "../../engine/runner/context.ts";
import { type Field, fieldIndex, type Type, type Value } from "../../engine/types.ts";
import { canConvert, converter } from "../../engine/values/convert.ts";

const EXECUTION: readonly (readonly [name: string, type: Type, of: (result: RunResult) => Value])[] = [
  ["Time", "integer", ({ ms }) => Math.round(ms)],
  ["Result", "boolean", ({ success }) => success],
  ["NrErrors", "integer", ({ success, counters }) => Math.max(counters.errors, success ? 0 : 1)],
  ["LinesRead", "integer", ({ counters }) => counters.read],
  ["LinesWritten", "integer", ({ counters }) => counters.written],
  ["LinesInput", "integer", ({ counters }) => counters.input],
  ["LinesOutput", "integer", ({ counters }) => counters.output],
  ["LinesRejected", "integer", ({ counters }) => counters.rejected],
  // Steps count every row that they change outside as output.
  ["LinesUpdated", "integer", () => 0],
  ["LinesDeleted", "integer", () => 0],
  ["FilesRetrieved", "integer", ({ files }) => files.length],
  ["ExitStatus", "integer", ({ exitStatus }) => exitStatus],
  ["LogText", "string", ({ logText }) => logText],
  ["LogChannelId", "string", ({ runId }) => runId],
];

export const EXECUTION_FIELDS: readonly Field[] = EXECUTION.map(([name, type]) => ({ name: `Execution${name}`, type }));
export const FILE_FIELDS: readonly Field[] = [{ name: "FileName", type: "string" }];

export function executionRow(result: RunResult): Batch {
  return batchOf(EXECUTION_FIELDS, [EXECUTION.map(([, , of]) => of(result))]);
}

/** A child's result rows with these fields. Unless they are `declared`, no value may lose anything on the way. */
export function conformed(
  { fields: actual, batches }: ResultRows,
  fields: readonly DeclaredField[],
  { declared, timeZone }: { readonly declared: boolean; readonly timeZone: string },
): Batch[] {
  return batches.map(({ length, columns }) => ({
    length,
    columns: fields.map((field) => {
      const { name, type } = field, column = columns[fieldIndex(actual, name)];
      if (!column) throw mismatch(`have no field ${quoted(name)}`);
      if (column.type === type) return column;
      const values = Array.from({ length }, (_, row) => valueAt(column, row));
      if (values.every((value) => value === null)) return columnOf(type, values);
      if (declared ? !canConvert(column.type, type) : !widens(column.type, type)) {
        throw mismatch(`have ${quoted(name)} as ${column.type}, not ${type}; declare the right type under "fields"`);
      }
      const convert = converter(column.type, type, field.format, field);
      return columnOf(type, values.map((value) => value === null ? null : convert(value, timeZone)));
    }),
  }));
}

function widens(from: Type, to: Type): boolean {
  return to === "string" || (from === "integer" && to === "decimal");
}

function mismatch(what: string): SamovarError {
  return new SamovarError("type_mismatch", `the child's result rows ${what}`);
}
