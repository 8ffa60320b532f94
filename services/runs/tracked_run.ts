import { relative } from "node:path";
import type { Run, RunEvent, RunOutcome, StepReport } from "../../engine/events.ts";
import { withoutSecrets } from "../../engine/secrets.ts";
import type { RunAction, RunDetailJson, RunJson } from "../../wire/runs.ts";
import type { RunLog } from "./run_log.ts";

/** Of a run's descendants that have ended, this many are kept, and as many again that failed. */
const KEPT_DESCENDANTS = 100;

interface Member {
  readonly run: Run;
  progress?: () => readonly StepReport[];
  outcome?: RunOutcome;
  childCount: number;
}

export interface Controls extends Record<RunAction, () => void | Promise<void>> {
  readonly isStream: boolean;
}

/** A run that the server started, with its descendants, as their events tell of them. */
export class TrackedRun {
  readonly #members = new Map<string, Member>();
  readonly #ended = { well: new Set<string>(), badly: new Set<string>() };
  #paused = false;

  constructor(readonly run: Run, readonly controls: Controls, readonly log: RunLog, readonly directory: string) {}

  get isActive(): boolean {
    return !this.#members.get(this.run.id)?.outcome;
  }

  has(id: string): boolean {
    return this.#members.has(id);
  }

  take(event: RunEvent): void {
    if (!("run" in event)) return;
    const { run } = event, isRoot = run.id === this.run.id;
    if (event.type === "started") {
      this.#members.set(run.id, { run, progress: event.progress, childCount: 0 });
      const parent = run.parent && this.#members.get(run.parent.id);
      if (parent) parent.childCount++;
    } else if (event.type === "ended") {
      const member = this.#members.get(run.id);
      if (member) Object.assign(member, { outcome: event.outcome, progress: undefined });
      if (!isRoot) this.#retire(run.id, this.#ended[event.outcome.status === "error" ? "badly" : "well"]);
    } else if (isRoot && event.type !== "entry") this.#paused = event.type === "paused";
  }

  summary(id = this.run.id): RunJson {
    const { run: { kind, name, file, user, parent, startedAt }, outcome } = this.#members.get(id)!;
    return {
      id,
      kind: this.controls.isStream && !parent ? "stream" : kind,
      name,
      file: relative(this.directory, file),
      user,
      status: outcome?.status ?? (this.#paused ? "paused" : "running"),
      parent: parent?.id,
      startedAt: new Date(startedAt).toISOString(),
      endedAt: outcome && new Date(outcome.endedAt).toISOString(),
      error: outcome?.failure && { step: outcome.failure.step, message: withoutSecrets(outcome.failure.message) },
    };
  }

  detail(id = this.run.id): RunDetailJson {
    const { outcome, progress, childCount } = this.#members.get(id)!;
    const steps = (outcome?.steps ?? progress?.() ?? []).map(({ name, type, counters, busyMs }) => ({
      name,
      type,
      ...counters,
      ms: Math.round(busyMs),
    }));
    const children = [...this.#members.values()].filter(({ run }) => run.parent?.id === id);
    return { ...this.summary(id), steps, children: children.map(({ run }) => this.summary(run.id)), childCount };
  }

  #retire(id: string, kept: Set<string>): void {
    if (kept.add(id).size <= KEPT_DESCENDANTS) return;
    const [oldest] = kept;
    kept.delete(oldest);
    this.#members.delete(oldest);
  }
}
