// How Kettle compares rows, as options of native steps.
import { converted } from "../../convert.ts";
import { freeName, type KettleField } from "../../fields.ts";
import { column } from "../../sql.ts";
import type { Lowering, NativeOptions, Rows } from "../../step.ts";
import { plain } from "../../text.ts";

function comparedKey(field: KettleField, mayBeText: boolean): NativeOptions {
  return {
    field: plain(field.name),
    ...mayBeText && { ignoreCase: field.ignoresCase || undefined, emptyIsNull: true },
  };
}

/** NULL is the least value. */
export function orderedKey(field: KettleField, mayBeText = field.type === "string"): NativeOptions {
  return {
    ...comparedKey(field, mayBeText),
    ...field.isDescending ? { descending: true, nulls: "last" } : { nulls: "first" },
  };
}

/** Adds these fields, for the number of each run of neighbouring rows with equal keys and a row's place in it. */
export function withRuns(
  step: Lowering,
  rows: Rows,
  keys: readonly KettleField[],
  { number, position }: { readonly number?: KettleField; readonly position?: KettleField },
): Rows {
  const by = keys.map((key) => key.type === "string" ? comparedKey(key, true) : plain(key.name));
  const options = {
    by: by.length > 0 ? by : undefined,
    number: number && plain(number.name),
    position: position && plain(position.name),
  };
  return step.add("runs", rows, options, [
    ...rows.fields,
    ...[number, position].filter((field) => field !== undefined),
  ]);
}

/** What Kettle compares two fields as: the first, except that an Integer meets a Number as a Number. */
export function commonField(one: KettleField, other: KettleField): KettleField {
  return one.type === "integer" && other.type === "number" ? { ...one, type: "number" } : one;
}

/** The rows with a copy, of the wanted type, of each key that has another; and the keys to use then. */
export function withKeysAs(
  step: Lowering,
  rows: Rows,
  keys: readonly KettleField[],
  wanted: readonly KettleField[],
  taken: readonly KettleField[] = rows.fields,
): [Rows, KettleField[]] {
  const copies: [KettleField, string][] = [];
  const used = keys.map((key, i) => {
    if (key.type === wanted[i].type) return key;
    const copy = { ...wanted[i], name: freeName(`${key.name}_key`, [...taken, ...copies.map(([field]) => field)]) };
    copies.push([copy, converted(column(key), key, wanted[i])]);
    return copy;
  });
  return [step.calculate(rows, copies), used];
}

/** The rows with these keys, which say how they are compared from now on, in place of the fields of their names. */
export function withFlags(rows: Rows, keys: readonly KettleField[]): Rows {
  return { ...rows, fields: rows.fields.map((field) => keys.findLast(({ name }) => name === field.name) ?? field) };
}

/** The text as this field compares it. */
export function folded(field: KettleField, sql: string): string {
  return field.type === "string" && field.ignoresCase ? `lower(${sql})` : sql;
}
