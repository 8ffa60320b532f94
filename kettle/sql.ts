// The pieces that every emitted expression is made of.
import { quoteName } from "../wire/names.ts";
import type { KettleField } from "./fields.ts";
import { plain, templated } from "./text.ts";

export function column({ name }: { readonly name: string }): string {
  return quoteName(name);
}

/** Text in which Kettle expands no variables. */
export function textLiteral(text: string): string {
  return `'${plain(text).replaceAll("'", "''")}'`;
}

/** Text in which it does. A variable's value stays a value. */
export function templateLiteral(text: string): string {
  return `'${templated(text).replaceAll("'", "''")}'`;
}

/** The field's value as Kettle sees it, for whom the empty string is NULL. */
export function valueOf(field: KettleField): string {
  return field.type === "string" ? `NULLIF(${column(field)}, '')` : column(field);
}

export function nullOf({ type }: KettleField): string {
  return `CAST(NULL AS ${type})`;
}
