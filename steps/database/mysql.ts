import { quoted, SamovarError } from "../../engine/errors.ts";
import type { Int64, Type } from "../../engine/types.ts";
import { toText } from "../../engine/values/convert.ts";
import { Decimal } from "../../engine/values/decimal.ts";
import type { TypeName } from "../../wire/values.ts";
import { exactly, isAscii, isEquality, localText, onLocalTime, roughly } from "./conditions.ts";
import {
  backQuoted,
  bound,
  type Cell,
  type DatabaseColumn,
  type Dialect,
  joined,
  type Operand,
  type Session,
  type Sql,
  sql,
  unfit,
} from "./database.ts";
import { type Known, type Test, valuesOf } from "./predicate.ts";
import { BLOCK_COMMENT } from "./scanner.ts";

/** Text that compares exactly. MariaDB and MySQL each read one of the comments. */
const EXACT_TEXT = "CHARACTER SET utf8mb4 /*M! COLLATE utf8mb4_nopad_bin */ /*!80017 COLLATE utf8mb4_0900_bin */";

const COLUMN_TYPES: Record<TypeName, string> = {
  string: `LONGTEXT ${EXACT_TEXT}`,
  boolean: "BOOLEAN",
  integer: "BIGINT",
  number: "DOUBLE",
  decimal: "DECIMAL(65,30)",
  date: "DATE",
  timestamp: "DATETIME(6)",
  binary: "LONGBLOB",
};
const KEY_TYPES: Partial<Record<TypeName, string>> = { string: `VARCHAR(255) ${EXACT_TEXT}`, binary: "VARBINARY(255)" };
const CASTS: Partial<Record<Type, string>> = { integer: "SIGNED", decimal: "DECIMAL(65,30)", date: "DATE" };

const ESCAPES: Record<string, string> = {
  0: "\0",
  b: "\b",
  n: "\n",
  r: "\r",
  t: "\t",
  Z: "\x1a",
  "%": "\\%",
  _: "\\_",
};

export const mysql: Dialect = {
  lexicon: {
    comment: String.raw`(?:#|--(?=\s|$))[^\n]*|${BLOCK_COMMENT}`,
    string: String.raw`[nN]?'(?:[^'\\]|''|\\[^])*'|"(?:[^"\\]|""|\\[^])*"`,
    identifier: "`(?:[^`]|``)*`|[bBxX]'[^']*'",
    unquote(token) {
      const quote = token.at(-1)!, body = token.slice(token.indexOf(quote) + 1, -1);
      return body.replace(new RegExp(`${quote}{2}|\\\\([^])`, "g"), (_, code) => ESCAPES[code] ?? code ?? quote);
    },
    literalTypes: { DATE: "DATE", TIME: "TIME(6)", TIMESTAMP: "DATETIME(6)" },
  },
  connect: async (url) => (await import("./mysql_session.ts")).MysqlSession.open(url),
  quote: backQuoted,
  bareParameter: (value) => value,
  encode,
  condition,
  fence: "LIMIT 18446744073709551615",
  keepsSubqueryOrder: false,
  begin: "START TRANSACTION",
  stayInTransaction: "SET autocommit = 0",
  columnType: (type, isKey) => (isKey && KEY_TYPES[type]) || COLUMN_TYPES[type],
  upsert(key, others) {
    const changes = others.map((name) => `${name} = VALUES(${name})`).join(", ");
    return `ON DUPLICATE KEY UPDATE ${changes || `${key[0]} = ${key[0]}`}`;
  },
  checkKey,
  keyRows(rows, table, key) {
    // The first arm gives each column its type and collation, and no row.
    const typed = `SELECT -1 AS n, ${key.map((name, i) => `${name} AS k${i}`).join(", ")} FROM ${table} WHERE FALSE`;
    const arms = rows.map((cells, n) => sql`SELECT ${String(n)}, ${joined(cells.map(bound), ", ")}`);
    return joined([[typed], ...arms], " UNION ALL ");
  },
};

function encode(value: Known, type: Type, timeZone: string, column?: DatabaseColumn): Cell {
  if (type === "timestamp") {
    const isZoneless = column?.kind !== "timestamp";
    if (column?.type === "string") return toText(value, type);
    return localText(value as Int64, isZoneless ? timeZone : "UTC", column !== undefined);
  }
  if (type === "number" && !Number.isFinite(value)) throw unfit(`MySQL cannot hold ${value}`);
  if (value instanceof Decimal && column?.kind === "widest decimal" && !fitsDecimal(value)) {
    throw unfit(`MySQL cannot hold ${value}: it takes 35 digits before the point and 30 after it`);
  }
  // As text, a BIT column would take the digits for its bytes.
  if (type === "boolean" || (type === "integer" && column?.kind === "bit")) return Number(value);
  return type === "number" || type === "binary" ? value as Cell : toText(value, type);
}

function fitsDecimal(value: Known): boolean {
  return /^-?\d{1,35}(\.\d{1,30}0*)?$/.test(String(value));
}

function condition(test: Test, { sql: operand, column, timeZone }: Operand): Sql | undefined {
  const { kind, computed } = column, cast = CASTS[test.type];
  const write = (value: Known): Sql => {
    const cell = bound(encode(value, test.type, timeZone));
    return cast ? sql`CAST(${cell} AS ${cast})` : cell;
  };
  if (test.kind === "null") return exactly(test, operand, write);
  if (kind === "other" || kind === "bit") return undefined;
  switch (test.type) {
    case "string": {
      // A column's own equality keeps no fewer rows, but fails on a character that its character set lacks.
      if (isEquality(test) && (kind === "utf8mb4" || isAscii(test))) return exactly(test, operand, write);
      const text = sql`CONVERT(${operand} USING utf8mb4)`;
      if (test.kind === "like") return exactly(test, sql`${text} COLLATE utf8mb4_bin`, write);
      return exactly(test, sql`CAST(${text} AS BINARY)`, (value) => sql`CAST(${write(value)} AS BINARY)`);
    }
    case "timestamp":
      return onLocalTime(
        test,
        operand,
        kind === "timestamp" ? "UTC" : timeZone,
        (at) => sql`CAST(${bound(at)} AS DATETIME(6))`,
      );
    case "number":
      if (!valuesOf(test).every((value) => Math.abs(value as number) < 1e300)) return undefined;
      if (kind === "double") return exactly(test, operand, write);
      return roughly(test, operand, (value) => {
        const slack = Math.abs(value as number) * 1e-6 + 1e-37;
        return [write(value as number - slack), write(value as number + slack)];
      });
    case "decimal":
      // A quotient is compared with more digits than it is sent with.
      return !computed && valuesOf(test).every(fitsDecimal) ? exactly(test, operand, write) : undefined;
    default:
      return exactly(test, operand, write);
  }
}

/** An upsert names no key here, so without an index it would just add rows. */
async function checkKey(session: Session, table: string, key: readonly string[]): Promise<void> {
  const pieces = await Array.fromAsync(session.read([`SHOW INDEX FROM ${table} WHERE Non_unique = 0`]));
  const indexes = Map.groupBy(pieces.flatMap(({ rows }) => rows), ([, , index]) => String(index));
  const spelled = (names: readonly string[]): string => names.map((name) => name.toLowerCase()).sort().join();
  if (indexes.values().some((rows) => spelled(rows.map((row) => backQuoted(String(row[4])))) === spelled(key))) return;
  const message = `The table ${quoted(table)} has no primary key or unique index on just ${key.join(", ")}`;
  throw new SamovarError("invalid_query", message);
}
