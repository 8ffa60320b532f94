import type { StateValue, StepState } from "../step.ts";

/** What the steps of a stream remember between batches, by step name and key. */
export type StreamState = Map<string, Map<string, StateValue>>;

/** One attempt at a batch. What its steps change counts only once it is committed. */
export class StateDraft {
  readonly #changes: StreamState = new Map();

  /** `turn` resolves when every earlier batch has been committed or given up. */
  constructor(private readonly committed: StreamState, private readonly turn?: Promise<void>) {}

  async of(step: string): Promise<StepState> {
    await this.turn;
    const before = this.committed.get(step), changes = new Map<string, StateValue>();
    this.#changes.set(step, changes);
    let size = before?.size ?? 0;
    return {
      get size(): number {
        return size;
      },
      get: (key) => changes.has(key) ? changes.get(key) : before?.get(key),
      set(key, value): void {
        if (!changes.has(key) && !before?.has(key)) size++;
        changes.set(key, value);
      },
    };
  }

  /** What it would commit, as step, key and value. */
  get changes(): [string, string, StateValue][] {
    return [...this.#changes].flatMap(([step, values]) =>
      Array.from(values, ([key, value]): [string, string, StateValue] => [step, key, value])
    );
  }

  commit(): void {
    for (const [step, changes] of this.#changes) {
      const values = this.committed.get(step) ?? new Map<string, StateValue>();
      for (const [key, value] of changes) values.set(key, value);
      this.committed.set(step, values);
    }
  }
}
