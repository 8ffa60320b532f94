import { basename } from "node:path";
import { type Batch, batchBytes } from "../engine/batch.ts";
import { systemClock } from "../engine/clock.ts";
import type { TransformationDefinition } from "../engine/definition.ts";
import { describeError, quoted, SamovarError } from "../engine/errors.ts";
import { addCounters, type StepReport, zeroCounters } from "../engine/events.ts";
import type { JobHost } from "../engine/jobs/entry.ts";
import { runJob } from "../engine/jobs/run_job.ts";
import type { Log } from "../engine/log.ts";
import { MemoryBudget } from "../engine/memory.ts";
import { pause } from "../engine/pacer.ts";
import { DefinitionProblems, problemsOf } from "../engine/problems.ts";
import type { Environment } from "../engine/runner/compile.ts";
import {
  type Launcher,
  type LaunchOptions,
  NO_ROWS,
  type RunContext,
  RunControl,
  type RunResult,
  VariableScope,
} from "../engine/runner/context.ts";
import type { StepMemory } from "../engine/runner/readings.ts";
import { type RecordedRun, startRun } from "../engine/runner/recorded.ts";
import { Resources } from "../engine/runner/resources.ts";
import { resultStepsOf } from "../engine/runner/result.ts";
import { runTransformation } from "../engine/runner/run.ts";
import { undeclaredParameters } from "../engine/runner/scope.ts";
import { withoutSecrets } from "../engine/secrets.ts";
import type { Definition, Project } from "./project/project.ts";
import { enterBelow, recursionAround } from "./recursion.ts";
import { watchPauses } from "./run_recorded.ts";

const MAX_LOG_TEXT = 10_000;

export interface LauncherOptions extends Pick<Environment, "planQuery">, Pick<JobHost, "mart"> {
  /** Told of each child's file that is used. */
  loaded?(child: Definition): void;
}

type Outcome = Omit<RunResult, "logText" | "runId" | "ms">;

/** Runs a project's transformations and jobs. */
export class ProjectLauncher implements Launcher {
  readonly #memories = new WeakMap<TransformationDefinition, StepMemory>();

  constructor(readonly project: Project, readonly options: LauncherOptions = {}) {}

  /** A project without jobs never loads their entries. */
  async host(): Promise<JobHost> {
    const { ENTRY_TYPES } = await import("../steps/entries/mod.ts");
    const { project, options } = this, { timeZone, variables: variable } = project.settings;
    return {
      entryTypes: ENTRY_TYPES,
      timeZone,
      variable,
      mart: options.mart,
      provides: project.provides,
      load: (file) => project.load(file),
      compile: (definition, given) => project.compile(definition, {}, { ...options, ...given, launcher: this }),
    };
  }

  async launch(file: string, options: LaunchOptions): Promise<RunResult> {
    const { parent } = options;
    using _entered = parent && enterBelow(parent.run, file);
    const clock = options.clock ?? parent?.clock ?? systemClock, startedAt = clock.elapsed();
    const listener = options.listener ?? parent?.listener ?? (() => {});
    const signal = options.signal ?? parent?.signal ?? new AbortController().signal;
    const control = options.control ?? parent?.control ?? new RunControl();
    const above = options.log ?? parent?.log;
    let logText = "", recorded: RecordedRun | undefined, outcome: Outcome;
    const keep = (line: string): void => void (logText = shortened(`${logText}${line}\n`));
    const log: Log = (level, message) => {
      if (level !== "debug") keep(message);
      above?.(level, message);
    };
    await (control.gate(signal) ?? pause());
    try {
      const definition = await this.project.load(file), user = options.user ?? parent?.run.user ?? "";
      this.options.loaded?.(definition);
      recorded = startRun({ definition }, { user, parent: parent?.run, clock, listener });
      using _watching = watchPauses(control, recorded);
      const variables = this.#variablesOf(definition, options), memory = options.memory ?? parent?.memory;
      const context = { run: recorded.run, variables, control, clock, log, listener, signal, memory, launcher: this };
      const { rows, files } = options;
      outcome = definition.kind === "job"
        ? await runJob(definition, context, { host: await this.host(), rows, files, onStart: recorded.watch })
        : await this.#transform(definition, context, options, recorded);
    } catch (error) {
      outcome = failed(error, []);
    }

    const recursion = recorded && recursionAround(recorded.run), stopped = !outcome.success && signal.aborted;
    const error = recursion ?? (stopped ? undefined : outcome.error), success = outcome.success && !recursion;
    if (error !== undefined) keep(withoutSecrets(problemLines(error)).slice(0, MAX_LOG_TEXT / 2));
    recorded?.end(success ? "end" : error === undefined ? "stop" : "error", outcome.steps ?? [], error);
    if (recursion && parent) throw recursion;
    const exitStatus = outcome.exitStatus || +!success, runId = recorded?.run.id ?? "";
    return { ...outcome, success, error, exitStatus, logText, runId, ms: clock.elapsed() - startedAt };
  }

