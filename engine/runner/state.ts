import type { StateValue, StepState } from "../step.ts";

/** What the steps of a stream remember between batches, by step name and key. */
export type StreamState = Map<string, Map<string, StateValue>>;

/** One attempt at a batch. What its steps change counts only once it is committed. */
export class StateDraft {
  /** `undefined` is a deletion. */
  readonly #changes = new Map<string, Map<string, StateValue | undefined>>();

  /** `turn` resolves when every earlier batch has been committed or given up. */
  constructor(private readonly committed: StreamState, private readonly turn?: Promise<void>) {}

  async of(step: string): Promise<StepState> {
    await this.turn;
    const before = this.committed.get(step), changes = new Map<string, StateValue | undefined>();
    this.#changes.set(step, changes);
    let size = before?.size ?? 0;
    const get = (key: string): StateValue | undefined => changes.has(key) ? changes.get(key) : before?.get(key);
    const put = (key: string, value: StateValue | undefined): void => {
      size += Number(value !== undefined) - Number(get(key) !== undefined);
      changes.set(key, value);
    };
    return {
      get size(): number {
        return size;
      },
      get,
      set: put,
      delete: (key) => put(key, undefined),
      *keys(): Generator<string> {
        for (const key of before?.keys() ?? []) if (get(key) !== undefined) yield key;
        for (const [key, value] of changes) if (value !== undefined && !before?.has(key)) yield key;
      },
    };
  }

  /** What it would commit, as step, key and value. */
  get changes(): [string, string, StateValue | undefined][] {
    return [...this.#changes].flatMap(([step, values]) =>
      Array.from(values, ([key, value]): [string, string, StateValue | undefined] => [step, key, value])
    );
  }

  commit(): void {
    for (const [step, key, value] of this.changes) {
      const values = this.committed.get(step) ?? new Map<string, StateValue>();
      if (value === undefined) values.delete(key);
      else values.set(key, value);
      this.committed.set(step, values);
    }
  }
}
