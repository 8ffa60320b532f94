import { SamovarError } from "../../engine/errors.ts";
import type { Session } from "./database.ts";

/** How many sessions may be in use before another run has to wait. */
const SIZE = 8;
/** Runs can wait for each other, as the sides of a join do. So a pool that stands still lets more in, up to this. */
const STALLED_SIZE = 40;
const STALL_MS = 250, WAIT_MS = 60_000, IDLE_MS = 30_000;

/** How many sessions each run holds, in all pools. */
const held = new WeakMap<object, number>();

interface Waiter {
  readonly owner: object;
  admit(): void;
}

/** Sessions of one database. A run that holds any session never waits for another, so runs cannot deadlock here. */
export class Pool {
  readonly #idle: { session: Session; timer: ReturnType<typeof setTimeout> }[] = [];
  readonly #waiting = new Set<Waiter>();
  #inUse = 0;
  #stall?: ReturnType<typeof setTimeout>;

  constructor(readonly connect: () => Promise<Session>) {}

  /** `owner` stands for the run. Every session must be given back. */
  async take(owner: object, signal?: AbortSignal): Promise<{ session: Session; reused: boolean }> {
    signal?.throwIfAborted();
    await this.#admission(owner, signal);
    for (let idle; (idle = this.#idle.pop());) {
      clearTimeout(idle.timer);
      if (idle.session.broken) idle.session.close();
      else return idle.session.setBusy(true), { session: idle.session, reused: true };
    }
    try {
      return { session: await this.connect(), reused: false };
    } catch (error) {
      this.#leave(owner);
      throw error;
    }
  }

  giveBack(owner: object, session: Session, reusable: boolean): void {
    if (reusable && !session.broken && this.#idle.length < SIZE) {
      const timer = setTimeout(() => {
        this.#idle.splice(this.#idle.findIndex((idle) => idle.session === session), 1);
        session.close();
      }, IDLE_MS);
      Deno.unrefTimer(timer);
      session.setBusy(false);
      this.#idle.push({ session, timer });
    } else session.close();
    this.#leave(owner);
  }

  #admission(owner: object, signal?: AbortSignal): Promise<void> {
    return new Promise((resolve, reject) => {
      const end = (): void => {
        this.#waiting.delete(waiter);
        clearTimeout(timer);
        signal?.removeEventListener("abort", abort);
      };
      const refuse = (error: unknown): void => (end(), this.#admitWaiting(), reject(error));
      const abort = (): void => refuse(signal!.reason);
      const timer = setTimeout(() => refuse(new SamovarError("unavailable", "it stayed busy for a minute")), WAIT_MS);
      const waiter: Waiter = {
        owner,
        admit: () => {
          end();
          this.#inUse++;
          held.set(owner, (held.get(owner) ?? 0) + 1);
          resolve();
        },
      };
      signal?.addEventListener("abort", abort);
      this.#waiting.add(waiter);
      this.#admitWaiting();
    });
  }

  #leave(owner: object): void {
    this.#inUse--;
    held.set(owner, held.get(owner)! - 1);
    this.#admitWaiting();
  }

  #admitWaiting(size: number = SIZE): void {
    for (const waiter of this.#waiting) if (this.#inUse < size || held.get(waiter.owner)) waiter.admit();
    clearTimeout(this.#stall);
    if (this.#waiting.size === 0) return;
    this.#stall = setTimeout(() => this.#admitWaiting(Math.min(this.#inUse + 1, STALLED_SIZE)), STALL_MS);
  }
}
