import { resolve } from "node:path";
import { batchOf } from "../engine/batch.ts";
import { systemClock } from "../engine/clock.ts";
import type { Engine, TransformationDefinition } from "../engine/definition.ts";
import { quoted } from "../engine/errors.ts";
import type { RunListener, StepReport } from "../engine/events.ts";
import type { JobDefinition } from "../engine/jobs/definition.ts";
import type { Log } from "../engine/log.ts";
import { DefinitionProblems } from "../engine/problems.ts";
import { undeclaredParameters } from "../engine/runner/scope.ts";
import type { Field } from "../engine/types.ts";
import type { Host } from "../services/host.ts";
import { type LauncherOptions, ProjectLauncher } from "../services/launcher.ts";
import { dataFolderOf } from "../services/project/files.ts";
import { Project } from "../services/project/project.ts";
import { explainOnSpark } from "../services/project/spark.ts";
import { runOnce } from "../services/run_once.ts";
import { Threads } from "../services/threads/threads.ts";
import { type Assignments, type Format, UsageError } from "./arguments.ts";
import { martOf } from "./data_folder.ts";
import { localUser } from "./local_user.ts";
import { showProgress } from "./progress.ts";
import { type ResultWriter, resultWriter } from "./result_writer.ts";
import { stopSignal } from "./signals.ts";
import { Table } from "./table.ts";
import { ignoreClosedOutput, OutputClosed, printLines, tell, tellFailure } from "./terminal.ts";

export interface RunOptions {
  param?: Assignments;
  var?: Assignments;
  print?: string;
  engine?: Engine;
  explain?: boolean;
  format: Format;
  data?: string;
}

interface Surroundings {
  readonly user: string;
  readonly log: Log;
  readonly listener: RunListener;
  readonly signal: AbortSignal;
}

/** A file that is ready to run. It resolves to whether it finished, and throws if it failed. */
type Runnable = (surroundings: Surroundings) => Promise<boolean>;

export async function run(path: string, options: RunOptions, log: Log): Promise<number> {
  const signal = stopSignal(), file = resolve(path);
  const project = await Project.around(file, { variables: options.var, data: options.data });
  const definition = await project.load(file), dataDirectory = dataFolderOf(project.directory, options.data);
  const isJob = definition.kind === "job";
  await using parts = new AsyncDisposableStack();
  const mart = parts.use(martOf(project, dataDirectory, log));
  let host: Promise<Host> | undefined;
  const openHost = async (): Promise<Host> => {
    const { Host } = await import("../services/host.ts");
    return parts.adopt(
      await Host.open({ project, dataDirectory, log, listener: mart.listener, mart }),
      (opened) => opened.stop(),
    );
  };
  const launching: LauncherOptions = {
    planQuery: async (...query) => (await (host ??= openHost())).planQuery(...query),
    mart,
  };
  if (options.explain) {
    if (isJob || (options.engine ?? definition.engine) !== "spark") {
      throw new UsageError("--explain shows a transformation's Spark SQL, so it needs one, and --engine spark");
    }
    const compiled = await project.compile(definition, options.param, { ...launching, engine: "local" });
    await printLines((await explainOnSpark(compiled)).trimEnd().split("\n"));
    return 0;
  }
  // A file that cannot run fails here, before a data folder is made for it.
  const runnable = isJob
    ? await readyJob(project, definition, options, launching)
    : await readyTransformation(project, definition, options, launching);

  let steps = (): readonly StepReport[] => [];
  const listener: RunListener = (event) => {
    mart.listener(event);
    if (!("run" in event) || event.run.parent || event.run.file !== definition.file) return;
    if (event.type === "started") steps = event.progress ?? steps;
    // The last event comes however the run ends.
    if (event.type === "ended") steps = () => event.outcome.steps;
  };
  const hideProgress = showProgress(() => steps(), isJob);
  const tellSteps = (): void => tellCounts(isJob ? "entry" : "step", steps());
  try {
    const finished = await runnable({ user: localUser(), log, listener, signal }).finally(hideProgress);
    tellSteps();
    if (!finished) tellFailure("error: The run was stopped before it finished");
    return finished ? 0 : 1;
  } catch (error) {
    if (!(error instanceof OutputClosed)) tellSteps();
    throw error;
  }
}

async function readyJob(
  project: Project,
  job: JobDefinition,
  { param: parameters, print, engine }: RunOptions,
  launching: LauncherOptions,
): Promise<Runnable> {
  if (print !== undefined) throw new UsageError(`--print shows a step's rows, but ${quoted(job.name)} is a job`);
  if (engine === "spark") {
    throw new UsageError(`${quoted(job.name)} is a job; give its transformations "engine: spark" instead`);
  }
  const undeclared = undeclaredParameters(job, parameters);
  if (undeclared.length > 0) throw new DefinitionProblems(undeclared);
  await (await import("../services/runs/jobs.ts")).requireSound(project, job);
  return async (surroundings) => {
    const launcher = new ProjectLauncher(project, launching);
    const { success, error } = await launcher.launch(job.file, { ...surroundings, parameters });
    if (error !== undefined) throw error;
    return success;
  };
}

async function readyTransformation(
  project: Project,
  definition: TransformationDefinition,
  { param, print, format, engine }: RunOptions,
  launching: LauncherOptions,
): Promise<Runnable> {
  const compiled = await project.compile(definition, param, { ...launching, engine });
  return async (surroundings) => {
    const outputClosed = new AbortController();
    let writer: ResultWriter | undefined;
    await using threads = new Threads(systemClock, project.settings.limits.threads);
    try {
      const status = await runOnce(compiled, {
        ...surroundings,
        threads,
        signal: AbortSignal.any([surroundings.signal, outputClosed.signal]),
        print: print === undefined ? undefined : {
          step: print,
          begin: (fields) => void (writer = resultWriter(format, fields)),
          rows: (batch) =>
            writer!.rows(batch).catch((error) => {
              ignoreClosedOutput(error);
              outputClosed.abort(error);
            }),
        },
      });
      // Stopping is how a stream ends. Any other run that is stopped has left work undone.
      const finished = status === "end" || compiled.steps.some((step) => step.streaming);
      outputClosed.signal.throwIfAborted();
      await (finished ? writer?.end() : writer?.abandon())?.catch(ignoreClosedOutput);
      return finished;
    } catch (error) {
      await writer?.abandon().catch(ignoreClosedOutput);
      throw error;
    }
  };
}

/** For `run --help FILE`. */
export async function parameterHelp(path: string): Promise<string[]> {
  const { name, description, parameters } = await (await Project.around(path)).load(path);
  const fields = ["parameter", "default", "description"].map((name): Field => ({ name, type: "string" }));
  const rows = Object.entries(parameters).map(([name, each]) => [name, each.default ?? null, each.description ?? ""]);
  const table = rows.length > 0 ? new Table(fields).lines([batchOf(fields, rows)]) : ["It has no parameters."];
  return ["", description ? `${name}: ${description.trim()}` : name, ...table];
}

const COUNTS = ["input", "read", "written", "output", "rejected", "errors"] as const;

function tellCounts(heading: string, steps: readonly StepReport[]): void {
  if (steps.length === 0) return;
  const fields: Field[] = [
    { name: heading, type: "string" },
    ...[...COUNTS, "ms"].map((name): Field => ({ name, type: "integer" })),
  ];
  const rows = steps.map((step) => [step.name, ...COUNTS.map((name) => step.counters[name]), Math.round(step.busyMs)]);
  tell(...new Table(fields).lines([batchOf(fields, rows)]));
}
