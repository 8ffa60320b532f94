// Java's values as SQL.
import { compatibleText } from "../../convert.ts";
import { mismatch } from "./syntax.ts";

export type JavaType = "String" | "char" | "int" | "long" | "double" | "boolean" | "BigDecimal" | "Date" | "null";

export interface JavaValue {
  /** It needs no brackets around it. */
  readonly sql: string;
  readonly type: JavaType;
  /** An object, which may be null. */
  readonly isObject?: boolean;
  /** What a literal stands for. */
  readonly literal?: string;
}

export const SQL_TYPES = {
  String: "string",
  char: "string",
  int: "integer",
  long: "integer",
  double: "number",
  boolean: "boolean",
  BigDecimal: "decimal",
  Date: "timestamp",
  null: "string",
} as const;

const WIDTHS: readonly JavaType[] = ["int", "long", "double"];

export function isNumber({ type }: JavaValue): boolean {
  return WIDTHS.includes(type);
}

/** Fails the row where Java throws a NullPointerException. */
export function present(value: JavaValue, ...types: JavaType[]): string {
  if (types.length > 0 && !types.includes(value.type)) throw mismatch(`A ${value.type} in place of a ${types[0]}`);
  return value.isObject ? `not_null(${value.sql})` : value.sql;
}

export function widest(...values: JavaValue[]): JavaType {
  const odd = values.find((value) => !isNumber(value));
  if (odd) throw mismatch(`A ${odd.type} in place of a number`);
  return WIDTHS.findLast((type) => values.some((value) => value.type === type))!;
}

/** As a Java cast gives it. */
export function numberAs(value: JavaValue, type: JavaType): string {
  if (value.type !== "BigDecimal") widest(value);
  const sql = present(value);
  if (type === "double") return value.type === type ? sql : `CAST(${sql} AS number)`;
  const whole = SQL_TYPES[value.type] === "integer" ? sql : `CAST(trunc(${sql}) AS integer)`;
  if (type === "long" || value.type === "int") return whole;
  return value.type === "double" ? `least(greatest(${whole}, -2147483648), 2147483647)` : lowBits(whole);
}

export function lowBits(sql: string): string {
  return `((${sql} << 32) >> 32)`;
}

/** What `toString` gives, or NULL. */
export function textOf({ sql, type }: JavaValue): string {
  if (type === "double") return compatibleText(sql, { name: "", type: "number" });
  if (type === "Date") return `date_to_str(${sql}, 'EEE MMM dd HH:mm:ss zzz yyyy', 'java')`;
  return SQL_TYPES[type] === "string" ? sql : `CAST(${sql} AS string)`;
}

/** What `+` joins. */
export function joinedText(value: JavaValue): string {
  return value.isObject ? `COALESCE(${textOf(value)}, 'null')` : textOf(value);
}

export function provided(condition: string, sql: string, otherwise: string): string {
  return `CASE WHEN ${condition} THEN ${sql} WHEN error('${otherwise}') THEN NULL END`;
}
