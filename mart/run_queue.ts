import { setImmediate as nextTurn } from "node:timers/promises";
import type { Clock } from "../engine/clock.ts";
import { messageOf } from "../engine/errors.ts";
import type { RunEvent } from "../engine/events.ts";
import type { Log } from "../engine/log.ts";
import { recordOf, type RunRecord } from "./run_record.ts";

const FLUSH_MS = 250;
const RETRY_MS = 5000;
/** Bounds how long one transaction holds the write lock and the event loop. */
const RUNS_PER_WRITE = 100;

export interface RunQueueOptions {
  clock: Clock;
  log: Log;
  /** Runs that start while this many are waiting are counted and not recorded. */
  capacity?: number;
}

/** Holds runs until they are written, so that no run waits for the mart or fails with it. */
export class RunQueue {
  readonly #write: (records: readonly RunRecord[]) => Promise<void>;
  readonly #options: Required<RunQueueOptions>;
  /** By run id. A run that ends before its start is written costs one write. */
  readonly #waiting = new Map<string, RunRecord>();
  /** Runs whose start was taken. Their end is always taken too, or they would look unfinished for ever. */
  readonly #unfinished = new Set<string>();
  #dropped = 0;
  #failing = false;
  #closed = false;
  #cancelTimer?: () => void;
  #flushing?: Promise<void>;

  constructor(write: (records: readonly RunRecord[]) => Promise<void>, options: RunQueueOptions) {
    this.#write = write;
    this.#options = { capacity: 20_000, ...options };
  }

  add(event: RunEvent): void {
    if (this.#closed) return;
    const { id } = event.run;
    if (!this.#unfinished.delete(id) && this.#waiting.size >= this.#options.capacity) {
      if (event.type === "ended" && this.#dropped++ === 0) {
        this.#options.log("warn", `The mart is ${this.#waiting.size} runs behind, and is not recording new ones`);
      }
      return;
    }
    if (event.type === "started") this.#unfinished.add(id);
    this.#waiting.set(id, recordOf(event));
    this.#schedule();
  }

  async close(): Promise<void> {
    this.#closed = true;
    this.#cancelTimer?.();
    await this.#flushing;
    if (this.#waiting.size > 0) await this.#flush();
    this.#dropped += this.#waiting.size;
    this.#waiting.clear();
    this.#reportDropped();
  }

  #schedule(): void {
    if (this.#closed || this.#cancelTimer || this.#flushing || this.#waiting.size === 0) return;
    this.#cancelTimer = this.#options.clock.after(this.#failing ? RETRY_MS : FLUSH_MS, () => {
      this.#cancelTimer = undefined;
      this.#flushing = this.#flush().then(() => {
        this.#flushing = undefined;
        this.#schedule();
      });
    });
  }

  /** Writes the runs that are waiting now. Later ones gather for the next flush. */
  async #flush(): Promise<void> {
    const { log } = this.#options;
    const due = [...this.#waiting.values()];
    try {
      for (let start = 0; start < due.length; start += RUNS_PER_WRITE) {
        if (start > 0) await nextTurn();
        const records = due.slice(start, start + RUNS_PER_WRITE);
        await this.#write(records);
        for (const record of records) {
          if (this.#waiting.get(record.run.id) === record) this.#waiting.delete(record.run.id);
        }
      }
      if (this.#failing) log("info", "The mart is being written again");
      this.#failing = false;
      this.#reportDropped();
    } catch (error) {
      if (!this.#failing) log("warn", `Cannot write to the mart: ${messageOf(error)}`);
      this.#failing = true;
    }
  }

  #reportDropped(): void {
    if (this.#dropped > 0) this.#options.log("warn", `Runs that the mart did not record: ${this.#dropped}`);
    this.#dropped = 0;
  }
}
