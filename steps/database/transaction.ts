import { isDataError } from "../../engine/errors.ts";
import type { StepIo } from "../../engine/step.ts";
import type { Client, Lease } from "./client.ts";
import type { Session } from "./database.ts";
import type { Pool } from "./pool.ts";

const transactions = new WeakMap<object, Map<Pool, Transaction>>();

/**
 * Does a step's work in the one transaction that all of a run's writers to a database share; separate ones would wait
 * for each other's locks. The last writer to finish commits. Call it before the step's first `await`.
 */
export async function inTransaction(
  client: Client,
  io: StepIo,
  work: (transaction: Transaction) => Promise<void>,
): Promise<void> {
  const open = transactions.get(io.evaluation) ?? new Map<Pool, Transaction>();
  const transaction = open.get(client.pool) ?? new Transaction(client);
  transactions.set(io.evaluation, open.set(client.pool, transaction));
  await transaction.join(io, work);
}

export class Transaction {
  /** False once a statement may have changed the session's settings. */
  reusable = true;
  readonly #client: Client;
  #lease?: Lease;
  #turn: Promise<unknown> = Promise.resolve();
  #writers = 0;
  #failed = false;

  constructor(client: Client) {
    this.#client = client;
  }

  async join(io: StepIo, work: (transaction: Transaction) => Promise<void>): Promise<void> {
    let isLast = false;
    this.#writers++;
    try {
      await work(this);
      io.signal.throwIfAborted();
    } catch (error) {
      this.#failed = true;
      throw error;
    } finally {
      isLast = --this.#writers === 0;
      // Closing the session rolls back.
      if (isLast && this.#failed) this.#lease?.[Symbol.dispose]();
    }
    if (!isLast || this.#failed || !this.#lease) return;
    using lease = this.#lease;
    await lease.wait(lease.session.execute(["COMMIT"]));
    if (this.reusable) lease.keep();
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
