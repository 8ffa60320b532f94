import { isDataError, messageOf } from "../engine/errors.ts";
import type { Log } from "../engine/log.ts";
import { type Fact, idOf } from "./facts.ts";

/** Bounds how long one transaction holds the mart's lock. */
export const FACTS_PER_WRITE = 500;

/** Holds facts until they are written, so that nothing waits for the mart or fails with it. */
export class Backlog {
  /** Oldest first, so a run comes before its snapshots and entries. A newer fact takes its older self's place. */
  readonly #waiting = new Map<string, Fact>();
  #dropped = 0;

  constructor(private readonly log: Log, private readonly capacity: number = 50_000) {}

  get size(): number {
    return this.#waiting.size;
  }

  get facts(): Fact[] {
    return [...this.#waiting.values()];
  }

  add(fact: Fact, owed: boolean): boolean {
    if (this.size < this.capacity || owed) return this.#waiting.set(idOf(fact), fact), true;
    if (this.#dropped++ === 0) this.log("warn", `The mart is ${this.size} records behind, and is taking no new ones`);
    return false;
  }

  /** Writes the facts that wait now. If it throws, those that were not written go on waiting. */
  async drain(write: (facts: readonly Fact[]) => Promise<void>): Promise<void> {
    const due = this.facts;
    for (let start = 0; start < due.length; start += FACTS_PER_WRITE) {
      const facts = due.slice(start, start + FACTS_PER_WRITE);
      await this.#writeAcceptable(facts, write);
      for (const fact of facts) if (this.#waiting.get(idOf(fact)) === fact) this.#waiting.delete(idOf(fact));
    }
    this.reportDropped();
  }

  reportDropped(): void {
    if (this.#dropped > 0) this.log("warn", `Records that the mart did not take: ${this.#dropped}`);
    this.#dropped = 0;
  }

  /** A fact whose values the database refuses must not hold up the others for ever. */
  async #writeAcceptable(facts: readonly Fact[], write: (facts: readonly Fact[]) => Promise<void>): Promise<void> {
    try {
      await write(facts);
    } catch (error) {
      if (!isDataError(error)) throw error;
      if (facts.length === 1) return this.log("warn", `The mart refused a record: ${messageOf(error)}`);
      await this.#writeAcceptable(facts.slice(0, facts.length >> 1), write);
      await this.#writeAcceptable(facts.slice(facts.length >> 1), write);
    }
  }
}
