// Small pieces that the steps of this folder share.
import { orderedRecord } from "../../../engine/raw_options.ts";
import { withSize } from "../../convert.ts";
import type { Element } from "../../element.ts";
import { appended, freeName, type KettleField } from "../../fields.ts";
import { column, templateLiteral } from "../../sql.ts";
import type { Lowering, NativeOptions, Rows } from "../../step.ts";
import { hasVariables, plain } from "../../text.ts";

export type Result = readonly [field: KettleField, sql: string];

/** The fields that the elements at a path name. Spoon leaves blank lines in such lists. */
export function listedFields(step: Lowering, rows: Rows, path: string): KettleField[] {
  return step.xml.all(path).filter((name) => name.text()).map((name) => step.field(rows, name));
}

/** A field to add for a while, under a name that none of these has. */
export function workingField(
  name: string,
  taken: readonly KettleField[],
  type: KettleField["type"] = "integer",
): KettleField {
  return { name: freeName(name, taken), type };
}

/** A whole number typed into a dialog, as SQL. Kettle takes other text for the default. */
export function wholeNumber(element: Element, byDefault: number): string {
  const text = element.text()?.trim() ?? "";
  if (hasVariables(text)) return `CAST(${templateLiteral(text)} AS integer)`;
  return /^[-+]?\d+$/.test(text) ? String(BigInt(text)) : String(byDefault);
}

/** The name of a new field, where Kettle would expand variables in it. */
export function newName(element: Element): string {
  if (hasVariables(element.required())) throw element.unsupported("A variable in the name of a field");
  return element.required();
}

export function counterField(name: string, taken: readonly KettleField[]): KettleField {
  return withSize(workingField(name, taken), 10, 0);
}

/** `CASE` over a number that counts from 1. */
export function byPosition(position: KettleField, values: readonly string[]): string {
  if (new Set(values).size === 1) return values[0];
  return `CASE ${column(position)} ${values.map((value, i) => `WHEN ${i + 1} THEN ${value}`).join(" ")} END`;
}

export function filtered(step: Lowering, rows: Rows, where: string): Rows {
  return step.add("filter", rows, { where }, rows.fields);
}

/** Adds a `group-by`. */
export function grouped(
  step: Lowering,
  rows: Rows,
  by: readonly KettleField[],
  results: readonly Result[],
  more: NativeOptions = {},
): Rows {
  const options = {
    by: by.length > 0 ? by.map(({ name }) => plain(name)) : undefined,
    aggregates: results.length > 0 ? orderedRecord(results.map(([{ name }, sql]) => [name, sql])) : undefined,
    ...more,
  };
  return step.add("group-by", rows, options, [...by, ...results.map(([field]) => field)]);
}

/** Gives each row the results over all the rows that share its number. */
export function withGroupResults(
  step: Lowering,
  rows: Rows,
  number: KettleField,
  results: readonly Result[],
  over = rows,
): Rows {
  if (results.length === 0) return rows;
  const options = { table: step.hop(grouped(step, over, [number], results)), keys: [plain(number.name)] };
  return step.add("lookup", rows, options, [...rows.fields, ...results.map(([field]) => field)]);
}

/** Adds a `sql` step that gives these results of window functions after the rows' own fields, in the order given. */
export function windowed(
  step: Lowering,
  rows: Rows,
  results: readonly Result[],
  run: KettleField,
  position: KettleField,
): Rows {
  if (results.length === 0) return rows;
  const hop = step.hop(rows), list = results.map(([field, sql]) => `${sql} AS ${column(field)}`).join(", ");
  const sql = `SELECT *, ${list} FROM ${column({ name: hop.step })} ` +
    `WINDOW w AS (PARTITION BY ${column(run)} ORDER BY ${column(position)}) ORDER BY ${column(run)}, ${
      column(position)
    }`;
  return step.add("sql", { ...rows, from: [hop] }, { sql }, [...rows.fields, ...results.map(([field]) => field)]);
}

/** The results under the names that they get after these fields. */
export function namedAfter(fields: readonly KettleField[], results: readonly Result[]): Result[] {
  const named = appended(fields, results.map(([field]) => field)).slice(fields.length);
  return results.map(([, sql], i) => [named[i], sql]);
}

/** The fields `kept` and then the results, which may read any field of the rows, even one whose name they take. */
export function withResults(
  step: Lowering,
  rows: Rows,
  kept: readonly KettleField[],
  results: readonly Result[],
): Rows {
  const working = namedAfter(rows.fields, results), shown = namedAfter(kept, results);
  return step.select(step.calculate(rows, working), [
    ...kept,
    ...working.map(([field], i) => [field, shown[i][0].name] as const),
  ]);
}
