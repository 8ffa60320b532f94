import { type Batch, rowAt } from "../batch.ts";
import { columnOf } from "../column.ts";
import { quoted, SamovarError } from "../errors.ts";
import type { CompiledStep } from "../step.ts";
import type { Field } from "../types.ts";
import { toText } from "../values/convert.ts";

export const REJECTED_PORT = "rejected";
const REASON: Field = { name: "rejected_reason", type: "string" };
const MAX_FIELDS_SHOWN = 12;

/** The fields of a step's `rejected` port. A row that is rejected twice keeps only the newer reason. */
export function rejectedFields(input: readonly Field[]): Field[] {
  return [...input.filter(({ name }) => name !== REASON.name), REASON];
}

/** The author has dealt with the step's rejected rows, even if a run leaves out the step that takes them. */
export function hasRejectedHop(steps: readonly CompiledStep[], step: CompiledStep): boolean {
  return steps.some(({ from }) => from.some((hop) => hop.step === step && hop.port === REJECTED_PORT));
}

/** Rows of {@link rejectedFields}. */
export function withReasons(input: readonly Field[], rows: Batch, reasons: readonly string[]): Batch {
  const kept = rows.columns.filter((_, i) => input[i].name !== REASON.name);
  return { length: rows.length, columns: [...kept, columnOf("string", reasons)] };
}

/** One row as a short line of text, with nothing in it that a terminal would act on. */
export function describeRow(fields: readonly Field[], batch: Batch, row: number): string {
  const cells = rowAt(batch, row).slice(0, MAX_FIELDS_SHOWN).map((value, i) => {
    const { name, type } = fields[i];
    const text = value === null ? "NULL" : toText(value, type);
    const isText = value !== null && (type === "string" || type === "binary");
    return `${/^\w+$/.test(name) ? name : quoted(name)}=${isText ? quoted(text) : text}`;
  });
  return [...cells, ...fields.length > MAX_FIELDS_SHOWN ? ["…"] : []].join(", ");
}

/** Why a run fails when nothing takes a rejected row. */
export function unhandledRow(input: readonly Field[], rows: Batch, reason: string): SamovarError {
  return new SamovarError(
    "invalid_value",
    input.length > 0 ? `${reason}, in the row (${describeRow(input, rows, 0)})` : reason,
  );
}
