import { Worker } from "node:worker_threads";
import { type ErrorCode, messageOf, SamovarError } from "../../engine/errors.ts";
import type { Type } from "../../engine/types.ts";
import { cellsOf, type DatabaseColumn, FETCH_ROWS, type Rows, type Session, type Sql, textOf } from "./database.ts";
import type { Actions, SqliteColumn } from "./sqlite_worker.ts";

interface Reply {
  readonly result?: unknown;
  readonly failure?: { readonly message: string; readonly errcode?: number };
}

/** The first that matches a declared type wins. */
const DECLARED_TYPES: readonly [RegExp, Type][] = [
  [/^BOOL/i, "boolean"],
  [/^(DATETIME|TIMESTAMP)/i, "timestamp"],
  [/^DATE\b/i, "date"],
  [/^(DEC|NUMERIC|NUMBER|MONEY)/i, "decimal"],
  [/INT(EGER|\d+)?\b(?<!POINT)/i, "integer"],
  [/BLOB|BINARY/i, "binary"],
  [/REAL|FLOA|DOUB/i, "number"],
  [/^(?!(ANY|NUM)$)./i, "string"],
];

/** SQLITE_TOOBIG, SQLITE_CONSTRAINT and SQLITE_MISMATCH. */
const REFUSED_VALUES = [18, 19, 20];
const UNAVAILABLE = /^(unable to (open|read)|database (table )?is locked|disk I\/O|database or disk is full)/i;
/** Deno turns attaching off unless it has every permission, and VACUUM attaches a file of its own. */
const NO_ATTACHING = "too many attached databases - max 0";
const NEEDS_ALL_PERMISSIONS = "SQLite's VACUUM and ATTACH need all of Deno's permissions; " +
  "set SAMOVAR_PERMISSIONS=--allow-all, or in a checkout use `deno run -A main.ts`";

export class SqliteSession implements Session {
  broken = false;
  readonly #worker: Worker;
  readonly #pending: ((reply: Reply) => void)[] = [];

  constructor(file: string) {
    const workerData = { file, fetchRows: FETCH_ROWS };
    this.#worker = new Worker(new URL("./sqlite_worker.ts", import.meta.url), { workerData });
    this.#worker.on("message", (reply: Reply) => this.#pending.shift()?.(reply));
    this.#worker.on("error", (error) => {
      this.broken = true;
      for (const settle of this.#pending.splice(0)) settle({ failure: { message: messageOf(error) } });
    });
  }

  async describe(query: Sql): Promise<DatabaseColumn[]> {
    return (await this.#call("describe", textOf(query))).map(columnOf);
  }

  async *read(query: Sql): AsyncGenerator<Rows> {
    const columns = (await this.#call("open", textOf(query), cellsOf(query))).map(columnOf);
    while (true) {
      const { rows, done } = await this.#call("fetch");
      yield { columns, rows };
      if (done) return;
    }
  }

  execute(statement: Sql): Promise<void> {
    return this.#call("execute", textOf(statement), cellsOf(statement));
  }

  setBusy(busy: boolean): void {
    if (busy) return this.#worker.ref();
    this.#call("release").catch(() => this.broken = true);
    this.#worker.unref();
  }

  /** node:sqlite cannot interrupt a statement, so one that is running ends at its next rows. */
  close(): void {
    const end = (): void => void this.#worker.terminate();
    if (this.broken) return end();
    this.#call("release").then(end, end);
    // Work that was given up on may still send statements, which would now run outside its transaction.
    this.broken = true;
    this.#worker.unref();
  }

  async #call<Action extends keyof Actions>(
    action: Action,
    ...operands: Parameters<Actions[Action]>
  ): Promise<ReturnType<Actions[Action]>> {
    if (this.broken) throw new SamovarError("unavailable", "the session has ended");
    this.#worker.postMessage({ action, operands });
    const { result, failure } = await new Promise<Reply>((resolve) => this.#pending.push(resolve));
    if (failure?.message === NO_ATTACHING) throw new SamovarError("not_supported", NEEDS_ALL_PERMISSIONS);
    if (failure) throw new SamovarError(codeOf(failure), failure.message);
    return result as ReturnType<Actions[Action]>;
  }
}

function codeOf({ message, errcode = 0 }: NonNullable<Reply["failure"]>): ErrorCode {
  if (REFUSED_VALUES.includes(errcode & 0xff)) return "invalid_value";
  return UNAVAILABLE.test(message) ? "unavailable" : "invalid_query";
}

function columnOf({ name, declared, computed, utf8 }: SqliteColumn): DatabaseColumn {
  const type = DECLARED_TYPES.find(([pattern]) => pattern.test(declared ?? ""))?.[1];
  const affinity = /^(?!.*INT).*(CHAR|CLOB|TEXT)/i.test(declared ?? "") ? "text" : "other";
  return { name, type, computed, kind: utf8 ? affinity : `${affinity} in UTF-16` };
}
