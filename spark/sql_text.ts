// How values are held and written in Spark SQL. Times are counts, and decimals text: Spark's own types would lose some.
import { SamovarError } from "../engine/errors.ts";
import type { SortKey } from "../engine/plan.ts";
import type { Type, Value } from "../engine/types.ts";

const SPARK_TYPES: { readonly [T in Type]?: string } = {
  string: "STRING",
  decimal: "STRING",
  boolean: "BOOLEAN",
  number: "DOUBLE",
  binary: "BINARY",
  integer: "BIGINT",
  date: "BIGINT",
  timestamp: "BIGINT",
  "local timestamp": "BIGINT",
};

export const INFINITY = "CAST('Infinity' AS DOUBLE)";

/** An expression that never throws. Where it has no value, `failure` says why; elsewhere that is NULL. */
export interface Printed {
  readonly value: string;
  readonly failure?: string;
}

export function refuse(what: string): never {
  throw new SamovarError("not_supported", what);
}

export function sparkType(type: Type): string {
  return SPARK_TYPES[type] ?? refuse(`a value of type ${type}`);
}

/** Whatever is not plain is an escape, `$` too, which Spark would take for the start of a variable. */
export function text(value: string): string {
  const escaped = value.toWellFormed().replace(/[^ -~]|['\\$]/gu, (character) => {
    const code = character.codePointAt(0)!;
    return code > 0xffff ? `\\U${code.toString(16).padStart(8, "0")}` : `\\u${code.toString(16).padStart(4, "0")}`;
  });
  return `'${escaped}'`;
}

/** The SQL with a change to the content of each text literal. */
export function mapTexts(sql: string, change: (value: string) => string): string {
  const unescaped = (written: string): string =>
    written.replace(/\\(?:u\w{4}|U\w{8})/g, (escape) => String.fromCodePoint(parseInt(escape.slice(2), 16)));
  return sql.replace(/'([^']*)'/g, (_, written) => text(change(unescaped(written))));
}

export function literalOf(value: Value, type: Type): string {
  const held = sparkType(type);
  if (value === null) return `CAST(NULL AS ${held})`;
  if (held === "STRING") return text(String(value));
  if (held === "BINARY") return `X'${(value as Uint8Array).toHex()}'`;
  if (held === "BOOLEAN") return String(value);
  if (held === "BIGINT") return (value as number) < 0 ? `(${value}L)` : `${value}L`;
  const isPlain = Number.isFinite(value) && ((value as number) > 0 || Object.is(value, 0));
  return isPlain ? `${value}D` : `CAST('${cellText(value, type)}' AS DOUBLE)`;
}

/** A value as the text that it travels in. */
export function cellText(value: NonNullable<Value>, type: Type): string {
  if (type === "binary") return (value as Uint8Array).toHex();
  return Object.is(value, -0) ? "-0" : String(value);
}

/** A call of a function in `driver/`. */
export function java(name: string, returns: Type, ...operands: readonly string[]): string {
  return `samovar_${sparkType(returns).toLowerCase()}('${name}', struct(${operands.join(", ")}))`;
}

/** The same, for one that may fail. */
export function fallible(name: string, returns: Type, ...operands: readonly string[]): Printed {
  const value = java(name, returns, ...operands);
  return { value, failure: `IF(${value} IS NULL, samovar_failure('${name}', struct(${operands.join(", ")})), NULL)` };
}

export function firstFailure(...failures: readonly (string | undefined)[]): string | undefined {
  const given = failures.filter((failure) => failure !== undefined);
  return given.length > 1 ? `coalesce(${given.join(", ")})` : given[0];
}

export function failsIf(condition: string, message: string): string {
  return `IF(${condition}, ${text(message)}, NULL)`;
}

/** One operation after another. */
export function andThen(first: Printed, next: (value: string) => Printed | string): Printed {
  const { value, failure } = asPrinted(next(first.value));
  return { value, failure: firstFailure(first.failure, failure) };
}

export function asPrinted(result: Printed | string): Printed {
  return typeof result === "string" ? { value: result } : result;
}

/** What is compared in a value's place. */
export function keyOf(value: string, type: Type): string {
  return type === "decimal" ? java("Decimals.key", "string", value) : value;
}

/** Compares part by part, with NULL first. */
export function tuple(...parts: readonly string[]): string {
  return `named_struct(${parts.map((part, i) => `'p${i}', ${part}`).join(", ")})`;
}

export const ASCENDING = { descending: false, nullsFirst: false };

/** Parts of a tuple that sort as the value does in this direction. */
export function sortParts(value: string, type: Type, { descending, nullsFirst }: Omit<SortKey, "column">): string[] {
  const key = keyOf(value, type), nulls = nullsFirst ? [] : [`${value} IS NULL`];
  if (!descending) return [...nulls, key];
  switch (sparkType(type)) {
    case "BIGINT":
      return [...nulls, `~${key}`];
    case "BOOLEAN":
      return [...nulls, `NOT ${key}`];
    case "DOUBLE":
      return [...nulls, `IF(${key} IS NULL, NULL, NOT isnan(${key}))`, `-${key}`];
    default:
      return [...nulls, java("Texts.descending", "binary", `CAST(${key} AS BINARY)`)];
  }
}
