import { join } from "node:path";
import { DatabaseSync, type SQLInputValue, type StatementSync } from "node:sqlite";
import { messageOf, SamovarError } from "../../engine/errors.ts";

export const ACCOUNTS_FILE = "accounts.db";

/** A file's `user_version` counts the migrations that it has had. */
const MIGRATIONS = [
  `CREATE TABLE users (name TEXT PRIMARY KEY, verifier TEXT NOT NULL, roles TEXT NOT NULL) STRICT;
   CREATE TABLE sessions (
     token_hash TEXT PRIMARY KEY,
     user TEXT NOT NULL REFERENCES users ON DELETE CASCADE,
     expires_at INTEGER NOT NULL
   ) STRICT;
   CREATE INDEX sessions_by_user ON sessions (user);`,
  `CREATE TABLE tokens (
     id TEXT PRIMARY KEY,
     token_hash TEXT NOT NULL UNIQUE,
     user TEXT NOT NULL REFERENCES users ON DELETE CASCADE,
     name TEXT NOT NULL,
     scope TEXT,
     created_at INTEGER NOT NULL,
     expires_at INTEGER,
     UNIQUE (user, name)
   ) STRICT;
   CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT;
   INSERT INTO facts VALUES ('decoy key', hex(randomblob(32)));
   INSERT INTO facts SELECT 'served', '' FROM users LIMIT 1;`,
  `CREATE TABLE dashboards (
     user TEXT NOT NULL REFERENCES users ON DELETE CASCADE,
     name TEXT NOT NULL,
     json TEXT NOT NULL,
     PRIMARY KEY (user, name)
   ) STRICT;`,
];

export class AccountsDatabase {
  readonly #database: DatabaseSync;
  readonly #statements = new Map<string, StatementSync>();

  constructor(dataDirectory: string, private readonly onChange: () => void) {
    const file = join(dataDirectory, ACCOUNTS_FILE);
    let database: DatabaseSync | undefined;
    try {
      Deno.mkdirSync(dataDirectory, { recursive: true, mode: 0o700 });
      // SQLite would create the file readable by all. Its journal takes the file's mode.
      Deno.openSync(file, { create: true, write: true, mode: 0o600 }).close();
      database = this.#database = new DatabaseSync(file);
      database.exec("PRAGMA busy_timeout = 5000; PRAGMA foreign_keys = ON");
      this.#inTransaction(() => this.#migrate());
    } catch (cause) {
      database?.close();
      throw new SamovarError("unavailable", `Cannot open the accounts in ${file}: ${messageOf(cause)}`, { cause });
    }
  }

  get<Row>(sql: string, ...values: SQLInputValue[]): Row | undefined {
    return this.#prepared(sql).get(...values) as Row | undefined;
  }

  all<Row>(sql: string, ...values: SQLInputValue[]): Row[] {
    return this.#prepared(sql).all(...values) as Row[];
  }

  /** Gives the number of rows that it changed. */
  run(sql: string, ...values: SQLInputValue[]): number {
    return Number(this.#prepared(sql).run(...values).changes);
  }

  /** Every write goes through here: it is all or nothing, and open connections are reviewed after it. */
  change<T>(work: () => T): T {
    if (this.#database.isTransaction) return work();
    const result = this.#inTransaction(work);
    this.onChange();
    return result;
  }

  /** Differs after another process has written. */
  version(): number {
    return this.get<{ data_version: number }>("PRAGMA data_version")!.data_version;
  }

  close(): void {
    this.#database.close();
  }

  #prepared(sql: string): StatementSync {
    return this.#statements.getOrInsertComputed(sql, () => this.#database.prepare(sql));
  }

  #migrate(): void {
    const version = this.get<{ user_version: number }>("PRAGMA user_version")!.user_version;
    if (version > MIGRATIONS.length) throw new Error(`a newer Samovar wrote them, in format ${version}`);
    if (version === MIGRATIONS.length) return;
    for (const migration of MIGRATIONS.slice(version)) this.#database.exec(migration);
    this.#database.exec(`PRAGMA user_version = ${MIGRATIONS.length}`);
  }

  #inTransaction<T>(work: () => T): T {
    this.#database.exec("BEGIN IMMEDIATE");
    try {
      const result = work();
      this.#database.exec("COMMIT");
      return result;
    } catch (error) {
      if (this.#database.isTransaction) this.#database.exec("ROLLBACK");
      throw error;
    }
  }
}
