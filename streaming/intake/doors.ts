import type { Batch } from "../../engine/batch.ts";
import type { Clock } from "../../engine/clock.ts";
import type { EndlessStep, Intake } from "../../engine/endless_step.ts";
import type { Inbox } from "./consumer.ts";

/** What a consumer asks of its own server. It is known from the step's options, before the step runs. */
export type Claim =
  | { readonly kind: "http"; readonly name?: string; readonly access: readonly string[] }
  | { readonly kind: "mqtt"; readonly hostname: string; readonly port: number; readonly filters: readonly string[] };

export interface ClaimingStep extends EndlessStep {
  readonly claim?: Claim;
}

export interface Claimant {
  readonly transformation: string;
  readonly step: string;
  readonly claim: Claim;
  /** Its stream has failed or cannot start, so there is no point in waiting for it. */
  isDown(): boolean;
}

/** Where the server hands messages straight to one consumer. It outlasts the edits of that consumer. */
export interface Door extends Claimant {
  /** While the consumer runs: its inbox, and what it asks, which an edit under way may be about to change. */
  readonly open?: { readonly inbox: Inbox; readonly claim: Claim };
  /** When it was last claimed or shut. */
  readonly since: number;
}

export interface LocalBroker {
  isAt(address: { readonly hostname: string; readonly port: number }): boolean;
  /** The retained messages that match, in the fields of an MQTT consumer. */
  retained(filters: readonly string[]): Promise<Batch>;
}

/** The identity of a consumer that a server runs. */
export type ServedIdentity = Intake["identity"] & { readonly doors: Doors };

export function doorsOf({ identity }: Inbox): Doors | undefined {
  return (identity as Partial<ServedIdentity>).doors;
}

/** A server's doors, by the ids of their consumers, oldest first. */
export class Doors {
  readonly clock: Clock;
  /** The embedded broker, if the project has one. */
  broker?: LocalBroker;
  readonly #claimed = new Map<string, Claimant & { since: number }>();
  readonly #open = new Map<string, Door["open"]>();
  readonly #watchers = new Set<() => void>();
  #all = new Map<string, Door>();

  constructor(clock: Clock) {
    this.clock = clock;
  }

  get all(): ReadonlyMap<string, Door> {
    return this.#all;
  }

  /** Adds or renews these claims. With `only`, drops the rest. */
  claim(claimants: ReadonlyMap<string, Claimant>, { only }: { only: boolean }): void {
    if (only) { for (const id of this.#claimed.keys()) if (!claimants.has(id)) this.#claimed.delete(id); }
    for (const [id, claimant] of claimants) this.#claimed.set(id, { ...claimant, since: this.clock.now() });
    this.#changed();
  }

  /** Keeps a consumer's door open until the signal aborts. */
  async holdOpen(inbox: Inbox, claim: Claim, signal: AbortSignal): Promise<void> {
    if (signal.aborted) return;
    const { id } = inbox.identity, shut = Promise.withResolvers<void>();
    this.#open.set(id, { inbox, claim });
    // Within the abort itself, so that nothing is handed to a consumer that is stopping.
    signal.addEventListener("abort", () => {
      this.#open.delete(id);
      const claimed = this.#claimed.get(id);
      if (claimed) claimed.since = this.clock.now();
      this.#changed();
      shut.resolve();
    }, { once: true });
    this.#changed();
    await shut.promise;
  }

  /** Calls back after each change, until it is disposed of. */
  watch(changed: () => void): Disposable {
    this.#watchers.add(changed);
    return { [Symbol.dispose]: () => void this.#watchers.delete(changed) };
  }

  #changed(): void {
    this.#all = new Map(Array.from(this.#claimed, ([id, claimed]) => [id, { ...claimed, open: this.#open.get(id) }]));
    for (const changed of this.#watchers) changed();
  }
}
