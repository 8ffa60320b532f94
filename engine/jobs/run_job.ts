import { describeError, type Place, quoted, SamovarError } from "../errors.ts";
import { addCounters, type StepReport, zeroCounters } from "../events.ts";
import { pause } from "../pacer.ts";
import { mapChecked } from "../problems.ts";
import { NO_ROWS, type RunContext, type RunResult } from "../runner/context.ts";
import { addReports } from "../runner/recorded.ts";
import { withoutSecrets } from "../secrets.ts";
import { sameFields } from "../types.ts";
import type { JobDefinition } from "./definition.ts";
import type { EntryType, JobHost, Results } from "./entry.ts";
import { typeOf } from "./entry_options.ts";
import { Flow, type Turn } from "./flow.ts";
import { type EntryNode, graphOf } from "./graph.ts";
import { PathFlow } from "./path_flow.ts";
import { merged, runEntry } from "./run_entry.ts";

const MAX_RUNS = 1000;

/** The first failure that no hop took up. */
export class EntryFailure extends SamovarError {
  override readonly name: string = "EntryFailure";

  constructor(readonly step: string, cause: unknown, place: Place) {
    super("run_failed", `Entry ${quoted(step)} failed: ${withoutSecrets(describeError(cause))}`, { cause, place });
  }
}

export interface JobOptions extends Partial<Pick<Results, "rows" | "files">> {
  readonly host: JobHost;
  /** Takes a function that gives each entry's totals so far. */
  onStart?(progress: () => readonly StepReport[]): void;
}

/** Its `steps` are the totals of the entries that ran. */
export type JobResult = Omit<RunResult, "logText" | "runId" | "ms">;

/**
 * Runs a job's entries, and resolves when every branch has ended.
 * @throws DefinitionProblems, before any entry runs, if the hops or the types of entries are wrong.
 */
export function runJob(job: JobDefinition, context: RunContext, options: JobOptions): Promise<JobResult> {
  return new JobRun(job, context, options).run();
}

interface Failure {
  readonly error: EntryFailure;
  readonly exitStatus: number;
}

class JobRun {
  readonly #flow: Flow<Results> | PathFlow<Results>;
  readonly #types: ReadonlyMap<EntryNode, EntryType>;
  readonly #startedAt: number;
  readonly #runs = new Map<EntryNode, number>();
  readonly #running = new Set<() => StepReport>();
  /** What the last entry of each branch gave. */
  readonly #ends = new Map<EntryNode, Results>();
  #reports: readonly StepReport[] = [];
  #failure?: Failure;
  /** In a flow of paths, a question's "no" that ends a branch fails the job only if no branch comes after. */
  #lastNo?: Failure;
  #isHalted = false;

  constructor(readonly job: JobDefinition, readonly context: RunContext, readonly options: JobOptions) {
    const graph = graphOf(job), { host, rows = NO_ROWS, files = [] } = options;
    this.#types = new Map(mapChecked(graph.nodes, (node) => [node, typeOf(node.definition, host.entryTypes)] as const));
    this.#flow = new (job.flow === "paths" ? PathFlow : Flow)<Results>(graph, { rows, files, exitStatus: 0 });
    this.#startedAt = context.clock.elapsed();
  }

  async run(): Promise<JobResult> {
    const { signal } = this.context, ended = Promise.withResolvers<void>();
    this.options.onStart?.(() => addReports(this.#reports, Array.from(this.#running, (report) => report())));
    let branches = 0;
    const advance = (): void => {
      for (const turn of signal.aborted || this.#isHalted ? [] : this.#flow.take()) {
        branches++;
        this.#take(turn).then(() => (branches--, advance())).catch(ended.reject);
      }
      if (branches === 0) ended.resolve();
    };
    advance();
    await ended.promise;

    const { rows = NO_ROWS, files = [] } = merged(
      [...this.#types.keys()].flatMap((node) => this.#ends.get(node) ?? []),
    );
    const steps = this.#reports, failure = this.#failure ?? this.#lastNo;
    const counters = { ...steps.map((step) => step.counters).reduce(addCounters, zeroCounters()), errors: +!!failure };
    const success = !failure && !signal.aborted;
    return {
      success,
      error: failure?.error,
      counters,
      rows,
      files,
      steps,
      exitStatus: failure?.exitStatus ?? +!success,
    };
  }

  async #take(turn: Turn<Results>): Promise<void> {
    const { node, loads } = turn;
    const { job, context, options: { host } } = this, { clock, signal, run, log } = context;
    await pause();
    await context.control.gate(signal);
    if (signal.aborted || this.#isHalted) return;
    const entry = node.definition, { name, maxRuns = MAX_RUNS } = entry, type = this.#types.get(node)!;
    const runs = this.#runs.get(node) ?? 0;
    this.#runs.set(node, runs + 1);
    if (runs >= maxRuns) {
      this.#flow.abandon(turn);
      this.#failure ??= failureOf(node, `It has run ${maxRuns} times, which is its "maxRuns"`, 1);
      return;
    }

    const input = withResults({ rows: NO_ROWS, files: [], exitStatus: 0 }, merged(loads));
    if (loads.some(({ rows }) => rows.fields.length > 0 && !sameFields(rows.fields, input.rows.fields))) {
      log("warn", `${name}: Its branches give result rows with different fields, so only the first's go on`);
    }
    const counters = zeroCounters(), startedAt = clock.now(), startMs = clock.elapsed() - this.#startedAt;
    const report = (): StepReport => {
      const endMs = clock.elapsed() - this.#startedAt;
      return { name, type: type.type, counters, startMs, endMs, busyMs: endMs - startMs };
    };
    log("debug", `${name}: Starting`);
    this.#running.add(report);
    const { error, isNo, halts = false, ...output } = await runEntry(
      { job, entry, type, host, context, counters },
      input,
    );
    this.#running.delete(report);

    const success = error === undefined;
    const results = withResults({ ...input, exitStatus: +!success }, output);
    const isHandled = this.#flow.ended(turn, success, results) && !halts;
    this.#isHalted ||= halts;
    const isFault = !success && !signal.aborted && !(isNo && (isHandled || job.flow === "paths"));
    const message = success ? undefined : signal.aborted ? "Stopped" : withoutSecrets(describeError(error));
    if (isFault) counters.errors = Math.max(1, counters.errors);
    this.#reports = addReports(this.#reports, [report()]);
    const resultRows = results.rows.batches.reduce((sum, { length }) => sum + length, 0);
    const counts = { counters, resultRows, resultFiles: results.files.length };
    context.listener({
      type: "entry",
      run,
      entry: { name, type: type.type, startedAt, endedAt: clock.now(), success, ...counts, error: message },
    });
    if (message) log(isFault ? isHandled ? "warn" : "error" : "info", `${name}: ${message}`);
    if (isHandled) return;
    if (turn.isAlone) {
      this.#ends.clear();
      this.#lastNo = undefined;
    }
    this.#ends.set(node, results);
    if (isFault) this.#failure ??= failureOf(node, error, results.exitStatus || 1);
    else if (isNo && !signal.aborted) this.#lastNo = failureOf(node, error, 1);
  }
}

function failureOf({ definition: { name, locate } }: EntryNode, cause: unknown, exitStatus: number): Failure {
  return { error: new EntryFailure(name, cause, locate()), exitStatus };
}

function withResults(earlier: Results, { rows, files, exitStatus }: Partial<Results>): Results {
  return { rows: rows ?? earlier.rows, files: files ?? earlier.files, exitStatus: exitStatus ?? earlier.exitStatus };
}
