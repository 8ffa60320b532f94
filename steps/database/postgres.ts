import type { Int64 } from "../../engine/types.ts";
import { toText } from "../../engine/values/convert.ts";
import { formatNumber } from "../../engine/values/scalar_text.ts";
import type { TypeName } from "../../wire/values.ts";
import { exactly, isAscii, isEquality, localText, onLocalTime } from "./conditions.ts";
import { bound, type Dialect, joined, onConflict, type Operand, type Sql, sql, unfit } from "./database.ts";
import { type Known, type Test, valuesOf } from "./predicate.ts";
import { BLOCK_COMMENT, QUOTED_NAME, QUOTED_STRING } from "./scanner.ts";

const COLUMN_TYPES: Record<TypeName, string> = {
  string: "text",
  boolean: "boolean",
  integer: "bigint",
  number: "double precision",
  decimal: "numeric",
  date: "date",
  timestamp: "timestamptz",
  binary: "bytea",
};

const ESCAPES: Record<string, string> = { b: "\b", f: "\f", n: "\n", r: "\r", t: "\t" };
const UUID = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/;

export const postgres: Dialect = {
  lexicon: {
    comment: `--[^\n\r]*|${BLOCK_COMMENT}`,
    nestedComments: true,
    string: String.raw`${QUOTED_STRING}|[eE]'(?:[^'\\]|''|\\[^])*'|(?<tag>\$(?:[A-Za-z_]\w*)?\$)[^]*?\k<tag>`,
    identifier: `(?:[uU]&)?${QUOTED_NAME}|(?:[uU]&|[bBxXnN])${QUOTED_STRING}`,
    unquote,
    literalTypes: {
      DATE: "date",
      TIME: "time",
      TIMESTAMP: "timestamp",
      TIMESTAMPTZ: "timestamptz",
      INTERVAL: "interval",
    },
    asText: "::text",
  },
  connect: async (url, timeZone) => (await import("./postgres_session.ts")).PostgresSession.open(url, timeZone),
  quote: (name) => `"${name.replaceAll('"', '""')}"`,
  foldsCase: true,
  bareParameter: (value) => value,
  encode(value, type, timeZone, column) {
    if (type === "timestamp" && column?.kind === "timestamp") return localText(value as Int64, timeZone, true);
    if (typeof value === "string" && value.includes("\0")) throw unfit("PostgreSQL cannot hold text with a NUL");
    if (type === "binary") return value as Uint8Array;
    return type === "number" ? formatNumber(value as number) : toText(value, type);
  },
  condition,
  fence: "OFFSET 0",
  keepsSubqueryOrder: true,
  begin: "BEGIN",
  columnType: (type) => COLUMN_TYPES[type],
  upsert: onConflict,
  keyRows(rows, table, key) {
    // The first row gives each column its type, and matches nothing.
    const typed = `(-1, ${key.map((name) => `(SELECT ${name} FROM ${table} LIMIT 0)`).join(", ")})`;
    const values = rows.map((cells, n) => sql`(${String(n)}, ${joined(cells.map(bound), ", ")})`);
    const names = key.map((_, i) => `k${i}`).join(", ");
    return sql`SELECT * FROM (VALUES ${typed}, ${joined(values, ", ")}) AS v (n, ${names})`;
  },
};

function unquote(token: string): string {
  if (token[0] === "'") return token.slice(1, -1).replaceAll("''", "'");
  if (token[0] === "$") return token.slice(token.indexOf("$", 1) + 1, -token.indexOf("$", 1) - 1);
  return token.slice(2, -1).replace(
    /''|\\(x[\da-fA-F]{1,2}|u[\da-fA-F]{4}|U[\da-fA-F]{8}|[0-7]{1,3}|[^])/g,
    (_, code) => {
      if (code === undefined) return "'";
      if (/^[0-7]/.test(code)) return String.fromCodePoint(parseInt(code, 8));
      return code.length > 1 ? String.fromCodePoint(parseInt(code.slice(1), 16)) : ESCAPES[code] ?? code;
    },
  );
}

function condition(test: Test, { sql: operand, column, timeZone }: Operand): Sql | undefined {
  const as = (name: string) => (value: Known): Sql =>
    sql`${bound(postgres.encode(value, test.type, timeZone))}::${name}`;
  const [kind, encoding] = column.kind.split(" in ");
  if (test.kind === "null") {
    // IS NULL would look inside a composite value.
    return kind === "other" ? sql`num_nulls(${operand}) = ${test.negated ? "0" : "1"}` : exactly(test, operand, as(""));
  }
  if (kind === "timestamp") return onLocalTime(test, operand, timeZone, (text) => sql`${bound(text)}::timestamp`);
  // The step reads a float4's shortest text, which is not the float8 that it widens to.
  if (kind === "float4") return exactly(test, sql`${operand}::text::float8`, as("float8"));
  if (test.type !== "string") return exactly(test, operand, as(COLUMN_TYPES[test.type as TypeName]));
  if (encoding && (test.kind === "like" || !isAscii(test))) return undefined;
  // Under the column's own collation, equality keeps no fewer rows, and can use an index.
  const isNative = kind === "uuid" ? valuesOf(test).every((value) => UUID.test(value as string)) : kind !== "other";
  if (isEquality(test) && isNative) return exactly(test, operand, as(kind));
  // concat gives a value's usual text, where a cast may not.
  return exactly(
    test,
    sql`${kind === "other" ? sql`concat(${operand})` : sql`${operand}::text`} COLLATE "C"`,
    as("text"),
  );
}
