const PATIENCE_MS = 60_000;

/** Counts what has come, for one who waits for a total. */
export class Tally {
  #count = 0;
  #waiting?: { readonly total: number; resolve(): void };

  add(): void {
    if (++this.#count === this.#waiting?.total) this.#waiting.resolve();
  }

  async reach(total: number): Promise<void> {
    if (this.#count >= total) return;
    const { promise, resolve, reject } = Promise.withResolvers<void>();
    const timer = setTimeout(() => reject(new Error(`Only ${this.#count} of ${total} frames came`)), PATIENCE_MS);
    this.#waiting = { total, resolve };
    await promise;
    clearTimeout(timer);
  }
}
