import { Buffer } from "node:buffer";
import type { Socket } from "node:net";
import mysql from "mysql2";
import { type ErrorCode, messageOf, SamovarError } from "../../engine/errors.ts";
import type { Type } from "../../engine/types.ts";
import { converter } from "../../engine/values/convert.ts";
import { Decimal } from "../../engine/values/decimal.ts";
import { parseInt64 } from "../../engine/values/int64.ts";
import { parseTimestamp } from "../../engine/values/time.ts";
import {
  type Cell,
  cellsOf,
  CONNECT_MS,
  type DatabaseColumn,
  FETCH_ROWS,
  type Rows,
  type Session,
  type Sql,
  textOf,
} from "./database.ts";

const { Types } = mysql;
const BINARY_CHARSET = 63, NOT_FIXED_DECIMALS = 31, MAX_SCALE = 30;

/** Strict, so that a value that does not fit is refused; with backslash escapes, as the scanner assumes. */
const SETUP = "SET time_zone = '+00:00', net_write_timeout = 3600, autocommit = 1, " +
  "sql_mode = CONCAT(REPLACE(@@sql_mode, 'NO_BACKSLASH_ESCAPES', 'STRICT_ALL_TABLES'), ',STRICT_ALL_TABLES')";

/** Refusals of a value that have no SQLSTATE of class 22 or 23: truncation, mixed collations, checks and SIGNAL. */
const REFUSED_VALUES = [1265, 1267, 1270, 1271, 1292, 1366, 1644, 3819, 3988];
/** Too many connections, a lock wait, a deadlock. */
const PASSING_FAULTS = [1040, 1205, 1213];
/** A shutdown, a killed connection, an idle one. */
const LOST_CONNECTION = [1053, 1927, 4031];

type Driver = mysql.Connection & { stream: Socket };

export class MysqlSession implements Session {
  broken = false;
  readonly #url: string;
  readonly #connection: Driver;
  readonly #lost = new Set<(error: unknown) => void>();

  private constructor(url: string) {
    this.#url = url;
    this.#connection = mysql.createConnection({
      uri: url,
      charset: "UTF8MB4_GENERAL_CI",
      connectTimeout: CONNECT_MS,
      rowsAsArray: true,
      dateStrings: true,
      jsonStrings: true,
      supportBigNumbers: true,
      maxPreparedStatements: 32,
      flags: ["-LOCAL_FILES", "-IGNORE_SPACE"],
    }) as Driver;
    this.#connection.on("error", (error) => {
      this.broken = true;
      for (const reject of this.#lost) reject(error);
    });
  }

  static async open(url: string): Promise<MysqlSession> {
    let session: MysqlSession | undefined;
    try {
      await (session = new MysqlSession(url)).execute([SETUP]);
      return session;
    } catch (error) {
      session?.close();
      throw new SamovarError("unavailable", messageOf(error) || "the server cannot be reached");
    }
  }

  async describe(query: Sql): Promise<DatabaseColumn[]> {
    const text = textOf(query);
    this.#connection.unprepare(text);
    // Unconverted, each column tells its own character set.
    await this.execute(["SET character_set_results = NULL"]);
    const prepared = await this.#run<unknown>((done) => this.#connection.prepare(text, done));
    this.#connection.unprepare(text);
    await this.execute(["SET character_set_results = utf8mb4"]);
    return (prepared as { columns: mysql.FieldPacket[] }).columns.map(columnOf);
  }

  async *read(query: Sql): AsyncGenerator<Rows> {
    const connection = this.#connection;
    let columns: DatabaseColumn[] = [], rows: Cell[][] = [], ended = false, failure: Error | undefined;
    let wake = (): void => {};
    connection.execute(textOf(query), valuesOf(query))
      .on(
        "fields",
        (fields: unknown) => columns = (fields as mysql.FieldPacket[] | undefined)?.map(columnOf) ?? columns,
      )
      .on("result", (row: unknown) => {
        if (!Array.isArray(row) || rows.push(row) < FETCH_ROWS) return;
        connection.pause();
        wake();
      })
      .on("error", (error: Error) => (failure = error, wake()))
      .on("end", () => (ended = true, wake()));
    while (true) {
      await this.#run<void>((done) => {
        wake = () => done(failure);
        if (ended || failure) wake();
        else connection.resume();
      });
      const piece = { columns, rows }, wasLast = ended;
      rows = [];
      yield piece;
      if (wasLast) return;
    }
  }

  async execute(statement: Sql): Promise<void> {
    const text = textOf(statement), values = valuesOf(statement);
    await this.#run<unknown>((done) =>
      values.length > 0 ? this.#connection.execute(text, values, done) : this.#connection.query(text, done)
    );
  }

  setBusy(busy: boolean): void {
    if (busy) this.#connection.stream.ref();
    else this.#connection.stream.unref();
  }

  close(): void {
    // A server does not notice a closed connection while it computes.
    if (this.#lost.size > 0 && !this.broken) this.#kill(this.#connection.threadId).catch(() => {});
    this.#connection.destroy();
    this.#connection.stream.destroy();
  }

  async #kill(thread: number): Promise<void> {
    const other = await MysqlSession.open(this.#url);
    await other.execute([`KILL ${thread}`]).finally(() => other.close());
  }

  async #run<T>(work: (done: (error: unknown, result?: T) => void) => void): Promise<T> {
    const { promise, resolve, reject } = Promise.withResolvers<T>();
    this.#lost.add(reject);
    try {
      if (this.broken) throw new Error("the connection was lost");
      work((error, result) => error ? reject(error) : resolve(result!));
      return await promise;
    } catch (error) {
      const { errno = 0, sqlState } = error as mysql.QueryError;
      if (!sqlState || sqlState.startsWith("08") || LOST_CONNECTION.includes(errno)) this.broken = true;
      throw new SamovarError(this.broken ? "unavailable" : codeOf(errno, sqlState!), messageOf(error));
    } finally {
      this.#lost.delete(reject);
    }
  }
}

