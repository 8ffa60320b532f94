import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { messageOf, SamovarError } from "../../engine/errors.ts";

/** A file's `user_version` counts the migrations that it has had. */
const MIGRATIONS = [
  `CREATE TABLE users (name TEXT PRIMARY KEY, verifier TEXT NOT NULL, roles TEXT NOT NULL) STRICT;
   CREATE TABLE sessions (
     token_hash TEXT PRIMARY KEY,
     user TEXT NOT NULL REFERENCES users ON DELETE CASCADE,
     expires_at INTEGER NOT NULL
   ) STRICT;
   CREATE INDEX sessions_by_user ON sessions (user);`,
];

export function openAccountsDatabase(dataDirectory: string): DatabaseSync {
  const file = join(dataDirectory, "accounts.db");
  let database: DatabaseSync | undefined;
  try {
    Deno.mkdirSync(dataDirectory, { recursive: true, mode: 0o700 });
    // SQLite would create the file readable by all. Its journal takes the file's mode.
    Deno.openSync(file, { create: true, write: true, mode: 0o600 }).close();
    database = new DatabaseSync(file);
    database.exec("PRAGMA busy_timeout = 5000; PRAGMA foreign_keys = ON");
    migrate(database);
    return database;
  } catch (cause) {
    database?.close();
    throw new SamovarError("unavailable", `Cannot open the accounts in ${file}: ${messageOf(cause)}`, { cause });
  }
}

function migrate(database: DatabaseSync): void {
  inTransaction(database, () => {
    const version = Number(database.prepare("PRAGMA user_version").get()!.user_version);
    if (version > MIGRATIONS.length) throw new Error(`a newer Samovar wrote them, in format ${version}`);
    for (const migration of MIGRATIONS.slice(version)) database.exec(migration);
    database.exec(`PRAGMA user_version = ${MIGRATIONS.length}`);
  });
}

export function inTransaction(database: DatabaseSync, work: () => void): void {
  database.exec("BEGIN IMMEDIATE");
  try {
    work();
    database.exec("COMMIT");
  } catch (error) {
    if (database.isTransaction) database.exec("ROLLBACK");
    throw error;
  }
}
