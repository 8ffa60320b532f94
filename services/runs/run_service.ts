import { relative, resolve } from "node:path";
import type { Clock } from "../../engine/clock.ts";
import { describeError, didYouMean, quoted, SamovarError } from "../../engine/errors.ts";
import type { Log } from "../../engine/log.ts";
import { DefinitionProblems } from "../../engine/problems.ts";
import { type Given, type Launcher, RunControl } from "../../engine/runner/context.ts";
import { undeclaredParameters } from "../../engine/runner/scope.ts";
import type { RunAction, RunDetailJson, RunLogResponse, RunsResponse, StartRunRequest } from "../../wire/runs.ts";
import type { Caller, Runs } from "../api.ts";
import type { LiveUnit } from "../live/live_unit.ts";
import type { Definition, Project } from "../project/project.ts";
import { isAdmin, isOperator } from "../tables.ts";
import { jobsOf, type JobUnit, requireSound } from "./jobs.ts";
import type { RunRegistry } from "./registry.ts";
import { Scheduler } from "./scheduler.ts";
import type { TrackedRun } from "./tracked_run.ts";

const MAX_RUNNING = 100;
/** The user of the runs that a schedule starts. */
const SCHEDULER = "scheduler";

export interface RunServiceOptions {
  /** The wall clock, which may be set back. */
  readonly clock: Clock;
  readonly log: Log;
  readonly registry: RunRegistry;
  /** The project with the edits saved so far. */
  currentProject(): Promise<Project>;
  launcherOf(project: Project): Launcher;
  streamOf(file: string): LiveUnit | undefined;
}

interface Launched {
  readonly file: string;
  readonly stopping: AbortController;
  readonly ended: Promise<unknown>;
}

/** Starts jobs and transformations, by schedule and on request, and steers them and the streams. */
export class RunService implements Runs {
  readonly #options: RunServiceOptions;
  readonly #scheduler: Scheduler;
  readonly #launched = new Set<Launched>();
  #jobs: ReadonlyMap<string, JobUnit> = new Map();
  #phase: "idle" | "serving" | "stopped" = "idle";

  constructor(options: RunServiceOptions) {
    this.#options = options;
    this.#scheduler = new Scheduler(options.clock, (file) => this.#runScheduled(this.#jobs.get(file)!));
  }

