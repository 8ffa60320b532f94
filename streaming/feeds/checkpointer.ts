import type { Checkpoint } from "../log/checkpoints.ts";
import type { WindowQuery } from "../windows/query.ts";
import type { WindowReader } from "./window_reader.ts";

/** Checkpoints are at least this far apart, and large ones further, so that they cost the disk little. */
const CHECKPOINT_MS = 2000;
const CHECKPOINT_BYTES_PER_MS = 2000;

/** Stores a reader's checkpoint now and then. It may be called only between the reader's polls. */
export class Checkpointer {
  #dueAt = -Infinity;
  #stored?: string;

  constructor(
    private readonly name: string,
    private readonly feed: string,
    private readonly query: WindowQuery,
    private readonly reader: WindowReader,
  ) {}

  /** Stores one if it is time and the reader has moved. */
  offer(): void {
    const { log: { checkpoints }, clock } = this.query, { position, neededRow } = this.reader;
    const progress = `${position.start} ${position.row} ${neededRow}`;
    if (!checkpoints.durable || clock.now() < this.#dueAt || progress === this.#stored) return;
    const bytes = checkpoints.save(this.name, this.#take());
    this.#dueAt = clock.now() + Math.max(CHECKPOINT_MS, bytes / CHECKPOINT_BYTES_PER_MS);
    this.#stored = progress;
  }

  /** Leaves the log to hold the reader's place until another claims it. */
  park(): void {
    this.query.log.checkpoints.park(this.name, this.#take());
  }

  forget(): void {
    this.query.log.checkpoints.forget(this.name);
  }

  #take(): Checkpoint {
    const { about, batches } = this.reader.checkpoint();
    return { about: { ...about, feed: this.feed }, batches };
  }
}
