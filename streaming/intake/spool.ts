import { type Batch, batchBytes, concatBatches, sliceBatch } from "../../engine/batch.ts";
import type { Position } from "../../engine/endless_step.ts";
import type { Field } from "../../engine/types.ts";
import { aligned } from "../store/align.ts";
import { compacted, decodeRecord, recordParts } from "../store/record.ts";
import { byteLength } from "../store/shared_bytes.ts";
import type { Store, Write } from "../store/store.ts";
import type { Troubles } from "../troubles.ts";

/** Messages beyond this are kept on the disk alone, or without one, make the source wait. */
const MEMORY_BYTES = 32 * 2 ** 20;
/** The source waits while this much is on its way to the disk. */
const UNSTORED_BYTES = 8 * 2 ** 20;
/** This much is worth a sync of its own. */
const GATHER_BYTES = 2 ** 20;
/** What a chunk costs in memory besides its rows. */
const CHUNK_BYTES = 512;

/** Messages that were received together. */
export interface Chunk {
  readonly messages: Batch;
  readonly receivedAt: number;
  /** Where the source stands after them. */
  readonly position?: Position;
  readonly time?: number;
}

interface About {
  readonly fields: readonly Field[];
  readonly chunks: readonly [length: number, receivedAt: number, position?: Position, time?: number][];
}

export interface SpoolOptions {
  readonly store: Store;
  readonly shelf: string;
  readonly fields: readonly Field[];
  readonly troubles: Troubles;
  /** Aborts when the stream gives up on what it cannot store. */
  readonly signal: AbortSignal;
  /** What must be stored in the same transaction as the chunks added since the last call. */
  companions(): Write[];
  /** More can be taken, or added. */
  changed(): void;
}

/** A source's messages from when they are received until their rows are stored. They are numbered from 0. */
export class Spool {
  readonly #options: SpoolOptions;
  #unstored: Chunk[] = [];
  #unstoredBytes = 0;
  /** Resolves when `#unstored` is stored. */
  #nextSync?: PromiseWithResolvers<void>;
  /** Set while `#unstored` waits for more. */
  #gathering?: ReturnType<typeof setTimeout>;
  #due = false;
  #syncing?: Promise<void>;
  /** When the oldest chunk that is being written was received. */
  #syncingSince?: number;
  /** Stored and not yet taken, in order, up to `#loaded`. The rest, up to `#stored`, are on the disk alone. */
  readonly #ready: { chunk: Chunk; bytes: number }[] = [];
  #readyBytes = 0;
  #loading = false;
  /** When the last chunk to come into `#ready` was received. */
  #loadedTime = -Infinity;
  #loaded: number;
  #stored: number;
  #added: number;
  #finished: number;
  readonly #records: { number: number; bytes: number }[];
  #diskBytes: number;

  private constructor(options: SpoolOptions, finished: number, records: { number: number; bytes: number }[]) {
    this.#options = options;
    this.#records = records;
    this.#finished = this.#loaded = finished;
    this.#added = this.#stored = Math.max(finished, records.at(-1)?.number ?? 0);
    this.#diskBytes = records.reduce((sum, { bytes }) => sum + bytes, 0);
  }

  /** Goes on after the messages that were `finished`. */
  static async open(options: SpoolOptions, finished: number): Promise<Spool> {
    return new Spool(options, finished, await options.store.index(options.shelf));
  }

  /** How many messages have ever been added. */
  get added(): number {
    return this.#added;
  }

  get unfinished(): number {
    return this.#added - this.#finished;
  }

  get diskBytes(): number {
    return this.#diskBytes;
  }

  /** More must wait until memory is free. */
  get congested(): boolean {
    return this.#unstoredBytes >= UNSTORED_BYTES || (!this.#options.store.durable && this.#readyBytes >= MEMORY_BYTES);
  }

