/** Pauses and resumes a run. Its children share it. */
export class RunControl {
  readonly #watchers = new Set<(paused: boolean) => void>();
  #resumed?: PromiseWithResolvers<void>;

  get paused(): boolean {
    return this.#resumed !== undefined;
  }

  pause(): void {
    if (this.#resumed) return;
    this.#resumed = Promise.withResolvers();
    for (const watcher of this.#watchers) watcher(true);
  }

  resume(): void {
    if (!this.#resumed) return;
    this.#resumed.resolve();
    this.#resumed = undefined;
    for (const watcher of this.#watchers) watcher(false);
  }

  /** Tells of each pause and resumption, until the returned function is called. */
  watch(watcher: (paused: boolean) => void): () => void {
    this.#watchers.add(watcher);
    return () => void this.#watchers.delete(watcher);
  }

  /** While paused: a promise that resolves on resuming, or as soon as the signal aborts. */
  gate(signal?: AbortSignal): Promise<void> | undefined {
    const resumed = this.#resumed?.promise;
    if (!resumed || signal?.aborted) return undefined;
    return new Promise((resolve) => {
      const open = (): void => {
        signal?.removeEventListener("abort", open);
        resolve();
      };
      signal?.addEventListener("abort", open);
      resumed.then(open);
    });
  }
}
