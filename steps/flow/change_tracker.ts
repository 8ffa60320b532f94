import type { StepState } from "../../engine/step.ts";

export type StoredRow = readonly (readonly [name: string, type: string, value: string | number | boolean | null])[];

/** What is remembered of one key. Times are in milliseconds. */
type Entry = readonly [
  /** The watched values that were last passed; `null` once the key has been reported silent. */
  passed: string | null,
  /** A change that has not held long enough yet, and since when. */
  pending?: readonly [values: string, since: number] | null,
  lastRow?: StoredRow,
  lastSeen?: number,
];

/** No key is spelt like this. It holds a time before which nothing is due. */
const NEXT_DUE = "next due";

export interface TrackerSettings {
  readonly holdFor: number;
  readonly silentFor?: number;
  readonly maxKeys: number;
  /** Silence from before this does not count, since nothing could be heard. */
  readonly resumedAt: number;
}

/** Decides which rows are changes, and which changes and silences the passing of time makes due. */
export class ChangeTracker {
  forgotten = 0;
  readonly #state: StepState;
  readonly #settings: TrackerSettings;
  readonly #due: (row: StoredRow, silent: boolean) => void;
  #nextDue: number;

  constructor(state: StepState, settings: TrackerSettings, due: (row: StoredRow, silent: boolean) => void) {
    this.#state = state;
    this.#settings = settings;
    this.#due = due;
    const [saved, holdFor, silentFor] = state.get(NEXT_DUE) as (number | null)[] ?? [];
    // Under other settings, anything may be due.
    this.#nextDue = holdFor === settings.holdFor && silentFor === (settings.silentFor ?? null)
      ? saved ?? Infinity
      : -Infinity;
  }

  /** Whether this row is passed. */
  take(key: string, values: string, now: number, row: () => StoredRow): boolean {
    const { holdFor, silentFor } = this.#settings;
    // What is due just at this time waits until all of its rows have had their say.
    if (this.#nextDue < now) this.#fire((dueAt) => dueAt < now);
    const known = this.#state.get(key) as Entry | undefined, [passed = null, pending] = known ?? [];
    if (!known) this.#makeRoom();
    const since = pending?.[0] === values ? pending[1] : now;
    const passes = passed === null || (values !== passed && now - since >= holdFor),
      waits = !passes && values !== passed;
    if (waits || silentFor) this.#set(key, [passes ? values : passed, waits ? [values, since] : null, row(), now]);
    else if (passes || pending) this.#state.set(key, [values]);
    return passes;
  }

  /** Puts out what is due by now, and returns when more may be. */
  finish(now: number): number {
    const { holdFor, silentFor = null } = this.#settings;
    if (this.#nextDue <= now) this.#fire((dueAt) => dueAt <= now);
    if (holdFor || silentFor) {
      this.#state.set(NEXT_DUE, [Number.isFinite(this.#nextDue) ? this.#nextDue : null, holdFor, silentFor]);
    }
    return this.#nextDue;
  }

  #dueTimes([passed, pending, , lastSeen]: Entry): { held: number; silent: number } {
    const { holdFor, silentFor, resumedAt } = this.#settings;
    const heard = Math.max(lastSeen ?? Infinity, resumedAt);
    return {
      held: pending ? pending[1] + holdFor : Infinity,
      silent: silentFor && passed !== null ? heard + silentFor : Infinity,
    };
  }

  #set(key: string, entry: Entry): void {
    const { held, silent } = this.#dueTimes(entry);
    this.#state.set(key, entry);
    this.#nextDue = Math.min(this.#nextDue, held, silent);
  }

  #fire(isDue: (dueAt: number) => boolean): void {
    const events: [at: number, row: StoredRow, silent: boolean][] = [];
    this.#nextDue = Infinity;
    for (const key of [...this.#state.keys()].filter((key) => key !== NEXT_DUE)) {
      const entry = this.#state.get(key) as Entry, [, pending, row, lastSeen] = entry;
      const { held, silent } = this.#dueTimes(entry), holds = isDue(held) && held <= silent;
      if (holds) events.push([held, row!, false]);
      if (isDue(silent)) {
        events.push([silent, row!, true]);
        this.#state.set(key, [null]);
      } else if (holds) this.#set(key, [pending![0], null, row!, lastSeen!]);
      else this.#nextDue = Math.min(this.#nextDue, held, silent);
    }
    for (const [, row, silent] of events.sort((a, b) => a[0] - b[0])) this.#due(row, silent);
  }

  #makeRoom(): void {
    const state = this.#state, { maxKeys } = this.#settings;
    if (state.size - Number(state.get(NEXT_DUE) !== undefined) < maxKeys) return;
    // Several at a time, since finding the oldest means stepping over those that are already gone.
    const oldest = state.keys().filter((key) => key !== NEXT_DUE).take(Math.ceil(maxKeys / 100)).toArray();
    for (const key of oldest) state.delete(key);
    this.forgotten += oldest.length;
  }
}
