import * as z from "zod";
import { isDataError } from "../../engine/errors.ts";
import type { PendingChange, StepIo } from "../../engine/step.ts";
import type { Client, Lease } from "./client.ts";
import type { Session } from "./database.ts";
import type { Pool } from "./pool.ts";

export const commitOption = z.enum(["run", "batch"]).default("run").describe(
  "`batch` commits the run's transaction before rows go on, so that later steps can read them. A failure then undoes less.",
);

const transactions = new WeakMap<object, Map<Pool, Transaction>>();

/** The one transaction that all of a run's writers to a database share; separate ones would wait for each other's locks. */
export function transactionOf(client: Client, io: StepIo): Transaction {
  const open = transactions.get(io.evaluation) ?? new Map<Pool, Transaction>();
  transactions.set(io.evaluation, open);
  if (!open.has(client.pool)) {
    const transaction = new Transaction(client);
    open.set(client.pool, transaction);
    io.atEnd(transaction);
  }
  return open.get(client.pool)!;
}

export class Transaction implements PendingChange {
  /** False once a statement may have changed the session's settings. */
  reusable = true;
  readonly #client: Client;
  #lease?: Lease;
  #turn: Promise<unknown> = Promise.resolve();

  constructor(client: Client) {
    this.#client = client;
  }

  async commit(): Promise<void> {
    await this.#lease?.wait(this.#lease.session.execute(["COMMIT"]));
    if (this.reusable) this.#lease?.keep();
  }

  /** The next use begins another. */
  commitSoFar(io: StepIo): Promise<void> {
    return this.use(io, async () => {
      await this.commit();
      this.release();
      this.#lease = undefined;
    });
  }

  /** Closing the session rolls back. */
  release(): void {
    this.#lease?.[Symbol.dispose]();
  }

  /** Gives the session to one step at a time. The transaction begins at its first use. */
  use<T>(io: StepIo, work: (session: Session) => Promise<T>): Promise<T> {
    const result = this.#turn.then(async () => {
      io.signal.throwIfAborted();
      this.#lease ??= (await this.#client.lease(io, (session) => session.execute([this.#client.dialect.begin])))[0];
      return await this.#lease.wait(work(this.#lease.session), io.signal);
    });
    // After a failure the session's state is unknown, so every later use fails as well.
    this.#turn = result;
    return result;
  }
}

/** Writes the rows. If the database refuses some for their values, it finds them by halving, and gives their reasons. */
export async function writeSifted<Row>(
  session: Session,
  rows: readonly Row[],
  write: (rows: readonly Row[]) => Promise<void>,
  refused: Map<Row, string> = new Map(),
): Promise<Map<Row, string>> {
  await session.execute(["SAVEPOINT samovar"]);
  const fault = await write(rows).catch((error) => isDataError(error) ? error : Promise.reject(error));
  if (fault) await session.execute(["ROLLBACK TO SAVEPOINT samovar"]);
  await session.execute(["RELEASE SAVEPOINT samovar"]);
  if (!fault) return refused;
  if (rows.length === 1) return refused.set(rows[0], fault.message);
  await writeSifted(session, rows.slice(0, rows.length >> 1), write, refused);
  return writeSifted(session, rows.slice(rows.length >> 1), write, refused);
}
