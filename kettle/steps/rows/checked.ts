import { REJECTED_PORT } from "../../../engine/runner/rejected.ts";
import { appended, type KettleField } from "../../fields.ts";
import { column, textLiteral } from "../../sql.ts";
import type { Lowering, Rows } from "../../step.ts";

export interface Checked {
  readonly result: KettleField;
  readonly sql: string;
  /** The field that the error hop names if this fails. */
  readonly blamed: string;
  /** SQL for what the error hop says then, if not our own reason. */
  readonly description?: string;
}

/** Calculates new fields. With an error hop each has a step of its own, so that the hop can name the one that failed. */
export function calculateChecked(step: Lowering, input: Rows, all: readonly Checked[], code: string): Rows {
  if (!step.hasErrorHop) return step.calculate(input, all.map(({ result, sql }) => [result, sql]));
  return all.reduce((rows, { result, sql, blamed, description }) => {
    const next = step.calculate(rows, [[result, sql]]);
    const fields = appended(rows.fields, [{ name: "rejected_reason", type: "string" }]);
    const details = {
      description: description ?? column(fields.at(-1)!),
      fields: textLiteral(blamed),
      codes: textLiteral(code),
    };
    step.sendErrors(step.port(next, REJECTED_PORT, fields), input.fields, details);
    return next;
  }, input);
}
