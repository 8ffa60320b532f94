import { SamovarError } from "../../engine/errors.ts";
import type { Type, Value } from "../../engine/types.ts";
import type { TypeName } from "../../wire/values.ts";
import type { Test } from "./predicate.ts";
import type { Lexicon } from "./scanner.ts";

/** A value as a driver takes or gives it. */
export type Cell = string | number | bigint | Uint8Array | null;

/** A statement or a part of one. Values stay apart from its text until the driver binds them. */
export type Sql = readonly (string | { readonly cell: Cell })[];

export function sql(texts: TemplateStringsArray, ...parts: (Sql | string)[]): Sql {
  return texts.flatMap((text, i) => [text].concat(parts[i] as string[] ?? []));
}

export function bound(cell: Cell): Sql {
  return [{ cell }];
}

export function joined(parts: readonly Sql[], separator: string): Sql {
  return parts.flatMap((part, i) => i > 0 ? [separator, ...part] : part);
}

export function cellsOf(statement: Sql): Cell[] {
  return statement.filter((part) => typeof part !== "string").map(({ cell }) => cell);
}

/** `placeholder` is given each value and its number, from 1. */
export function textOf(statement: Sql, placeholder: (cell: Cell, number: number) => string = () => "?"): string {
  let count = 0;
  return statement.map((part) => typeof part === "string" ? part : placeholder(part.cell, ++count)).join("");
}

/** For people only: the values are written in. */
export function shown(statement: Sql): string {
  return textOf(statement, (cell) => {
    if (cell instanceof Uint8Array) return `x'${cell.toHex()}'`;
    return typeof cell === "string" ? `'${cell.replaceAll("'", "''")}'` : String(cell ?? "NULL");
  });
}

export function backQuoted(name: string): string {
  return "`" + name.replaceAll("`", "``") + "`";
}

export interface DatabaseColumn {
  readonly name: string;
  /** Absent where only the values can tell. */
  readonly type?: Type;
  /** The database's own type, as far as its dialect tells types apart. */
  readonly kind: string;
  /** It is an expression, and no table's column. */
  readonly computed: boolean;
  /** Makes a value of `type`. Without it, each cell stands for itself. */
  readonly decode?: (cell: NonNullable<Cell>, timeZone: string) => NonNullable<Value>;
}

export interface Rows {
  readonly columns: readonly DatabaseColumn[];
  readonly rows: readonly (readonly Cell[])[];
}

/** How many rows a cursor fetches at a time. */
export const FETCH_ROWS = 4096;
export const CONNECT_MS = 10_000;

/** One connection, doing one thing at a time. A refusal of a row's values is a data error. */
export interface Session {
  readonly broken: boolean;
  /** The columns of a query, which is not run. */
  describe(query: Sql): Promise<DatabaseColumn[]>;
  /** Gives at least one piece. A session whose reading is left unfinished is not used again. */
  read(query: Sql): AsyncIterable<Rows>;
  execute(statement: Sql): Promise<void>;
  /** Whether the session keeps the process alive. */
  setBusy(busy: boolean): void;
  /** Ends the connection, with any statement that it is running and any transaction. */
  close(): void;
}

/** A column as a condition sees it. */
export interface Operand {
  readonly sql: Sql;
  readonly column: DatabaseColumn;
  readonly timeZone: string;
}

/** All that differs from one kind of SQL database to the next. */
export interface Dialect {
  readonly lexicon: Lexicon;
  /** `address` is a URL or a path. */
  connect(address: string, timeZone: string): Promise<Session>;
  quote(name: string): string;
  /** A name outside quotes stands for its lower case. */
  readonly foldsCase?: boolean;
  /** A parameter's value where it stands outside quotes. */
  bareParameter(value: string): Cell;
  /** A value for that column, or for any place. Throws a data error if the database cannot hold it. */
  encode(value: NonNullable<Value>, type: Type, timeZone: string, column?: DatabaseColumn): Cell;
  /** A condition that holds wherever the test does, if one can be written. */
  condition(test: Test, operand: Operand): Sql | undefined;
  /** Ends a subquery so that no outer condition is moved into it. */
  readonly fence: string;
  readonly keepsSubqueryOrder: boolean;
  readonly begin: string;
  /** Only where statements such as CREATE TABLE commit: what makes a new transaction follow them. */
  readonly stayInTransaction?: string;
  columnType(type: TypeName, isKey: boolean): string;
  /** What follows an INSERT to make it an upsert. The names are quoted. */
  upsert(key: readonly string[], others: readonly string[]): string;
  /** Throws unless the key is unique in the table, where an upsert does not check that itself. */
  checkKey?(session: Session, table: string, key: readonly string[]): Promise<void>;
  /** A query of these rows, named `n, k0, k1, …`, whose values compare as the table's key columns do. */
  keyRows(rows: readonly (readonly Cell[])[], table: string, key: readonly string[]): Sql;
}

export function onConflict(key: readonly string[], others: readonly string[]): string {
  const changes = others.map((name) => `${name} = excluded.${name}`).join(", ");
  return `ON CONFLICT (${key.join(", ")}) DO ${changes ? `UPDATE SET ${changes}` : "NOTHING"}`;
}

export function unfit(message: string): SamovarError {
  return new SamovarError("invalid_value", message);
}
