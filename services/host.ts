import { type Clock, sleep, systemClock } from "../engine/clock.ts";
import { describeError, messageOf, quoted, SamovarError } from "../engine/errors.ts";
import type { RunListener } from "../engine/events.ts";
import type { Log } from "../engine/log.ts";
import type { ProjectQuery } from "../engine/step.ts";
import type { Variables } from "../engine/variables.ts";
import type { Mart } from "../mart/mod.ts";
import { ingest, type IngestRequest } from "../streaming/http/ingest.ts";
import type { Claimant } from "../streaming/intake/doors.ts";
import type { EmbeddedBroker } from "../streaming/mqtt/embedded_broker.ts";
import { type SteadyClock, steadyClock } from "../streaming/steady_clock.ts";
import type { ReplayResponse, ServiceJson } from "../wire/http.ts";
import type { OverviewResponse } from "../wire/overview.ts";
import type { TestReport, TestRequest } from "../wire/test_report.ts";
import type {
  Caller,
  Figures,
  QueryDescription,
  QueryRequest,
  QueryResult,
  Services,
  SessionDefaults,
  SubscribeRequest,
  Subscription,
} from "./api.ts";
import { claimsOf } from "./claims.ts";
import { ProjectDashboards } from "./dashboards/dashboards.ts";
import { Deployment } from "./deployment.ts";
import { answerFor, resultFor, serviceFor, subscriptionFor } from "./discretion.ts";
import { ProjectFiles } from "./editing/project_files.ts";
import { type Exposure, requireProtection } from "./exposure.ts";
import { isLoopback } from "./project/loopback.ts";
import { ProjectLauncher } from "./launcher.ts";
import { martTables } from "./mart_tables.ts";
import { Overview } from "./overview.ts";
import type { Project } from "./project/project.ts";
import { watchProject } from "./project/watch.ts";
import { Governor } from "./query/governor.ts";
import { Queries } from "./query/queries.ts";
import { QueryTally } from "./query/tally.ts";
import { testService } from "./query/test_report.ts";
import { ServiceCache } from "./regular/cache.ts";
import { RunRegistry } from "./runs/registry.ts";
import { RunService } from "./runs/run_service.ts";
import { NewStreams } from "./sampling/new_streams.ts";
import { StreamData } from "./stream_data.ts";
import { stateOf, systemTables } from "./system_tables.ts";
import { isAdmin, isOperator, mayRead, mayUse, type Service, type Tables } from "./tables.ts";
import { Threads } from "./threads/threads.ts";
import { distinctProblems, type Unit, unitsOf } from "./units.ts";

const UPKEEP_MS = 2000;
const TIDY_MS = 60_000;
/** How long the start waits for sources to tell their columns. A slower one is listed as starting. */
const FIRST_LOOK_MS = 5000;

export interface HostOptions {
  readonly project: Project;
  readonly dataDirectory: string;
  readonly log: Log;
  readonly listener: RunListener;
  readonly clock?: Clock;
  /** For the embedded broker's port. */
  readonly exposure?: Exposure;
  /** The embedded broker stays out of other machines' reach, whatever the project says. */
  readonly loopbackOnly?: boolean;
  /** For `mart.*`, the record of queries, and the job entry `mart-clean`. */
  readonly mart?: Mart;
  /** In place of its own. */
  readonly threads?: Threads;
}

/** A project's services, for every door to query. */
export class Host implements Services {
  readonly runs: RunService;
  readonly files: ProjectFiles;
  readonly newStreams: NewStreams;
  readonly dashboards = new ProjectDashboards();
  readonly #options: HostOptions;
  readonly #clock: SteadyClock;
  readonly #governor: Governor;
  readonly #cache: ServiceCache;
  readonly #threads: Threads;
  readonly #queries: Queries;
  readonly #tally = new QueryTally();
  readonly #deployment: Deployment;
  readonly #overview = new Overview((caller) => this.#deployment.statuses(caller));
  readonly #martTables: Tables;
  readonly #stopped = new AbortController();
  #project: Project;
  #data?: StreamData;
  #tidiedAt = 0;
  #timeZone = "UTC";
  #problems: readonly SamovarError[] = [];
  #broker?: { readonly settings: string; readonly running?: EmbeddedBroker };
  /** Changes to what is running happen one at a time. */
  #changing: Promise<void> = Promise.resolve();

