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

/** The NAME in `POST /api/ingest/NAME`, for a door that has one. */
export function endpointOf(door: Door): string | undefined {
  const { claim } = door.open ?? door;
  return claim.kind === "http" ? claim.name ?? door.transformation : undefined;
}

/** A server's doors, by the ids of their consumers, oldest first. */
export class Doors {
  readonly clock: Clock;
  /** The embedded broker, if the project has one. */
  broker?: LocalBroker;
  readonly #claimed = new Map<string, Claimant & { since: number }>();
  readonly #open = new Map<string, Door["open"]>();
  readonly #watchers = new Set<() => void>();
  readonly #endpointWatchers = new Set<() => void>();
  readonly #all = new Map<string, Door>();
  /** Ids, by lower-case endpoint. */
  readonly #owners = new Map<string, string>();

  constructor(clock: Clock) {
    this.clock = clock;
  }

  get all(): ReadonlyMap<string, Door> {
    return this.#all;
  }

  /** Of several with one endpoint, the one that has had it longest. */
  at(endpoint: string): Door | undefined {
    const id = this.#owners.get(endpoint.toLowerCase());
    return id === undefined ? undefined : this.#all.get(id);
  }

  /** Adds or renews these claims. With `only`, drops the rest. */
  claim(claimants: ReadonlyMap<string, Claimant>, { only }: { only: boolean }): void {
    if (only) { for (const id of this.#claimed.keys()) if (!claimants.has(id)) this.#claimed.delete(id); }
    for (const [id, claimant] of claimants) this.#claimed.set(id, { ...claimant, since: this.clock.now() });
    this.#all.clear();
    for (const [id, claimed] of this.#claimed) this.#all.set(id, { ...claimed, open: this.#open.get(id) });
    this.#assignEndpoints();
    for (const changed of this.#watchers) changed();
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
      this.#changed(id);
      shut.resolve();
    }, { once: true });
    this.#changed(id);
    await shut.promise;
  }

  /** Calls back after each change, until it is disposed of. */
  watch(changed: () => void): Disposable {
    this.#watchers.add(changed);
    return { [Symbol.dispose]: () => void this.#watchers.delete(changed) };
  }

  /** Like `watch`, but not for a door that only opens or shuts. */
  watchEndpoints(changed: () => void): Disposable {
    this.#endpointWatchers.add(changed);
    return { [Symbol.dispose]: () => void this.#endpointWatchers.delete(changed) };
  }

  #changed(id: string): void {
    const claimed = this.#claimed.get(id);
    if (claimed) {
      const before = this.#all.get(id)!, door = { ...claimed, open: this.#open.get(id) };
      this.#all.set(id, door);
      if (endpointOf(door) !== endpointOf(before)) this.#assignEndpoints();
    }
    for (const changed of this.#watchers) changed();
  }

  #assignEndpoints(): void {
    this.#owners.clear();
    for (const [id, door] of this.#all) {
      const endpoint = endpointOf(door)?.toLowerCase();
      if (endpoint !== undefined && !this.#owners.has(endpoint)) this.#owners.set(endpoint, id);
    }
    for (const changed of this.#endpointWatchers) changed();
  }
}
