import { connect } from "node:net";
// @ts-types="@types/pg"
import pg from "pg";
// @ts-types="@types/pg-cursor"
import Cursor from "pg-cursor";
import { type ErrorCode, messageOf, SamovarError } from "../../engine/errors.ts";
import type { Type } from "../../engine/types.ts";
import { converter } from "../../engine/values/convert.ts";
import { addInt64 } from "../../engine/values/int64.ts";
import { parseTimestamp } from "../../engine/values/time.ts";
import { DAY_MICROS } from "./conditions.ts";
import {
  cellsOf,
  CONNECT_MS,
  type DatabaseColumn,
  FETCH_ROWS,
  type Rows,
  type Session,
  type Sql,
  textOf,
} from "./database.ts";

/** By type id. Any other type is read as text. */
const TYPES = new Map<number, [kind: string, type: Type]>([
  [16, ["bool", "boolean"]],
  [17, ["bytea", "binary"]],
  [20, ["int8", "integer"]],
  [21, ["int2", "integer"]],
  [23, ["int4", "integer"]],
  [25, ["text", "string"]],
  [700, ["float4", "number"]],
  [701, ["float8", "number"]],
  [1042, ["bpchar", "string"]],
  [1043, ["text", "string"]],
  [1082, ["date", "date"]],
  [1114, ["timestamp", "timestamp"]],
  [1184, ["timestamptz", "timestamp"]],
  [1700, ["numeric", "decimal"]],
  [2950, ["uuid", "string"]],
]);

const DECODERS: Record<string, DatabaseColumn["decode"]> = {
  // The spaces that pad a char(n) mean nothing, as PostgreSQL's own cast to text shows.
  bpchar: (cell) => (cell as string).replace(/(?<! ) +$/, ""),
  // In the session's zone, the first or last hours of the years 0001 to 9999 fall outside them.
  timestamptz(cell) {
    const text = cell as string;
    // Most of the cost of reading a time is in its offset.
    if (/^[12]\d{3}-.*[+-]\d\d$/.test(text)) {
      return addInt64(parseTimestamp(text.slice(0, -3), "UTC"), -Number(text.slice(-3)) * 3_600_000_000);
    }
    if (text.startsWith("10000-01-01")) {
      return addInt64(parseTimestamp(`9999-12-31${text.slice(11)}`, "UTC"), DAY_MICROS);
    }
    if (!text.endsWith(" BC") || !text.startsWith("0001-12-31")) return parseTimestamp(text, "UTC");
    return addInt64(parseTimestamp(`0001-01-01${text.slice(10, -3)}`, "UTC"), -DAY_MICROS);
  },
};

const AS_TEXT = { getTypeParser: () => (text: string) => text } as pg.CustomTypesConfig;
const CANCEL_REQUEST = 80877102;

/** What pg has, and its type declarations lack. */
type Driver = pg.Client & { processID: number; secretKey: number; ref(): void; unref(): void };

export class PostgresSession implements Session {
  broken = false;
  readonly #client: Driver;
  #running = 0;
  #encoding = "";

