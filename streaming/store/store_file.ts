import { existsSync, rmSync, statfsSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { DatabaseSync, type StatementSync } from "node:sqlite";
import type { StoredRecord, Write } from "./store.ts";

/** Version 2 differs only in the records that it may hold. */
const VERSION = 2;
const PAGE_BYTES = 16_384;
/** Below this much free space intake pauses, which leaves room to finish what is spooled and to delete. */
const MIN_FREE_BYTES = 32 * 2 ** 20;
/** Given up when something else fills the disk, since even deleting needs space for its journal. */
const BALLAST_BYTES = 4 * 2 ** 20;
const UPKEEP_MS = 1000;
/** Pages move through the journal, so each step is small enough for the ballast to make room for it. */
const VACUUM_STEP_PAGES = 64;
const MAX_VACUUM_PAGES = 2048;

const SCHEMA = `
  PRAGMA page_size = ${PAGE_BYTES};
  PRAGMA auto_vacuum = INCREMENTAL;
  BEGIN;
  CREATE TABLE records (shelf TEXT NOT NULL, number INTEGER NOT NULL, data BLOB NOT NULL, UNIQUE (shelf, number));
  CREATE TABLE facts (scope TEXT NOT NULL, key TEXT NOT NULL, value NOT NULL, UNIQUE (scope, key));
  PRAGMA user_version = ${VERSION};
  COMMIT`;

/** The store's SQLite file. Every call blocks, so it is used from a thread of its own. */
export class StoreFile {
  readonly #file: string;
  readonly #database: DatabaseSync;
  readonly #statements = new Map<string, StatementSync>();
  #shortage?: string;
  #tendedAt = -Infinity;

  constructor(file: string, readOnly: boolean) {
    if (!readOnly) writeFileSync(file, "", { flag: "a", mode: 0o600 });
    this.#file = file;
    this.#database = new DatabaseSync(file, { readOnly, timeout: 5000 });
    const version = this.#pragma("user_version");
    if (version > VERSION) throw new Error("a newer version of Samovar wrote it; upgrade, or use another data folder");
    // One snapshot for all that a reader reads, while a server goes on writing.
    if (readOnly) this.#database.exec("BEGIN");
    else {
      if (version === 0) this.#database.exec(SCHEMA);
      else if (version < VERSION) this.#database.exec(`PRAGMA user_version = ${VERSION}`);
      this.#database.exec(`PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;
        PRAGMA wal_autocheckpoint = 512; PRAGMA journal_size_limit = ${10 * 2 ** 20}`);
    }
  }

  /** Commits the groups together, or if that fails, each by itself. Gives each one's error, if it has any. */
  write(groups: readonly (readonly Write<Uint8Array>[])[]): { errors: (string | undefined)[]; shortage?: string } {
    const failure = this.#commit(groups.flat());
    if (failure) rmSync(`${this.#file}-reserve`, { force: true });
    const errors = groups.map((writes) => failure && this.#commit(writes));
    if (failure || performance.now() - this.#tendedAt >= UPKEEP_MS) this.#tend();
    return { errors, shortage: this.#shortage };
  }

  read(shelf: string, after: number, maxBytes: number): StoredRecord[] {
    const from = "FROM records WHERE shelf = ? AND number > ? ORDER BY number LIMIT";
    let bytes = 0, count = 0;
    for (const record of this.#prepared(`SELECT length(data) AS bytes ${from} 4096`).all(shelf, after)) {
      if (count > 0 && bytes >= maxBytes) break;
      bytes += Number(record.bytes);
      count++;
    }
    return this.#prepared(`SELECT number, data ${from} ?`).all(shelf, after, count) as unknown as StoredRecord[];
  }

  index(shelf: string): { number: number; bytes: number }[] {
    const sql = "SELECT number, length(data) AS bytes FROM records WHERE shelf = ? ORDER BY number";
    return this.#prepared(sql).all(shelf) as { number: number; bytes: number }[];
  }

  facts(scope: string): Map<string, string | Uint8Array> {
    const facts = this.#prepared("SELECT key, value FROM facts WHERE scope = ?").all(scope);
    return new Map(facts.map(({ key, value }) => [JSON.parse(key as string), value as string | Uint8Array]));
  }

  scopes(prefix: string): string[] {
    const sql = "SELECT DISTINCT scope FROM facts WHERE scope >= ?1 AND scope < ?1 || char(127)";
    return this.#prepared(sql).all(prefix).map(({ scope }) => scope as string);
  }

  close(): void {
    this.#database.close();
  }

  #commit(writes: readonly Write<Uint8Array>[]): string | undefined {
    if (writes.length === 0) return undefined;
    try {
      this.#prepared("BEGIN IMMEDIATE").run();
      for (const write of writes) this.#apply(write);
      this.#prepared("COMMIT").run();
    } catch (error) {
      if (this.#database.isTransaction) this.#database.exec("ROLLBACK");
      return (error as Error).message;
    }
  }

  #apply(write: Write<Uint8Array>): void {
    if ("put" in write) {
      this.#prepared("INSERT OR REPLACE INTO records VALUES (?, ?, ?)").run(write.put, write.number, write.data);
    } else if ("drop" in write) {
      this.#prepared("DELETE FROM records WHERE shelf = ? AND number <= ?").run(write.drop, write.upTo);
    } else if ("forget" in write) {
      // "0" is the character after "/".
      for (const [table, name] of [["records", "shelf"], ["facts", "scope"]]) {
        this.#prepared(`DELETE FROM ${table} WHERE ${name} = ?1 OR (${name} > ?1 || '/' AND ${name} < ?1 || '0')`).run(
          write.forget,
        );
      }
    } else {
      // As JSON, since a key may hold a NUL or half a surrogate pair.
      const key = JSON.stringify(write.key);
      if (write.value === null) this.#prepared("DELETE FROM facts WHERE scope = ? AND key = ?").run(write.set, key);
      else {
        const sql = "INSERT INTO facts VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET value = excluded.value";
        this.#prepared(sql).run(write.set, key, write.value);
      }
    }
  }

  /** Gives freed pages back to the disk, and looks at how much of it is left. */
  #tend(): void {
    this.#tendedAt = performance.now();
    const freeBytes = (): number => {
      const { bavail, bsize } = statfsSync(dirname(this.#file));
      return bavail * bsize;
    };
    const ballast = `${this.#file}-reserve`, short = freeBytes() < MIN_FREE_BYTES;
    try {
      // Some free pages are kept while there is room, because a busy spool would only take them again.
      const spare = this.#pragma("freelist_count") - (short ? 0 : 256 + this.#pragma("page_count") / 8);
      for (let left = Math.min(spare, MAX_VACUUM_PAGES); left >= 1; left -= VACUUM_STEP_PAGES) {
        // It frees a page for each row that is read, so `exec` would free just one.
        this.#prepared(`PRAGMA incremental_vacuum(${VACUUM_STEP_PAGES})`).all();
        if (short || left <= VACUUM_STEP_PAGES) this.#prepared("PRAGMA wal_checkpoint(PASSIVE)").all();
      }
      if (!short && !existsSync(ballast)) {
        writeFileSync(ballast, new Uint8Array(BALLAST_BYTES).fill(1), { mode: 0o600 });
      }
    } catch {
      // Neither is needed now, and both are tried again in a second.
    }
    this.#shortage = freeBytes() < MIN_FREE_BYTES
      ? `The data folder's disk has less than ${MIN_FREE_BYTES / 2 ** 20} MB free`
      : undefined;
  }

  #pragma(name: string): number {
    return Number(this.#prepared(`PRAGMA ${name}`).get()![name]);
  }

  #prepared(sql: string): StatementSync {
    let statement = this.#statements.get(sql);
    if (!statement) this.#statements.set(sql, statement = this.#database.prepare(sql));
    return statement;
  }
}
