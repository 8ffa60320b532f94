import { writeFileSync } from "node:fs";
import { DatabaseSync, type SQLInputValue } from "node:sqlite";
import { setTimeout as delay } from "node:timers/promises";
import {
  CompiledQuery,
  type DatabaseConnection,
  Kysely,
  SqliteAdapter,
  type SqliteDatabase,
  SqliteDialect,
  SqliteDriver,
} from "kysely";
import { messageOf } from "../engine/errors.ts";
import type { MartDatabase, Tables } from "./tables.ts";

/** SQLite's own wait for a lock blocks the event loop, so it is short; {@link whileBusy} does the real waiting. */
const BLOCKING_WAIT_MS = 5;
const PATIENCE_MS = 10_000;

/** Takes the write lock first, so that what a transaction reads is still true when it writes. */
class ImmediateDriver extends SqliteDriver {
  override async beginTransaction(connection: DatabaseConnection): Promise<void> {
    await connection.executeQuery(CompiledQuery.raw("begin immediate"));
  }
}

/** SQLite does roll back DDL. Saying so makes each upgrade atomic, and lets the write lock order racing processes. */
class TransactionalAdapter extends SqliteAdapter {
  override get supportsTransactionalDdl(): boolean {
    return true;
  }
}

export function openSqlite(file: string): MartDatabase {
  const database = connect(file);
  const config = { database };
  const standard = new SqliteDialect(config);
  return new Kysely<Tables>({
    dialect: {
      createDriver: () => new ImmediateDriver(config),
      createAdapter: () => new TransactionalAdapter(),
      createQueryCompiler: () => standard.createQueryCompiler(),
      createIntrospector: (db) => standard.createIntrospector(db),
    },
  });
}

function connect(file: string): SqliteDatabase {
  createPrivately(file);
  const raw = new DatabaseSync(file);
  try {
    raw.exec(`pragma busy_timeout = ${BLOCKING_WAIT_MS}; pragma journal_mode = wal; pragma synchronous = normal`);
  } catch (error) {
    raw.close();
    throw error;
  }
  return {
    close: () => raw.close(),
    get inTransaction(): boolean {
      return raw.isTransaction;
    },
    prepare(text) {
      const statement = raw.prepare(text);
      return {
        reader: statement.columns().length > 0,
        all: (values) => statement.all(...values as SQLInputValue[]),
        run: (values) => statement.run(...values as SQLInputValue[]),
        iterate: (values) => statement.iterate(...values as SQLInputValue[]),
      };
    },
  };
}

/** SQLite would make the file readable by all. Its side files take this one's mode. */
function createPrivately(file: string): void {
  try {
    writeFileSync(file, "", { flag: "wx", mode: 0o600 });
  } catch (error) {
    if ((error as { code?: string }).code !== "EEXIST") throw error;
  }
}

/** Repeats the work while another process has the file locked, for up to ten seconds. */
export async function whileBusy<T>(work: () => Promise<T>): Promise<T> {
  const deadline = performance.now() + PATIENCE_MS;
  while (true) {
    try {
      return await work();
    } catch (error) {
      // By its text, because Deno's `exec` leaves out the result code.
      const busy = messageOf(error).includes("database is locked");
      if (!busy || performance.now() > deadline) throw error;
      await delay(25 + Math.random() * 75);
    }
  }
}
