import { messageOf, quoted, SamovarError } from "../../engine/errors.ts";
import { withFreeNames } from "../../engine/types.ts";
import {
  type Cell,
  type DatabaseColumn,
  type Dialect,
  FETCH_ROWS,
  type Rows,
  type Session,
  type Sql,
} from "./database.ts";
import { Pool } from "./pool.ts";

/** Whoever uses a database: a step's `io`, whose `evaluation` is one object for the whole run. */
export interface User {
  readonly evaluation: object;
  readonly signal?: AbortSignal;
}

/** A session in use. Disposing of it closes the session, unless `keep` was called. */
export interface Lease extends Disposable {
  readonly session: Session;
  /** Waits for the session's work, but no longer than the signal allows. */
  wait<T>(work: Promise<T>, signal?: AbortSignal): Promise<T>;
  keep(): void;
}

const pools = new Map<string, Pool>();

/** A named connection to a SQL database. */
export class Client {
  readonly pool: Pool;

  constructor(readonly name: string, readonly dialect: Dialect, readonly address: string, readonly timeZone: string) {
    const key = `${timeZone} ${address}`;
    if (!pools.has(key)) pools.set(key, new Pool(() => dialect.connect(address, timeZone)));
    this.pool = pools.get(key)!;
  }

  /** Takes a session and does `first` on it, which must be safe to repeat: an idle session may have died unnoticed. */
  async lease<T>(user: User, first: (session: Session) => Promise<T>): Promise<[Lease, T]> {
    const { evaluation: owner, signal } = user;
    while (true) {
      const { session, reused } = await this.#wait(this.pool.take(owner, signal));
      let reusable = false;
      const lease: Lease = {
        session,
        wait: (work, signal) => this.#wait(work, signal),
        keep: () => void (reusable = true),
        [Symbol.dispose]: () => this.pool.giveBack(owner, session, reusable),
      };
      try {
        return [lease, await this.#wait(first(session), signal)];
      } catch (error) {
        const wasDead = reused && session.broken;
        lease[Symbol.dispose]();
        if (!wasDead) throw error;
      }
    }
  }

  async describe(query: Sql, user: User = { evaluation: {} }): Promise<DatabaseColumn[]> {
    const [taken, columns] = await this.lease(user, (session) => session.describe(query));
    using lease = taken;
    lease.keep();
    return [...withFreeNames(columns)];
  }

  /** A `limit` of 0 is none. */
  async *read(query: Sql, user: User, limit = 0): AsyncGenerator<Rows> {
    let cursor!: AsyncIterator<Rows>;
    const [taken, first] = await this.lease(user, (session) => {
      cursor = session.read(query)[Symbol.asyncIterator]();
      return cursor.next();
    });
    using lease = taken;
    let left = limit || Infinity;
    for (let next = first; !next.done; next = await lease.wait(cursor.next(), user.signal)) {
      const { columns, rows } = next.value;
      yield { columns: withFreeNames(columns), rows: rows.length > left ? rows.slice(0, left) : rows };
      left -= rows.length;
      // A short piece is most likely the last, and reading on to the end keeps the session.
      if (left <= 0 && (rows.length === FETCH_ROWS || !(await lease.wait(cursor.next(), user.signal)).done)) return;
      if (left <= 0) break;
    }
    lease.keep();
  }

  async readAll(query: Sql, user: User = { evaluation: {} }): Promise<Rows> {
    const pieces = await Array.fromAsync(this.read(query, user));
    return { columns: pieces[0].columns, rows: pieces.flatMap(({ rows }): readonly (readonly Cell[])[] => rows) };
  }

  /** Outside any transaction. The session is kept only if it is `reusable` after these statements. */
  async executeAlone(statements: readonly Sql[], user: User, reusable: boolean): Promise<void> {
    using lease = (await this.lease(user, (session) => session.execute(["SELECT 1"])))[0];
    for (const statement of statements) await lease.wait(lease.session.execute(statement), user.signal);
    if (reusable) lease.keep();
  }

  async #wait<T>(work: Promise<T>, signal?: AbortSignal): Promise<T> {
    try {
      return await untilAborted(work, signal);
    } catch (error) {
      if (!isUnavailable(error) || signal?.aborted) throw error;
      throw unavailable(this.name, this.address, error);
    }
  }
}

export function isUnavailable(error: unknown): boolean {
  return error instanceof SamovarError && error.code === "unavailable";
}

/** Has no cause, since a driver's error may hold the URL. */
export function unavailable(name: string, address: string, error: unknown): SamovarError {
  const password = /:\/\/[^:@/]*:(.+)@/.exec(address)?.[1];
  const reason = password ? messageOf(error).replaceAll(password, "…") : messageOf(error);
  return new SamovarError("unavailable", `The connection ${quoted(name)} is unavailable: ${reason}`);
}

export function untilAborted<T>(work: Promise<T>, signal?: AbortSignal): Promise<T> {
  if (!signal) return work;
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason);
    if (signal.aborted) abort();
    signal.addEventListener("abort", abort);
    work.then(resolve, reject).finally(() => signal.removeEventListener("abort", abort));
  });
}
