import type { Element } from "../../element.ts";
import { appended, type KettleField } from "../../fields.ts";
import type { Lowering, Rows } from "../../step.ts";
import { hasVariables } from "../../text.ts";

/** The name of a new field, which must be known before the run. */
export function newName(element: Element): string | undefined {
  const name = element.text();
  if (name && hasVariables(name)) throw element.unsupported("A field name from a variable");
  return name;
}

/** An input field that is kept, or a field with its expression over the input. */
export type Output = KettleField | readonly [KettleField, string];

/** Rows of just these fields. Every expression sees the input, even a field whose name another takes over. */
export function rebuilt(step: Lowering, rows: Rows, outputs: readonly Output[]): Rows {
  const made = outputs.filter((output): output is readonly [KettleField, string] => !("name" in output));
  const working = appended(rows.fields, made.map(([field]) => field)).slice(rows.fields.length);
  const shown = appended([], outputs.map((output) => "name" in output ? output : output[0]));
  return step.select(
    step.calculate(rows, working.map((field, i) => [field, made[i][1]])),
    outputs.map((output, i) => ["name" in output ? output : working[made.indexOf(output)], shown[i].name]),
  );
}
