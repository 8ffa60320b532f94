// The fields that the steps with code give.
import { REJECTED_PORT } from "../../../engine/runner/rejected.ts";
import { fieldIndex } from "../../../engine/types.ts";
import { withSize } from "../../convert.ts";
import type { Element } from "../../element.ts";
import { appended, freeName, type KettleField, typeOf } from "../../fields.ts";
import { column, textLiteral } from "../../sql.ts";
import type { Lowering, Rows } from "../../step.ts";

/** The length and precision in two elements, where a negative number is none. */
export function sizesOf(length: Element, precision: Element): Pick<KettleField, "length" | "precision"> {
  const [first, second] = [length, precision].map((element) => element.integer() ?? -1);
  return { length: first < 0 ? undefined : first, precision: second < 0 ? undefined : second };
}

/** The field that a formula adds or replaces. One that is replaced keeps its type, whatever the formula declares. */
export function formulaField(step: Lowering, rows: Rows, formula: Element): KettleField {
  const { length, precision } = sizesOf(formula.child("value_length"), formula.child("value_precision"));
  const type = typeOf(formula.child("value_type")), replaced = formula.child("replace_field");
  if (replaced.text()) return withSize(step.field(rows, replaced), length, precision);
  if (!type) throw formula.invalid("The formula has no type");
  return withSize({ name: freeName(formula.required("field_name"), rows.fields), ...type }, length, precision);
}

/** The rows as a later formula of the same step sees them. */
export function withField(rows: Rows, field: KettleField): Rows {
  const at = fieldIndex(rows.fields, field.name);
  return { ...rows, fields: at < 0 ? [...rows.fields, field] : rows.fields.with(at, field) };
}

/** Sends what the step that gave `output` rejects along the error hop, with Kettle's code for it. */
export function sendRejected(step: Lowering, input: Rows, output: Rows, code: string): void {
  const fields = appended(input.fields, [{ name: "rejected_reason", type: "string" }]);
  const details = { description: column(fields.at(-1)!), codes: textLiteral(code) };
  step.sendErrors(step.port(output, REJECTED_PORT, fields), input.fields, details);
}
