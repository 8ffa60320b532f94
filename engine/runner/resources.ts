/** Things, such as connections, that are opened once and kept from one run to the next. */
export class Resources implements AsyncDisposable {
  readonly #opened = new Map<unknown, Promise<AsyncDisposable>>();

  /** What `open` gave for this key. A failure is not remembered, so the next call tries again. */
  get<T extends AsyncDisposable>(key: unknown, open: () => Promise<T>): Promise<T> {
    let opening = this.#opened.get(key);
    if (!opening) {
      this.#opened.set(key, opening = open());
      opening.catch(() => this.#opened.get(key) === opening && this.#opened.delete(key));
    }
    return opening as Promise<T>;
  }

  /** Closes everything, newest first, even if some fail to close. */
  async [Symbol.asyncDispose](): Promise<void> {
    const openings = [...this.#opened.values()];
    this.#opened.clear();
    await using stack = new AsyncDisposableStack();
    for (const opened of await Promise.allSettled(openings)) {
      if (opened.status === "fulfilled") stack.use(opened.value);
    }
  }
}
