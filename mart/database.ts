import { writeFile } from "node:fs/promises";
import { setTimeout as delay } from "node:timers/promises";
import {
  type DatabaseConnection,
  DummyDriver,
  Kysely,
  PostgresDialect,
  type PostgresDialectConfig,
  PostgresQueryCompiler,
  type QueryResult,
} from "kysely";
import { SamovarError } from "../engine/errors.ts";
import { isUnavailable, unavailable, untilAborted } from "../steps/database/client.ts";
import { bound, type Cell, type Session, type Sql } from "../steps/database/database.ts";
import type { Location } from "./location.ts";
import { migrate } from "./migrations.ts";
import type { MartDatabase, Tables } from "./tables.ts";

/** A transaction that takes longer has met a server that hangs. */
const PATIENCE_MS = 120_000;
const WAL_TRIES = 100;
const PLACEHOLDER = "\0";

/** The mart's statements are the same in both databases. The session spells the placeholders. */
class Compiler extends PostgresQueryCompiler {
  protected override getCurrentParameterPlaceholder(): string {
    return PLACEHOLDER;
  }
  protected override getAutoIncrement(): string {
    return "autoincrement";
  }
}

/** The mart's one writing connection. SQLite works on a thread of its own, so nothing here holds the event loop. */
export class Database {
  readonly #location: Location;
  #open?: { readonly session: Session; readonly db: MartDatabase };
  #last: Promise<unknown> = Promise.resolve();
  #closed = false;

  constructor(location: Location) {
    this.#location = location;
  }

  /**
   * Does the work atomically, while no other process writes to the mart, which is first created or upgraded.
   * The work must be safe to repeat, because a commit's answer can be lost.
   */
  transaction<T>(work: (db: MartDatabase) => Promise<T>): Promise<T> {
    const result = this.#last.then(async () => {
      const reused = this.#open !== undefined;
      // An idle connection may have died unnoticed.
      return await this.#attempt(work).catch((error) =>
        reused && isUnavailable(error) ? this.#attempt(work) : Promise.reject(error)
      );
    });
    this.#last = result.catch(() => {});
    return result;
  }

  close(): void {
    this.#closed = true;
    this.#disconnect();
  }

  #disconnect(): void {
    this.#open?.session.close();
    this.#open = undefined;
  }

  async #attempt<T>(work: (db: MartDatabase) => Promise<T>): Promise<T> {
    const { client } = this.#location, hung = new AbortController();
    const timer = setTimeout(() => hung.abort(new SamovarError("unavailable", "it does not answer")), PATIENCE_MS);
    Deno.unrefTimer(timer);
    try {
      if (!this.#open) await untilAborted(this.#connect(), hung.signal);
      return await untilAborted(this.#locked(work), hung.signal);
    } catch (error) {
      this.#disconnect();
      throw isUnavailable(error) ? unavailable(client.name, client.address, error) : error;
    } finally {
      clearTimeout(timer);
    }
  }

  async #connect(): Promise<void> {
    const { client: { dialect, address }, schema } = this.#location;
    // SQLite would make the file readable by all. Its side files take this one's mode.
    if (schema === undefined) await createPrivately(address);
    const session = await dialect.connect(address, "UTC");
    this.#open = { session, db: kyselyOver(session) };
    if (this.#closed) throw new SamovarError("cancelled", "The mart is closed");
    if (schema === undefined) await useWriteAheadLog(session);
    else {
      await session.execute([`SET search_path = ${dialect.quote(schema)}`]);
      // A server that froze while it held the lock must not keep the others out.
      await session.execute(["SET idle_in_transaction_session_timeout = '60s'"]);
    }
    await this.#locked((db) => migrate(db, this.#location));
  }

  async #locked<T>(work: (db: MartDatabase) => Promise<T>): Promise<T> {
    const { session, db } = this.#open!, { client, schema } = this.#location;
    if (schema === undefined) await session.execute([client.dialect.begin]);
    else {
      // Whatever the server's default, statements must see what was committed while they waited for the lock.
      await session.execute(["BEGIN ISOLATION LEVEL READ COMMITTED"]);
      await session.execute(["SELECT pg_advisory_xact_lock(hashtext(", ...bound(`samovar mart ${schema}`), "))"]);
    }
    const result = await work(db);
    await session.execute(["COMMIT"]);
    return result;
  }
}

function kyselyOver(session: Session): MartDatabase {
  const connection: DatabaseConnection = {
    async executeQuery<Row>({ sql, parameters }: { sql: string; parameters: readonly unknown[] }) {
      const statement: Sql = sql.split(PLACEHOLDER)
        .flatMap((text, i): Sql => i === 0 ? [text] : [{ cell: parameters[i - 1] as Cell }, text]);
      if (sql.startsWith("select")) return await select<Row>(session, statement);
      await session.execute(statement);
      return { rows: [] };
    },
    streamQuery(): never {
      throw new Error("The mart's writer streams nothing");
    },
  };
  const driver = Object.assign(new DummyDriver(), { acquireConnection: () => Promise.resolve(connection) });
  const dialect = Object.assign(new PostgresDialect({} as PostgresDialectConfig), {
    createDriver: () => driver,
    createQueryCompiler: () => new Compiler(),
  });
  return new Kysely<Tables>({ dialect });
}

async function select<Row>(session: Session, query: Sql): Promise<QueryResult<Row>> {
  const pieces = await Array.fromAsync(session.read(query));
  const rows = pieces.flatMap(({ columns, rows }) =>
    rows.map((row) =>
      Object.fromEntries(columns.map(({ name, type }, i) => {
        const isInteger = typeof row[i] === "bigint" || (type === "integer" && row[i] !== null);
        return [name, isInteger ? Number(row[i]) : row[i]];
      }))
    )
  );
  return { rows: rows as Row[] };
}

async function createPrivately(file: string): Promise<void> {
  await writeFile(file, "", { flag: "wx", mode: 0o600 }).catch((error) => {
    if (error.code !== "EEXIST") throw error;
  });
}

/** SQLite does not wait for the lock that this change needs, so processes that race to make it must try again. */
async function useWriteAheadLog(session: Session): Promise<void> {
  for (let tries = 1;; tries++) {
    try {
      await session.execute(["PRAGMA journal_mode = WAL"]);
      return await session.execute(["PRAGMA synchronous = NORMAL"]);
    } catch (error) {
      if (tries === WAL_TRIES || !String(error).includes("database is locked")) throw error;
      await delay(25 + Math.random() * 50);
    }
  }
}
