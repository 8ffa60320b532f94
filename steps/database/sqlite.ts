import type { Int64, Type } from "../../engine/types.ts";
import { toText } from "../../engine/values/convert.ts";
import { Decimal } from "../../engine/values/decimal.ts";
import { dateOfTimestamp, formatDate } from "../../engine/values/time.ts";
import type { TypeName } from "../../wire/values.ts";
import { anyOf, exactly, isEquality, roughly } from "./conditions.ts";
import {
  backQuoted,
  bound,
  type Cell,
  type DatabaseColumn,
  type Dialect,
  joined,
  onConflict,
  type Operand,
  type Sql,
  sql,
  unfit,
} from "./database.ts";
import { type Known, type Test, valuesOf, writePattern } from "./predicate.ts";
import { BLOCK_COMMENT, QUOTED_NAME, QUOTED_STRING } from "./scanner.ts";
import { SqliteSession } from "./sqlite_session.ts";

const COLUMN_TYPES: Record<TypeName, string> = {
  string: "TEXT",
  boolean: "BOOLEAN",
  // As a primary key, INTEGER would make up a number for NULL.
  integer: "BIGINT",
  number: "REAL",
  // "TEXT" in a type's name keeps SQLite from turning the digits into a float.
  decimal: "DECIMAL_TEXT",
  date: "DATE",
  timestamp: "TIMESTAMP",
  binary: "BLOB",
};

export const sqlite: Dialect = {
  lexicon: {
    comment: `--[^\n]*|${BLOCK_COMMENT}`,
    string: QUOTED_STRING,
    identifier: QUOTED_NAME + "|`(?:[^`]|``)*`|\\[[^\\]]*\\]|[xX]'[^']*'",
    unquote: (token) => token.slice(1, -1).replaceAll("''", "'"),
    literalTypes: {},
  },
  connect: (file) => Promise.resolve(new SqliteSession(file)),
  // A name in double quotes that matches no column would be taken as a string.
  quote: backQuoted,
  // Beside anything but a column, SQLite would hold text to be greater than every number.
  bareParameter(value) {
    if (/^-?(0|[1-9]\d{0,18})$/.test(value) && BigInt.asIntN(64, BigInt(value)) === BigInt(value)) return BigInt(value);
    return /^-?(0|[1-9]\d*)\.\d+$/.test(value) ? Number(value) : value;
  },
  encode: (value, type, _timeZone, column) => encode(value, type, column),
  condition,
  fence: "LIMIT -1 OFFSET 0",
  keepsSubqueryOrder: true,
  begin: "BEGIN IMMEDIATE",
  columnType: (type) => COLUMN_TYPES[type],
  upsert: onConflict,
  keyRows(rows, _table, key) {
    const values = rows.map((cells, n) => sql`(${String(n)}, ${joined(cells.map(bound), ", ")})`);
    const names = key.map((_, i) => `column${i + 2} AS k${i}`).join(", ");
    return sql`SELECT column1 AS n, ${names} FROM (VALUES ${joined(values, ", ")})`;
  },
};

function encode(value: Known, type: Type, column?: DatabaseColumn): Cell {
  if (type === "integer" || type === "boolean") return BigInt(value as Int64 | boolean);
  if (Number.isNaN(value)) throw unfit("SQLite cannot hold NaN");
  if (value instanceof Decimal && column?.type === "decimal" && !column.kind.startsWith("text")) {
    const near = Number(value.toString());
    if (!Number.isFinite(near) || Decimal.parse(String(near)).key() !== value.key()) {
      throw unfit(`SQLite would round ${value} to a float; declare the column as DECIMAL_TEXT`);
    }
  }
  return type === "number" || type === "binary" ? value as Cell : toText(value, type);
}

/**
 * Any column can hold any kind of value, so each condition also keeps those that the step would have to convert.
 * Numbers sort before all text, and saying it that way lets an index serve.
 */
function condition(test: Test, { sql: operand, column }: Operand): Sql | undefined {
  const write = (value: Known): Sql => bound(encode(value, test.type));
  const or = (tested: Sql | undefined, others: Sql): Sql | undefined => tested && anyOf([tested, others]);
  if (test.kind === "null" || test.type === "binary") return exactly(test, operand, write);
  if (test.type === "string") return or(onText(test, operand, column), sql`${operand} < ''`);
  if (test.type === "date" || test.type === "timestamp") {
    const day = sql`substr(${operand}, 1, 10)`;
    const around = (at: Known): Sql[] =>
      [-2, 2].map((days) => bound(formatDate(dateOfTimestamp(at as Int64, "UTC") + days)));
    return or(
      test.type === "date" ? exactly(test, day, write) : roughly(test, day, around),
      sql`${operand} NOT GLOB '[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9]*'`,
    );
  }
  const isText = sql`${operand} >= ''`;
  if (test.type !== "decimal") {
    return valuesOf(test).some(Number.isNaN) ? undefined : or(exactly(test, operand, write), isText);
  }
  if (!valuesOf(test).every((value) => Math.abs(Number(String(value))) < 2 ** 53)) return undefined;
  return or(roughly(test, operand, (value) => Array(2).fill(bound(Number(String(value))))), isText);
}

function onText(test: Test, operand: Sql, { kind }: DatabaseColumn): Sql | undefined {
  const write = (value: Known): Sql => bound(value as string);
  if (isEquality(test)) return exactly(test, operand, write);
  if (kind.endsWith("UTF-16")) return undefined;
  // The plus keeps a numeric column from turning the other side into a number.
  if (test.kind !== "like") return exactly(test, sql`${kind === "text" ? "" : "+"}${operand} COLLATE BINARY`, write);
  // LIKE ignores case and GLOB does not. Both stop at a NUL.
  const glob = writePattern(test.pattern, "?", "*", (text) => text.replace(/[*?[]/, "[$&]"));
  return sql`${operand} ${test.negated ? "NOT " : ""}GLOB ${bound(glob)} OR instr(${operand}, char(0))`;
}