  /** No chunk that is still to be taken was received before this. Absent if there is none. */
  get nextTime(): number | undefined {
    if (this.#ready.length) return this.#ready[0].chunk.receivedAt;
    return this.#loaded < this.#stored ? this.#loadedTime : this.#syncingSince ?? this.#unstored[0]?.receivedAt;
  }

  /** Resolves once the chunk and its companions are stored. It may wait `patience` milliseconds for others. */
  add(chunk: Chunk, patience = 0): Promise<void> {
    this.#added += chunk.messages.length;
    if (!this.#options.store.durable) {
      // There is nowhere to store them.
      this.#options.companions();
      this.#arrived([chunk]);
      return Promise.resolve();
    }
    this.#unstored.push(chunk);
    this.#unstoredBytes += batchBytes(chunk.messages) + CHUNK_BYTES;
    if (!this.#nextSync) (this.#nextSync = Promise.withResolvers()).promise.catch(() => {});
    if (!patience || this.#unstoredBytes >= GATHER_BYTES) this.#hurry();
    else if (!this.#due) this.#gathering ??= setTimeout(() => this.#hurry(), patience);
    return this.#nextSync.promise;
  }

  /** Resolves when all that was added is stored, or given up. */
  async settled(): Promise<void> {
    if (this.#nextSync) this.#hurry();
    await this.#syncing;
  }

  /** The oldest stored chunk that has not been taken, if it is in memory. */
  take(): Chunk | undefined {
    const next = this.#ready.shift();
    this.#readyBytes -= next?.bytes ?? 0;
    if (this.#loaded < this.#stored && this.#readyBytes < MEMORY_BYTES / 4 && !this.#loading) this.#load();
    return next?.chunk;
  }

  /** Removes the messages before this number, as part of the transaction that stores their rows. */
  removal(end: number): Write[] {
    return this.#records[0]?.number <= end ? [{ drop: this.#options.shelf, upTo: end }] : [];
  }

  /** That transaction is done. */
  finished(end: number): void {
    this.#finished = end;
    while (this.#records[0]?.number <= end) this.#diskBytes -= this.#records.shift()!.bytes;
  }

  #hurry(): void {
    clearTimeout(this.#gathering);
    [this.#gathering, this.#due] = [undefined, true];
    // After the present task, which may well add more.
    this.#syncing ??= Promise.resolve().then(() => this.#sync());
  }

  async #sync(): Promise<void> {
    const { store, shelf, fields, troubles, signal, companions } = this.#options;
    while (this.#due && this.#nextSync) {
      this.#due = false;
      const chunks = this.#unstored, bytes = this.#unstoredBytes, done = this.#nextSync, number = this.#added;
      [this.#unstored, this.#nextSync, this.#syncingSince] = [[], undefined, chunks[0].receivedAt];
      const about: About = {
        fields,
        chunks: chunks.map((chunk) => [chunk.messages.length, chunk.receivedAt, chunk.position, chunk.time]),
      };
      const filled = chunks.map((chunk) => chunk.messages).filter(({ length }) => length > 0);
      const data = filled.length ? recordParts({ about, batches: compacted(fields, filled) }) : undefined;
      const writes = [...data ? [{ put: shelf, number, data }] : [], ...companions()];
      const stored = await troubles.untilDone(() => store.write(writes), signal);
      this.#unstoredBytes -= bytes;
      this.#syncingSince = undefined;
      if (!stored) {
        done.reject(signal.reason);
        continue;
      }
      if (data) {
        this.#records.push({ number, bytes: byteLength(data) });
        this.#diskBytes += byteLength(data);
      }
      done.resolve();
      this.#arrived(chunks);
    }
    this.#syncing = undefined;
  }

  #arrived(chunks: readonly Chunk[]): void {
    const { store, changed } = this.#options;
    const inMemory = this.#loaded === this.#stored && (!store.durable || this.#readyBytes < MEMORY_BYTES);
    for (const chunk of chunks) {
      this.#stored += chunk.messages.length;
      if (inMemory) this.#makeReady(chunk);
    }
    changed();
  }

  #makeReady(chunk: Chunk): void {
    const bytes = batchBytes(chunk.messages) + CHUNK_BYTES;
    this.#ready.push({ chunk, bytes });
    this.#readyBytes += bytes;
    this.#loaded += chunk.messages.length;
    this.#loadedTime = chunk.receivedAt;
  }

  async #load(): Promise<void> {
    const { store, shelf, fields, troubles, signal, changed } = this.#options;
    this.#loading = true;
    const read = async (): Promise<{ number: number; about: About; batches: readonly Batch[] }[]> =>
      (await store.read(shelf, this.#loaded, MEMORY_BYTES / 4)).map(({ number, data }) => ({
        number,
        ...decodeRecord<About>(data),
      }));
    const records = await troubles.untilDone(read, signal);
    if (!records) return;
    // A record that has been written may be read before the write is known to be done.
    for (const { number, about, batches } of records.value.filter(({ number }) => number <= this.#stored)) {
      const batch = concatBatches(about.fields, batches);
      const all = aligned(batch, about.fields, fields), first = number - batch.length;
      let at = 0;
      for (const [length, receivedAt, position, time] of about.chunks) {
        const from = Math.max(at, this.#loaded - first);
        at += length;
        if (from < at) {
          this.#makeReady({
            messages: sliceBatch(all, from, at),
            receivedAt,
            position: position ?? undefined,
            time: time ?? undefined,
          });
        }
      }
    }
    this.#loading = false;
    changed();
  }
}
