import { LRUCache } from "lru-cache";
import { SamovarError } from "../../engine/errors.ts";

/** How many ended results are remembered, of each outcome, for clients that never send `[ stop ID ]`. */
const REMEMBERED = 10_000;

export interface OpenResult {
  readonly id: string;
  /** Aborts at `[ stop ID ]`. */
  readonly signal: AbortSignal;
  /** The first call decides. */
  end(outcome: "sent" | "failed"): void;
}

/** Results that the driver may still ask about. To anyone but its user, a result does not exist. */
export class Results {
  readonly #running = new Map<string, AbortController>();
  readonly #ended = {
    sent: new LRUCache<string, true>({ max: REMEMBERED }),
    failed: new LRUCache<string, true>({ max: REMEMBERED }),
  };

  open(user: string): OpenResult {
    const id = crypto.randomUUID(), key = keyOf(id, user), stop = new AbortController();
    this.#running.set(key, stop);
    return {
      id,
      signal: stop.signal,
      end: (outcome) => this.#running.delete(key) && this.#ended[outcome].set(key, true),
    };
  }

  hasFailed(id: string, user: string): boolean {
    return this.#ended.failed.has(keyOf(id, user));
  }

  /** Stops and forgets a result. Tells whether there was one. */
  stop(id: string, user: string): boolean {
    const key = keyOf(id, user);
    this.#running.get(key)?.abort(new SamovarError("cancelled", "The client stopped the query"));
    return this.#running.delete(key) || this.#ended.sent.delete(key) || this.#ended.failed.delete(key);
  }
}

function keyOf(id: string, user: string): string {
  return `${id} ${user}`;
}
