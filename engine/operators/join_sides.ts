import { type Batch, batchBytes } from "../batch.ts";
import type { MemoryBudget } from "../memory.ts";

/** One input of a join, which can be read ahead. Disposal closes it. */
export class SideReader implements AsyncDisposable {
  /** Read and not yet passed on. */
  readonly batches: Batch[] = [];
  rows = 0;
  readonly #input: AsyncIterator<Batch>;

  constructor(input: AsyncIterable<Batch>, private readonly memory: MemoryBudget) {
    this.#input = input[Symbol.asyncIterator]();
  }

  /** Returns false at the end. */
  async readAhead(): Promise<boolean> {
    const { done, value } = await this.#input.next();
    if (done) return false;
    this.memory.reserve(batchBytes(value));
    this.batches.push(value);
    this.rows += value.length;
    return true;
  }

  /** Forgets what was read ahead. */
  drop(): void {
    this.batches.length = 0;
    this.memory.resize(0);
  }

  /** What was read ahead, and then the rest. */
  async *stream(): AsyncGenerator<Batch> {
    yield* this.batches;
    this.drop();
    for (let next = await this.#input.next(); !next.done; next = await this.#input.next()) yield next.value;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.drop();
    await this.#input.return?.();
  }
}

/** Reads all of the side with fewer rows, the right on a tie, and about as many rows of the other. */
export async function readSmaller(left: SideReader, right: SideReader): Promise<SideReader> {
  while (true) {
    const behind = left.rows < right.rows ? left : right;
    if (!await behind.readAhead()) return behind;
  }
}

export async function readWhole(side: SideReader): Promise<SideReader> {
  while (await side.readAhead());
  return side;
}
