// What the steps that read files share.
import { asText, converted, TEXT } from "../../convert.ts";
import type { Element } from "../../element.ts";
import { appended, type KettleField } from "../../fields.ts";
import { column } from "../../sql.ts";
import type { Lowering, NativeOptions, Rows } from "../../step.ts";
import { pathOf, plain, templated } from "../../text.ts";

/** The path that an element holds, which must be on this host. */
export function localPath(element: Element): string {
  const path = pathOf(element.required()), scheme = /^([a-z][a-z\d]+):/i.exec(path)?.[1];
  if (scheme) throw element.unsupported(`A file reached through ${scheme}:`);
  return path;
}

/** SQL for a path in a field, which may be a `file:` URL. */
export function pathIn(field: KettleField): string {
  return `regexp_replace(${asText(field)}, '^file:(//)?', '')`;
}

/** Java's name for an encoding, as the native steps know it. The host's own is taken to be UTF-8. */
export function encodingOf(element: Element): string | undefined {
  const name = element.text()?.trim().replace(/^ISO_?8859_/i, "ISO-8859-").replace(/^MS(125\d)$/i, "windows-$1");
  return !name || /^utf-?8$/i.test(name) ? undefined : templated(name);
}

export function optionalText(element: Element): string | undefined {
  const text = element.text();
  return text === undefined ? undefined : templated(text);
}

/** Fields to work with, under names that the rows do not have. */
export function spare(rows: Rows | undefined, ...fields: KettleField[]): KettleField[] {
  return appended(rows?.fields ?? [], fields).slice(rows?.fields.length);
}

export function asString({ name }: { readonly name: string }): KettleField {
  return { name, type: "string" };
}

/** Text as a value of the field. */
export function valueFrom(text: string, field: KettleField): string {
  const sql = converted(text, TEXT, field);
  return field.type === "string" && field.trim ? `NULLIF(${sql}, '')` : sql;
}

/** Converts strings that were read under these fields' names. `textOf` may change each first. */
export function typed(
  step: Lowering,
  rows: Rows,
  fields: readonly KettleField[],
  textOf: (field: KettleField, index: number) => string = column,
  read: (text: string, field: KettleField, index: number) => string = valueFrom,
): Rows {
  const results = fields.map((field, i) => [field, read(textOf(field, i), field, i)] as const);
  const done = step.calculate(rows, results.filter(([field, sql]) => sql !== column(field)));
  return { ...done, fields: done.fields.map((own) => fields.find(({ name }) => name === own.name) ?? own) };
}

/** A field being worked with, and the name that it asks for in the end. */
export type Named = readonly [KettleField, string];

/** Puts out these fields, renaming those whose names are taken. */
export function shown(step: Lowering, rows: Rows, fields: readonly (KettleField | Named)[]): Rows {
  const pairs = fields.map((each) => "name" in each ? [each, each.name] as const : each);
  const names = appended([], pairs.map(([field, name]) => ({ ...field, name })));
  return step.select(rows, pairs.map(([field], i) => [field, names[i].name]));
}

/** Adds a field that counts the rows, from 1. */
export function numbered(
  step: Lowering,
  rows: Rows,
  options: NativeOptions = {},
  avoided: readonly KettleField[] = [],
): [Rows, KettleField] {
  const [number] = spare({ ...rows, fields: [...rows.fields, ...avoided] }, { name: "row_number", ...ROW_NUMBER });
  return [step.add("sequence", rows, { field: plain(number.name), ...options }, [...rows.fields, number]), number];
}

export const ROW_NUMBER = { type: "integer", length: 10, precision: 0 } as const;

export function filtered(step: Lowering, rows: Rows, where: string): Rows {
  return step.add("filter", rows, { where }, rows.fields);
}