  private constructor(options: HostOptions) {
    const { limits } = options.project.settings;
    const clock = this.#clock = steadyClock(options.clock ?? systemClock);
    const governor = this.#governor = new Governor(clock, limits);
    const cache = this.#cache = new ServiceCache(clock, limits.cacheSize);
    const threads = this.#threads = options.threads ?? new Threads(clock, limits.threads);
    const tablesFor = (caller: Caller): Tables => this.#tablesFor(caller);
    const queries = this.#queries = new Queries({
      clock,
      governor,
      tablesFor,
      timeZone: () => this.#timeZone,
      onQuery: (report) => options.mart?.recordQuery(report),
    });
    const wall = options.clock ?? systemClock;
    const registry = new RunRegistry({ ...options, clock: wall }, options.project.directory);
    const planQuery = this.planQuery.bind(this);
    this.runs = new RunService({
      clock: wall,
      log: options.log,
      registry,
      currentProject: () => this.#takeEdits().then(() => this.#project),
      launcherOf: (project) => new ProjectLauncher(project, { planQuery, mart: options.mart }),
      streamOf: (file) => this.#deployment.streamOf(file),
    });
    this.files = new ProjectFiles({
      dataDirectory: options.dataDirectory,
      clock,
      governor,
      planQuery,
      loaded: () => ({ project: this.#project, units: this.#deployment.units, problems: this.#problems }),
      reload: () => this.#takeEdits(),
      streamOf: (file) => this.#deployment.streamOf(file),
    });
    this.newStreams = new NewStreams({ clock, files: this.files, project: () => this.#project });
    this.#deployment = new Deployment({ ...options, clock, governor, cache, registry, queries, threads });
    this.#martTables = martTables(options.mart);
    this.#options = options;
    this.#project = options.project;
  }

  /** Checks the project and lists its services. Nothing runs or connects yet. */
  static async open(options: HostOptions): Promise<Host> {
    const host = new Host(options);
    await host.#load();
    return host;
  }

  get problems(): readonly SamovarError[] {
    return this.#problems;
  }

  /** Runs every stream, and reloads files as they change. */
  async serve(): Promise<void> {
    const { project: { directory }, dataDirectory, log } = this.#options, { signal } = this.#stopped;
    for (const problem of this.#problems) log("error", describeError(problem));
    const data = this.#data = await StreamData.open(dataDirectory, this.#clock);
    await this.#claimDoors(this.#deployment.units, { only: true });
    await this.#applyBroker();
    watchProject(directory, dataDirectory, () => {
      this.#changing = this.#changing.then(() => this.#reload()).catch((error) => log("error", messageOf(error)));
    }, signal);
    const starting = this.#deployment.serve(data);
    await Promise.race([starting, sleep(this.#clock, FIRST_LOOK_MS, signal)]);
    await this.#tidy(log);
    this.runs.serve();
    this.#keepUp();
  }

  async stop(): Promise<void> {
    this.#stopped.abort();
    await Promise.all([this.#changing, this.runs.stop()]);
    await this.#deployment.stop();
    await this.#threads[Symbol.asyncDispose]();
    await this.#broker?.running?.close();
    await this.#data?.[Symbol.asyncDispose]();
  }

  list(caller: Caller): ServiceJson[] {
    return this.#readableBy(caller).map((service) => serviceFor(caller, service.describe()));
  }

  async query(request: QueryRequest, caller: Caller, signal?: AbortSignal): Promise<QueryResult> {
    const running = this.#tally.count(this.#queries.run(request, caller, { signal }), signal);
    return resultFor(caller, await answerFor(caller, running));
  }

  figures(caller: Caller): Figures {
    const services = this.#readableBy(caller).map((service) => stateOf(service, caller));
    return { services, queries: this.#tally, runningQueries: this.#governor.running, cache: this.#cache.figures };
  }

  overview(caller: Caller): OverviewResponse {
    return this.#overview.describe(caller, this.#problems, this.#project.directory);
  }

  describe(request: QueryRequest, caller: Caller): Promise<QueryDescription> {
    return answerFor(caller, this.#tally.countFailure(this.#queries.describe(request, caller)));
  }

  sessionDefaults(caller: Caller): SessionDefaults {
    const parameterNames = this.#readableBy(caller).flatMap((service) => service.parameterNames ?? []);
    return { timeZone: this.#timeZone, parameterNames };
  }

  async subscribe(request: SubscribeRequest, caller: Caller): Promise<Subscription> {
    return subscriptionFor(caller, await answerFor(caller, this.#queries.subscribe(request, caller)));
  }

  clearCache(name: string, caller: Caller): void {
    this.#serviceNamed(name, caller).clearCache();
  }

  async test(name: string, request: TestRequest, caller: Caller, signal: AbortSignal): Promise<TestReport> {
    const { spec } = this.#serviceNamed(name, caller);
    if (!isAdmin(caller)) {
      throw new SamovarError("forbidden", "A test shows how a service is made, so it needs the role admin");
    }
    return await testService(spec.name, request, { queries: this.#queries, caller, clock: this.#clock, signal });
  }

  async replay(name: string, caller: Caller): Promise<ReplayResponse> {
    if (!isAdmin(caller)) throw new SamovarError("forbidden", "A replay needs the role admin");
    // An edit that was saved just now is probably the fix that this replay is for.
    await this.#takeEdits();
    return await this.#deployment.replay(name);
  }

  ingest(name: string, request: IngestRequest, caller: Caller): Promise<number> {
    return ingest(this.#data!.doors, name, request, {
      name: caller.name,
      mayUse: (access) => mayUse(caller, "ingest", name, access),
    });
  }

  /** For the steps of a transformation that is run outside this host. */
  planQuery(sql: string, variable: Variables, window?: unknown): Promise<ProjectQuery> {
    return this.#queries.forStep({ sql, variable, window });
  }

  #readableBy(caller: Caller): Service[] {
    return this.#deployment.services.filter((service) => mayRead(caller, service));
  }

  #serviceNamed(name: string, caller: Caller): Service {
    const service = this.#readableBy(caller).find(({ spec }) => spec.name.toLowerCase() === name.toLowerCase());
    if (!service) throw new SamovarError("not_found", `There is no service ${quoted(name)}`);
    return service;
  }

  #tablesFor(caller: Caller): Tables {
    const tables = systemTables(
      caller,
      () => this.#deployment.statuses(caller),
      () => this.#deployment.rejects(caller),
    );
    if (isOperator(caller)) this.#martTables.forEach((table, name) => tables.set(name, table));
    for (const service of this.#readableBy(caller)) tables.set(service.spec.name.toLowerCase(), service);
    return tables;
  }

  async #load(): Promise<void> {
    const { settings, settingsBroken } = this.#project;
    if (!settingsBroken) {
      this.#timeZone = settings.timeZone;
      this.#governor.limits = settings.limits;
      this.#cache.capacity = settings.limits.cacheSize;
      this.#threads.size = settings.limits.threads;
    }
    this.dashboards.load(this.#project);
    const { units, problems } = await unitsOf(this.#project, this.#deployment.units);
    // A consumer's messages wait for it from before it starts, and until it is gone for good.
    await this.#claimDoors(units, { only: false });
    this.#problems = distinctProblems([
      ...problems,
      ...await this.#deployment.apply(units),
      ...await this.runs.load(this.#project),
    ]);
    await this.#claimDoors(this.#deployment.units, { only: true });
  }

  async #claimDoors(units: ReadonlyMap<string, Unit>, options: { only: boolean }): Promise<void> {
    const data = this.#data, claimants = new Map<string, Claimant>();
    if (!data) return;
    for (const unit of units.values()) {
      const isDown = (): boolean =>
        this.#deployment.services.some((service) =>
          unit.services.includes(service.spec) && service.spec.streaming && service.describe().reason !== undefined
        );
      for (const each of await claimsOf(unit)) {
        claimants.set(data.identityOf(each.transformation, each.step).id, { ...each, isDown });
      }
    }
    data.doors.claim(claimants, options);
  }

  #takeEdits(): Promise<void> {
    return this.#changing = this.#changing.then(() => this.#reload()).catch(() => {});
  }

  async #reload(): Promise<void> {
    if (this.#stopped.signal.aborted) return;
    const known = new Set(this.#problems.map(describeError));
    this.#project = await this.#project.reopen();
    // First, because a consumer looks for the embedded broker as it starts.
    await this.#applyBroker().catch((error) => this.#options.log("error", messageOf(error)));
    await this.#load();
    for (const line of this.#problems.map(describeError)) if (!known.has(line)) this.#options.log("error", line);
    await this.#tidy(this.#options.log);
  }

  async #tidy(log?: Log): Promise<void> {
    this.#tidiedAt = this.#clock.now();
    if (this.#data) this.#deployment.forgetPlacesOfGoneSteps(this.#data);
    await this.#data?.tidy([...this.#deployment.units.values()], log).catch((error) =>
      log?.("error", messageOf(error))
    );
  }

  async #applyBroker(): Promise<void> {
    const { settings: { broker }, settingsBroken } = this.#project;
    const settings = JSON.stringify(broker ?? null);
    if (settingsBroken || settings === this.#broker?.settings) return;
    const { exposure = {}, loopbackOnly, log } = this.#options;
    const listenOn = broker && (isLoopback(broker.host) || !loopbackOnly) ? broker.host : "127.0.0.1";
    requireProtection("The embedded MQTT broker", listenOn, exposure);
    await this.#broker?.running?.close();
    const { doors } = this.#data!;
    this.#broker = doors.broker = undefined;
    const running = broker &&
      await (await import("../streaming/mqtt/embedded_broker.ts")).startBroker(
        { ...broker, listenOn, tls: exposure.tls },
        doors,
        log,
      );
    this.#broker = { settings, running };
    doors.broker = this.#broker.running;
  }

  async #keepUp(): Promise<void> {
    const { signal } = this.#stopped;
    for (await sleep(this.#clock, UPKEEP_MS, signal); !signal.aborted; await sleep(this.#clock, UPKEEP_MS, signal)) {
      this.#cache.sweep();
      this.#overview.sample(this.#clock.now());
      // Not awaited: one source that hangs must not hold up the care of the others.
      this.#deployment.tend();
      if (this.#clock.now() - this.#tidiedAt >= TIDY_MS) this.#tidy();
    }
  }
}