  /** Takes the project's jobs, and gives their problems. A run that is under way goes on as it began. */
  async load(project: Project): Promise<SamovarError[]> {
    const { jobs, problems } = await jobsOf(project, this.#jobs);
    this.#jobs = jobs;
    if (this.#phase === "serving") this.serve();
    return problems;
  }

  /** From now on, schedules are kept. */
  serve(): void {
    if (this.#phase === "stopped") return;
    this.#phase = "serving";
    this.#scheduler.set(new Map([...this.#jobs].flatMap(([file, { schedule }]) => schedule ? [[file, schedule]] : [])));
  }

  async stop(): Promise<void> {
    this.#phase = "stopped";
    this.#scheduler.set(new Map());
    await Promise.all(Array.from(this.#launched, stopped));
  }

  list(caller: Caller): RunsResponse {
    requireReader(caller);
    const schedules = [...this.#jobs].flatMap(([file, { project, definition: { name }, schedule }]) => {
      if (!schedule) return [];
      const { expression, timeZone } = schedule, time = this.#scheduler.nextTime(file) ?? Infinity;
      const next = time < Infinity ? new Date(time).toISOString() : undefined;
      return [{ name, file: relative(project.directory, file), schedule: expression, timeZone, next }];
    });
    return { runs: this.#options.registry.all.map((tracked) => tracked.summary()), schedules };
  }

  describe(id: string, caller: Caller): RunDetailJson {
    requireReader(caller);
    return this.#options.registry.find(id).detail(id);
  }

  log(id: string, after: number, caller: Caller): Promise<RunLogResponse> {
    requireReader(caller);
    return this.#options.registry.find(id).log.read(after);
  }

  async control(id: string, action: RunAction, caller: Caller): Promise<RunDetailJson> {
    requireAdmin(caller);
    const tracked = this.#options.registry.find(id), root = tracked.run.id;
    if (id !== root) throw new SamovarError("conflict", `This run is a part of the run ${root}; ${action} that`);
    if (!tracked.isActive) throw new SamovarError("conflict", "This run has ended");
    tracked.log.add("info", `${caller.name} asked to ${action}`);
    await tracked.controls[action]();
    return tracked.detail();
  }

  async start(request: StartRunRequest, caller: Caller): Promise<RunDetailJson> {
    requireAdmin(caller);
    const project = await this.#options.currentProject(), definition = definitionIn(project, request);
    const stream = this.#options.streamOf(definition.file);
    if (stream) return (await this.#restart(stream, request)).detail();

    const problems = undeclaredParameters(definition, request.parameters);
    if (problems.length > 0) throw new SamovarError("undefined_parameter", problems[0].message);
    if (definition.kind === "job") {
      await requireSound(project, definition);
      if (definition.schedule !== undefined && this.#isRunning(definition.file)) {
        throw new SamovarError(
          "conflict",
          `${quoted(definition.name)} is running, and a scheduled job never overlaps itself`,
        );
      }
    }
    const parameters = Object.entries(request.parameters ?? {}).map(([name, value]): [string, Given] => [
      name,
      value === null ? null : { value: String(value), origin: "caller" },
    ]);
    const { started, ended } = this.#launch(project, definition, caller.name, Object.fromEntries(parameters));
    const tracked = await started;
    if (request.wait) await ended;
    return tracked.detail();
  }

  async #restart(stream: LiveUnit, { parameters = {}, wait }: StartRunRequest): Promise<TrackedRun> {
    const { name, file } = stream.unit.definition;
    if (wait || Object.keys(parameters).length > 0) {
      throw new SamovarError("invalid_request", `${quoted(name)} is a stream, which takes no "parameters" or "wait"`);
    }
    const latest = (): TrackedRun | undefined =>
      this.#options.registry.all.find(({ run, controls }) => controls.isStream && run.file === file);
    if (latest()?.isActive) throw new SamovarError("conflict", `The stream ${quoted(name)} has not been stopped`);
    await stream.restart();
    const tracked = latest();
    if (tracked) return tracked;
    throw new SamovarError("unavailable", `${name} is being restarted; try again`);
  }

  #runScheduled({ project, definition }: JobUnit): void {
    const { log } = this.#options, name = quoted(definition.name);
    if (this.#isRunning(definition.file)) return log("warn", `${name} is still running, so this time is skipped`);
    const complain = (error: unknown): void => log("error", `${name} could not start: ${describeError(error)}`);
    try {
      this.#launch(project, definition, SCHEDULER).started.catch(complain);
    } catch (error) {
      complain(error);
    }
  }

  #isRunning(file: string): boolean {
    return this.#launched.values().some((launched) => launched.file === file);
  }

  #launch(
    project: Project,
    { name, file }: Definition,
    user: string,
    parameters?: Record<string, Given>,
  ): { started: Promise<TrackedRun>; ended: Promise<unknown> } {
    if (this.#phase === "stopped") throw new SamovarError("unavailable", "The server is shutting down");
    if (this.#launched.size >= MAX_RUNNING) {
      throw new SamovarError("too_many_queries", `${MAX_RUNNING} runs are under way; try again later`);
    }
    const { clock, registry, launcherOf } = this.#options, control = new RunControl(), stopping = new AbortController();
    const { listener, log, started } = registry.track({
      isStream: false,
      pause: () => control.pause(),
      resume: () => control.resume(),
      stop: () => stopped(launched),
    }, `${quoted(name)}: `);
    const options = { user, parameters, control, clock, listener, log, signal: stopping.signal };
    const ended = launcherOf(project).launch(file, options).then(({ error }) => error, (error) => error)
      .finally(() => this.#launched.delete(launched));
    const launched: Launched = { file, stopping, ended };
    this.#launched.add(launched);
    return { started: Promise.race([started, ended.then((error) => Promise.reject(error))]), ended };
  }
}

async function stopped({ stopping, ended }: Launched): Promise<void> {
  stopping.abort(new SamovarError("cancelled", "The run was stopped"));
  await ended;
}

/** Only a file that belongs to the project can be named, so no path leads out of it. */
function definitionIn(project: Project, { name, file }: StartRunRequest): Definition {
  const all = [...project.jobs, ...project.transformations];
  const path = file === undefined ? undefined : resolve(project.directory, file);
  const found = all.filter((each) => each.file === path || each.name.toLowerCase() === name?.toLowerCase());
  if (found.length === 1) return found[0];
  if (found.length > 1) {
    const files = found.map((each) => relative(project.directory, each.file)).join(" and ");
    throw new SamovarError("ambiguous_name", `${files} have this name; send "file"`);
  }
  const broken = project.problems.filter(({ place }) => path && place?.file === path);
  if (broken.length > 0) throw new DefinitionProblems(broken);
  const hint = name === undefined ? "" : didYouMean(name, all.map((each) => each.name));
  throw new SamovarError("not_found", `The project has no job or transformation ${quoted(name ?? file!)}${hint}`);
}

function requireReader(caller: Caller): void {
  if (isOperator(caller)) return;
  throw new SamovarError("forbidden", "Seeing runs needs the role admin or operations");
}

function requireAdmin(caller: Caller): void {
  if (!isAdmin(caller)) throw new SamovarError("forbidden", "Starting or steering a run needs the role admin");
}