  #variablesOf(definition: Definition, launch: LaunchOptions): VariableScope {
    const { kind, parent, parameters, variables, parametersFrom, inheritVariables } = launch;
    if (kind && kind !== definition.kind) {
      const message = `${quoted(basename(definition.file))} is a ${definition.kind}, where a ${kind} is needed`;
      throw new SamovarError("invalid_definition", message);
    }
    const undeclared = undeclaredParameters(definition, parameters);
    if (undeclared.length > 0) throw new DefinitionProblems(undeclared);
    const options = { parent: parent?.variables, inherit: inheritVariables, parameters, variables, parametersFrom };
    return new VariableScope(definition, this.project.settings.variables, options);
  }

  async #transform(
    definition: TransformationDefinition,
    context: RunContext,
    { rows = NO_ROWS }: LaunchOptions,
    recorded: RecordedRun,
  ): Promise<Outcome> {
    const { run: { parent }, variables, clock, log, signal, memory } = context;
    if (!this.#memories.has(definition)) this.#memories.set(definition, { steps: new Map() });
    const compiled = await this.project.compile(definition, {}, {
      planQuery: this.options.planQuery,
      launcher: this,
      variables,
      parentFields: rows.fields.length > 0 ? rows.fields : undefined,
      memory: this.#memories.get(definition),
      // Between two entries of a job, any table or service may have changed.
      occasion: parent?.kind === "transformation" ? parent.id : undefined,
    });
    const endless = compiled.steps.find(({ streaming }) => streaming);
    if (endless) {
      const message = `Step ${quoted(endless.name)} never ends, so ${quoted(definition.name)} can only run as a stream`;
      throw new SamovarError("not_supported", message);
    }
    const results = resultStepsOf(compiled.steps), batches: Batch[] = [], resultFiles = new Set<string>();
    using held = memory && new MemoryBudget(Infinity, memory);
    const collect = (batch: Batch): void => {
      held?.reserve(batchBytes(batch));
      batches.push(batch);
    };
    let steps: readonly StepReport[] = [];
    try {
      await using resources = new Resources();
      await runTransformation(compiled, {
        clock,
        log,
        signal,
        memory,
        context,
        resources,
        resultFiles,
        parentRows: rows.batches,
        sinks: new Map(results.map(({ name }) => [name, collect])),
        onStart: recorded.watch,
        onEnd: (reports) => steps = reports,
      });
    } catch (error) {
      return failed(error, steps);
    }
    return {
      success: true,
      counters: totalOf(steps),
      rows: results.length > 0 ? { fields: results[0].prepared.fields, batches } : NO_ROWS,
      files: [...resultFiles],
      exitStatus: 0,
      steps,
    };
  }
}

function totalOf(steps: readonly StepReport[]): Outcome["counters"] {
  return steps.reduce((sum, { counters }) => addCounters(sum, counters), zeroCounters());
}

function failed(error: unknown, steps: readonly StepReport[]): Outcome {
  const total = totalOf(steps), counters = { ...total, errors: Math.max(1, total.errors) };
  return { success: false, error, counters, rows: NO_ROWS, files: [], exitStatus: 1, steps };
}

function problemLines(error: unknown): string {
  return (error instanceof DefinitionProblems ? problemsOf(error) : [error]).map(describeError).join("\n");
}

/** Keeps the end, where the cause of a failure is. */
function shortened(text: string): string {
  return text.length > MAX_LOG_TEXT ? `…${text.slice(1 - MAX_LOG_TEXT).toWellFormed()}` : text;
}