function valuesOf(statement: Sql): (Exclude<Cell, Uint8Array> | Buffer)[] {
  return cellsOf(statement).map((cell) => cell instanceof Uint8Array ? Buffer.from(cell) : cell);
}

function codeOf(errno: number, state: string): ErrorCode {
  if (/^2[23]/.test(state) || REFUSED_VALUES.includes(errno)) return "invalid_value";
  return PASSING_FAULTS.includes(errno) ? "unavailable" : "invalid_query";
}

function columnOf(field: mysql.FieldPacket): DatabaseColumn {
  const [kind, type, decode = converter("string", type)] = typeOf(field);
  return { name: field.name, kind, type, computed: !field.orgName, decode };
}

function typeOf(field: mysql.FieldPacket): [kind: string, type: Type, decode?: DatabaseColumn["decode"]] {
  const { columnType, columnLength, decimals } = field;
  switch (columnType) {
    case Types.TINY:
    case Types.SHORT:
    case Types.INT24:
    case Types.LONG:
    case Types.LONGLONG:
    case Types.YEAR: {
      // BOOLEAN is another name for TINYINT(1).
      const type = columnType === Types.TINY && columnLength === 1 ? "boolean" : "integer";
      const kind = columnType === Types.YEAR ? "other" : "integer";
      return [kind, type, (cell) => typeof cell === "number" ? cell : parseInt64(cell as string)];
    }
    case Types.BIT:
      return [
        "bit",
        columnLength === 1 ? "boolean" : "integer",
        (cell) => parseInt64(String(BigInt(`0x${(cell as Uint8Array).toHex()}`))),
      ];
    case Types.FLOAT:
      return [decimals < NOT_FIXED_DECIMALS ? "other" : "float", "number", (cell) => shortestFloat(cell as number)];
    case Types.DOUBLE:
      return [decimals < NOT_FIXED_DECIMALS ? "other" : "double", "number", (cell) => cell as number];
    case Types.DECIMAL:
    case Types.NEWDECIMAL:
      // The widest scale stands for no scale at all.
      if (decimals !== MAX_SCALE) return ["decimal", "decimal"];
      return ["widest decimal", "decimal", (cell) => Decimal.parse((cell as string).replace(/\.?0*$/, ""))];
    case Types.DATE:
    case Types.NEWDATE:
      return ["date", "date"];
    case Types.DATETIME:
      return ["datetime", "timestamp"];
    case Types.TIMESTAMP:
      return ["timestamp", "timestamp", (cell) => parseTimestamp(cell as string, "UTC")];
    case Types.TIME:
    case Types.JSON:
    case Types.NULL:
    case Types.GEOMETRY:
      return ["other", "string", textOfCell];
  }
  if (field.characterSet === BINARY_CHARSET) return ["binary", "binary", (cell) => new Uint8Array(cell as Uint8Array)];
  // MariaDB's UUID and INET6 come as text, and compare otherwise.
  return [field.extendedTypeName ? "other" : field.encoding === "utf8" ? "utf8mb4" : "text", "string", textOfCell];
}

function textOfCell(cell: unknown): string {
  return typeof cell === "string" ? cell : JSON.stringify(cell);
}

/** The fewest digits that are the same 32-bit float: 0.1, and not 0.10000000149. */
function shortestFloat(value: number): number {
  for (let digits = 1;; digits++) {
    const short = Number(value.toPrecision(digits));
    if (Math.fround(short) === value) return short;
  }
}
