import { createReadStream } from "node:fs";
import { appendFile, rm } from "node:fs/promises";
import { dirname, join } from "node:path";

const MEMORY_BYTES = 2 ** 20;

export function temporaryBeside(path: string): string {
  return join(dirname(path), `.samovar-${crypto.randomUUID()}.tmp`);
}

/** What will be added to a file if the run succeeds. The first megabyte is in memory, and the rest beside the file. */
export class HeldBytes {
  readonly #path: string;
  readonly #first: Uint8Array[] = [];
  #size = 0;
  #temporary?: string;

  constructor(path: string) {
    this.#path = path;
  }

  /** Absent unless it is all in memory. */
  get whole(): readonly Uint8Array[] | undefined {
    return this.#temporary ? undefined : this.#first;
  }

  async add(bytes: Uint8Array): Promise<void> {
    if ((this.#size += bytes.length) <= MEMORY_BYTES) this.#first.push(bytes);
    else await appendFile(this.#temporary ??= temporaryBeside(this.#path), bytes, { mode: 0o600 });
  }

  async *parts(): AsyncGenerator<Uint8Array> {
    yield* this.#first;
    if (this.#temporary) yield* createReadStream(this.#temporary, { highWaterMark: MEMORY_BYTES });
  }

  async discard(): Promise<void> {
    if (this.#temporary) await rm(this.#temporary, { force: true });
  }
}
