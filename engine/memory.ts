import { SamovarError } from "./errors.ts";

const MEBIBYTE = 2 ** 20;

/** Counts the bytes that some work holds, against its own limit and those of the budgets above it. */
export class MemoryBudget implements Disposable {
  #used = 0;

  constructor(readonly limitBytes: number, private readonly parent?: MemoryBudget) {}

  get usedBytes(): number {
    return this.#used;
  }

  /** Throws `limit_exceeded`, and takes nothing, if the bytes do not fit. */
  reserve(bytes: number): void {
    if (this.#used + bytes > this.limitBytes) {
      const limit = Number((this.limitBytes / MEBIBYTE).toPrecision(4));
      throw new SamovarError(
        "limit_exceeded",
        `out of memory: the rows held for joins, sorts and groups need more than the limit of ${limit} MiB`,
      );
    }
    this.parent?.reserve(bytes);
    this.#used += bytes;
  }

  /** Gives back no more than is held, so releasing after disposal is harmless. */
  release(bytes: number): void {
    const released = Math.min(bytes, this.#used);
    this.#used -= released;
    this.parent?.release(released);
  }

  /** Reserves or releases whatever makes `bytes` the amount held. */
  resize(bytes: number): void {
    if (bytes > this.#used) this.reserve(bytes - this.#used);
    else this.release(this.#used - bytes);
  }

  [Symbol.dispose](): void {
    this.release(this.#used);
  }
}