  private constructor(url: string) {
    this.#client = new pg.Client({
      connectionString: url,
      types: AS_TEXT,
      connectionTimeoutMillis: CONNECT_MS,
      keepAlive: true,
      keepAliveInitialDelayMillis: CONNECT_MS,
      fallback_application_name: "samovar",
    }) as Driver;
    this.#client.on("error", () => this.broken = true).on("end", () => this.broken = true);
  }

  static async open(url: string, timeZone: string): Promise<PostgresSession> {
    let session: PostgresSession | undefined;
    try {
      session = new PostgresSession(url);
      const client = session.#client;
      await client.connect();
      // A bare offset would be read with the opposite sign.
      const zone = `${/^[+-]/.test(timeZone) ? "INTERVAL " : ""}${client.escapeLiteral(timeZone)}`;
      await client.query(
        `SET TIME ZONE ${zone}; SET DateStyle = ISO; SET extra_float_digits = 3; SET bytea_output = hex; ` +
          "SET standard_conforming_strings = on; SET client_encoding = UTF8",
      );
      session.#encoding = (await client.query("SHOW server_encoding")).rows[0].server_encoding;
      return session;
    } catch (error) {
      session?.close();
      throw new SamovarError("unavailable", messageOf(error) || "the server cannot be reached");
    }
  }

  describe(query: Sql): Promise<DatabaseColumn[]> {
    return this.#run(() =>
      new Promise((resolve, reject) => {
        let fields: pg.FieldDef[] = [];
        const description = {
          submit(connection: pg.Connection): void {
            connection.parse({ name: "", text: numbered(query), types: [] }, true);
            connection.describe({ type: "S" }, true);
            connection.sync();
          },
          handleRowDescription: (message: { fields: pg.FieldDef[] }) => fields = message.fields,
          handleReadyForQuery: () => resolve(this.#columnsOf(fields)),
          handleError: reject,
        };
        this.#client.query(description);
      })
    );
  }

  async *read(query: Sql): AsyncGenerator<Rows> {
    const cursor = this.#client.query(
      new Cursor(numbered(query), cellsOf(query), { rowMode: "array", types: AS_TEXT }),
    );
    let columns: DatabaseColumn[] | undefined;
    while (true) {
      const rows = await this.#run(() =>
        new Promise<string[][]>((resolve, reject) =>
          cursor.read(FETCH_ROWS, (error, rows, result) => {
            if (error) return reject(error);
            columns ??= this.#columnsOf(result.fields);
            resolve(rows);
          })
        )
      );
      yield { columns: columns!, rows };
      if (rows.length < FETCH_ROWS) return;
    }
  }

  async execute(statement: Sql): Promise<void> {
    await this.#run(() => this.#client.query(numbered(statement), cellsOf(statement)));
  }

  setBusy(busy: boolean): void {
    if (busy) this.#client.ref();
    else this.#client.unref();
  }

  close(): void {
    if (this.#running > 0 && !this.broken) this.#cancel();
    this.#client.end().catch(() => {});
  }

  /** A server does not notice a closed connection while it computes. The request needs a connection of its own. */
  #cancel(): void {
    const { host, port, processID, secretKey } = this.#client;
    const request = new DataView(new ArrayBuffer(16));
    [16, CANCEL_REQUEST, processID, secretKey].forEach((word, i) => request.setInt32(4 * i, word));
    const socket = host.startsWith("/") ? connect(`${host}/.s.PGSQL.${port}`) : connect(port, host);
    socket.on("error", () => {}).setTimeout(CONNECT_MS, () => socket.destroy());
    socket.resume().end(new Uint8Array(request.buffer));
  }

  async #run<T>(work: () => Promise<T>): Promise<T> {
    this.#running++;
    try {
      return await work();
    } catch (error) {
      if (!(error instanceof pg.DatabaseError) || /^(08(?!P01)|57P)/.test(error.code ?? "")) this.broken = true;
      const { code = "", detail } = error as pg.DatabaseError;
      throw new SamovarError(
        this.broken ? "unavailable" : codeOf(code),
        messageOf(error) + (detail ? `: ${detail}` : ""),
      );
    } finally {
      this.#running--;
    }
  }

  #columnsOf(fields: readonly pg.FieldDef[]): DatabaseColumn[] {
    return fields.map(({ name, dataTypeID, tableID }) => {
      const [kind, type] = TYPES.get(dataTypeID) ?? ["other", "string"];
      const decode = DECODERS[kind] ?? converter("string", type);
      const encoding = type === "string" && this.#encoding !== "UTF8" ? ` in ${this.#encoding}` : "";
      return { name, type, kind: kind + encoding, computed: tableID === 0, decode };
    });
  }
}

function numbered(statement: Sql): string {
  return textOf(statement, (_, number) => `$${number}`);
}

/** By SQLSTATE. Classes 21 to 23 are about values; so are a trigger's RAISE and a value too large for its index. */
function codeOf(state: string): ErrorCode {
  if (/^(2[123]|44|P0001|54000)/.test(state)) return "invalid_value";
  return /^(40|53|55P03|58)/.test(state) ? "unavailable" : "invalid_query";
}
