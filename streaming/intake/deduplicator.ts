import { Buffer } from "node:buffer";
import { hash } from "node:crypto";
import { type Batch, takeRows } from "../../engine/batch.ts";
import type { Deduplication } from "../../engine/endless_step.ts";
import { recordsOf, type Store, type Write } from "../store/store.ts";

/** A longer key is remembered by its hash. */
const MAX_KEY_LENGTH = 48;

/** Drops each message whose key is among the latest keys seen, which are stored with the messages themselves. */
export class Deduplicator {
  readonly #options: Deduplication;
  readonly #shelf: string;
  readonly #seen = new Set<string>();
  /** The same keys, as a ring in the order that they came. */
  readonly #order: string[] = [];
  #next = 0;
  #count = 0;
  #unstored: string[] = [];

  constructor(options: Deduplication, shelf: string) {
    this.#options = options;
    this.#shelf = shelf;
  }

  async load(store: Store): Promise<void> {
    for await (const { number, data } of recordsOf(store, this.#shelf)) {
      for (const key of JSON.parse(Buffer.from(data).toString())) if (!this.#seen.has(key)) this.#remember(key);
      this.#count = number;
    }
  }

  /** The messages that are new. One without a key is always new. */
  filter(messages: Batch): Batch {
    const kept: number[] = [];
    this.#options.keysOf(messages).forEach((whole, row) => {
      const key = whole !== null && whole.length > MAX_KEY_LENGTH ? hash("sha256", whole, "base64") : whole;
      if (key !== null && this.#seen.has(key)) return;
      kept.push(row);
      if (key === null) return;
      this.#remember(key);
      this.#unstored.push(key);
    });
    return kept.length === messages.length ? messages : takeRows(messages, Int32Array.from(kept));
  }

  /** Stores the keys that are new since the last call. */
  writes(): Write[] {
    const keys = this.#unstored.splice(0);
    if (keys.length === 0) return [];
    this.#count += keys.length;
    return [
      { put: this.#shelf, number: this.#count, data: Buffer.from(JSON.stringify(keys)) },
      { drop: this.#shelf, upTo: this.#count - this.#options.keep },
    ];
  }

  #remember(key: string): void {
    this.#seen.delete(this.#order[this.#next]);
    this.#seen.add(this.#order[this.#next] = key);
    this.#next = (this.#next + 1) % this.#options.keep;
  }
}
