import { decodeRecord, encodeRecord, type StoredBatches } from "../store/record.ts";
import type { Store } from "../store/store.ts";
import type { Position } from "../windows/windows.ts";

const PATIENCE_MS = 50;

/** What a feed needs to go on with its open window after a restart. */
export type Checkpoint<State = unknown> = StoredBatches<{
  readonly position: Position;
  /** It reads the log again from this row. */
  readonly neededRow: number;
  readonly state: State;
  /** The feed whose query and window it is of. */
  readonly feed?: string;
}>;

const STEP_PREFIX = "step ";

/** The name of a step's checkpoint. Unlike a viewer's, it waits for as long as the step exists. */
export function stepCheckpoint(identity: string): string {
  return STEP_PREFIX + identity;
}

/** The checkpoints of a log's feeds. Each keeps the rows that it needs on the disk. */
export class Checkpoints {
  readonly #store: Store;
  readonly #scope: string;
  /** From before the restart, for feeds that nobody has asked for again yet. */
  readonly #unclaimed = new Map<string, Checkpoint>();
  readonly #neededRows = new Map<string, number>();

  constructor(store: Store, scope: string) {
    this.#store = store;
    this.#scope = scope;
  }

  get durable(): boolean {
    return this.#store.durable;
  }

  /** The oldest row to keep on the disk. */
  get neededRow(): number {
    return Math.min(this.unclaimedRow, ...this.#neededRows.values());
  }

  /** The oldest row to keep in memory as well. */
  get unclaimedRow(): number {
    return this.#unclaimed.size
      ? Math.min(...Array.from(this.#unclaimed.values(), ({ about }) => about.neededRow))
      : Infinity;
  }

  async load(): Promise<void> {
    for (const [feed, data] of await this.#store.facts(this.#scope)) {
      this.#unclaimed.set(feed, decodeRecord(data as Uint8Array));
    }
  }

  /** A feed begins, and reads from `floor` unless it had a checkpoint. */
  claim(feed: string, floor: number): Checkpoint | undefined {
    const checkpoint = this.#unclaimed.get(feed);
    this.#unclaimed.delete(feed);
    this.#neededRows.set(feed, Math.min(floor, checkpoint?.about.neededRow ?? floor));
    return checkpoint;
  }

  /** Returns its size. If it cannot be stored, the one before it still holds. */
  save(feed: string, checkpoint: Checkpoint): number {
    const value = encodeRecord(checkpoint);
    this.#store.write([{ set: this.#scope, key: feed, value }], { patience: PATIENCE_MS })
      .then(() => this.#neededRows.has(feed) && this.#neededRows.set(feed, checkpoint.about.neededRow), () => {});
    return value.length;
  }

  /** Stores it, and holds its rows until it is claimed again. */
  park(feed: string, checkpoint: Checkpoint): void {
    if (this.durable) this.save(feed, checkpoint);
    this.#unclaimed.set(feed, checkpoint);
  }

  forget(feed: string): void {
    this.#unclaimed.delete(feed);
    this.#neededRows.delete(feed);
    this.#store.write([{ set: this.#scope, key: feed, value: null }], { patience: PATIENCE_MS }).catch(() => {});
  }

  forgetUnclaimed(isDue: (unclaimed: { name: string; ofStep: boolean; neededRow: number }) => boolean): void {
    for (const [name, { about: { neededRow } }] of this.#unclaimed) {
      if (isDue({ name, ofStep: name.startsWith(STEP_PREFIX), neededRow })) this.forget(name);
    }
  }
}
