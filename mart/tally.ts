import {
  addCounters,
  type Counters,
  type EntryReport,
  type Logging,
  type Run,
  type RunOutcome,
  type StepReport,
  zeroCounters,
} from "../engine/events.ts";
import { addReports } from "../engine/runner/recorded.ts";
import { type EntrySum, type Fact, MAX_ERROR, publishable, type Status } from "./facts.ts";

/** Takes a fact, unless too many wait and it is not `owed`. */
export type Emit = (fact: Fact, owed: boolean) => boolean;

/** The account of one run, or of several that were rolled up into the first. */
export class Tally {
  status: Status = "start";
  ended = false;
  runCount = 1;
  failure?: RunOutcome["failure"];
  #progress?: () => readonly StepReport[];
  #steps: readonly StepReport[] = [];
  #counters = zeroCounters();
  #ms = 0;
  #endedAt = 0;
  /** Once the mart has the start of a run, it is owed the rest, or the run would look unfinished for ever. */
  #taken = false;
  #entries: EntrySum[] = [];
  #entriesSent = 0;
  #snapshots = 0;
  #atLastSnapshot?: ReadonlyMap<string, Counters>;

  constructor(readonly run: Run, readonly logging: Logging, progress?: () => readonly StepReport[]) {
    this.#progress = progress;
  }

  addEntry({ endedAt, error, ...entry }: EntryReport): void {
    // An entry's failure is an error of the job only if the job then fails.
    this.#counters = addCounters(this.#counters, { ...entry.counters, errors: 0 });
    if (!this.logging.steps) return;
    const ms = Math.max(0, endedAt - entry.startedAt);
    this.#entries.push({ ...entry, error: error && publishable(error, MAX_ERROR), runCount: 1, ms });
  }

  end({ status, endedAt, steps, failure }: RunOutcome): void {
    this.#measure(steps, endedAt);
    if (status === "error") this.#counters.errors ||= 1;
    this.status = status;
    this.ended = true;
    this.failure = failure && { step: failure.step, message: publishable(failure.message, MAX_ERROR) };
    this.#progress = undefined;
  }

  /** Both must have ended. */
  absorb(other: Tally): void {
    this.runCount += other.runCount;
    this.failure = other.failure;
    this.#steps = addReports(this.#steps, other.#steps);
    this.#counters = addCounters(this.#counters, other.#counters);
    this.#ms += other.#ms;
    this.#endedAt = Math.max(this.#endedAt, other.#endedAt);
    for (const entry of other.#entries) {
      const at = this.#entries.findIndex(({ name, success }) => name === entry.name && success === entry.success);
      if (at < 0) this.#entries.push(entry);
      else this.#entries[at] = addEntries(this.#entries[at], entry);
    }
  }

  /** Emits the facts as they stand. Those of a tally that has ended replace their earlier selves. */
  publish(emit: Emit, { now, parentId, snapshot }: { now: number; parentId?: string; snapshot: boolean }): void {
    if (!this.ended) this.#measure(this.#progress?.() ?? [], now);
    const { run, status, runCount, failure, logging, ended } = this;
    const steps = logging.steps ? this.#steps : [], counters = this.#counters, loggedAt = this.#endedAt;
    const fact = { run, parentId, status, runCount, counters, ms: this.#ms, loggedAt, steps, failure };
    const owed = this.#taken;
    this.#taken = emit({ type: "run", ...fact }, owed);
    if (this.#taken) {
      this.#entries.forEach((entry, i) =>
        emit({ type: "entry", run, number: this.#entriesSent + i + 1, entry }, false)
      );
      if (logging.performance && (ended || snapshot) && this.#steps.length > 0) this.#snapshot(emit, owed && ended);
    }
    if (!ended) this.#entriesSent += this.#entries.splice(0).length;
  }

  /** One that is refused is not lost: the next covers its time too. */
  #snapshot(emit: Emit, owed: boolean): void {
    const steps = this.#steps.map((step) => {
      const before = this.#atLastSnapshot?.get(step.name);
      return before ? { ...step, counters: since(before, step.counters) } : step;
    });
    const taken = emit(
      { type: "snapshot", run: this.run, number: this.#snapshots + 1, at: this.#endedAt, steps },
      owed,
    );
    if (!taken || this.ended) return;
    this.#snapshots++;
    this.#atLastSnapshot = new Map(this.#steps.map(({ name, counters }) => [name, counters]));
  }

  #measure(steps: readonly StepReport[], at: number): void {
    // The wall clock can step back during a run.
    this.#ms = Math.max(0, at - this.run.startedAt);
    this.#endedAt = at;
    if (this.run.kind === "job") return;
    this.#steps = steps;
    this.#counters = countersOf(steps);
  }
}

/**
 * A row enters, leaves or is rejected at one step, so those counts add up. It is read and written again at every step
 * that it passes, so those are the busiest step's, and do not grow with the length of the chain.
 */
function countersOf(steps: readonly StepReport[]): Counters {
  return steps.reduce((total, { counters }) => {
    const sum = addCounters(total, counters);
    sum.read = Math.max(total.read, counters.read);
    sum.written = Math.max(total.written, counters.written);
    return sum;
  }, zeroCounters());
}

function since(before: Counters, now: Counters): Counters {
  const change = { ...now };
  for (const name of Object.keys(now) as (keyof Counters)[]) change[name] -= before[name];
  return change;
}

function addEntries(a: EntrySum, b: EntrySum): EntrySum {
  return {
    ...a,
    counters: addCounters(a.counters, b.counters),
    resultRows: a.resultRows + b.resultRows,
    resultFiles: a.resultFiles + b.resultFiles,
    runCount: a.runCount + b.runCount,
    ms: a.ms + b.ms,
    error: b.error,
  };
}
