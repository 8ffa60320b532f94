import { type Clock, systemClock } from "../engine/clock.ts";
import { describeError, messageOf, type SamovarError } from "../engine/errors.ts";
import type { RunListener } from "../engine/events.ts";
import type { Log } from "../engine/log.ts";
import { feedIdOf } from "../streaming/feeds/feeds.ts";
import { type EmbeddedBroker, startBroker } from "../streaming/mqtt/embedded_broker.ts";
import { steadyClock } from "../streaming/steady_clock.ts";
import type { ServiceJson, SqlRequest } from "../wire/http.ts";
import type { Caller, QueryResult, Services, SubscribeRequest, Subscription } from "./api.ts";
import { Deployment } from "./deployment.ts";
import { lastingIdentities } from "./identity.ts";
import type { Project } from "./project/project.ts";
import { watchProject } from "./project/watch.ts";
import { type CallerCatalog, prepareQuery, runQuery, streamOf } from "./query.ts";
import { StreamingService } from "./streaming_service.ts";
import { systemTables } from "./system_tables.ts";
import { mayRead, type Service, type TableSource } from "./tables.ts";
import { unitsOf } from "./units.ts";

/** How often retention frees the rows of a stream that has gone quiet. */
const TRIM_MS = 10_000;

export interface HostOptions {
  readonly project: Project;
  readonly dataDirectory: string;
  readonly log: Log;
  readonly listener: RunListener;
  readonly clock?: Clock;
}

/** A project's services, for every door to query. */
export class Host implements Services {
  readonly #options: HostOptions;
  readonly #clock: Clock;
  readonly #deployment: Deployment;
  readonly #stopped = new AbortController();
  #project: Project;
  #timeZone = "UTC";
  #problems: readonly SamovarError[] = [];
  #broker?: { readonly settings: string; readonly running?: EmbeddedBroker };
  /** Changes to what is running happen one at a time. */
  #changing: Promise<void> = Promise.resolve();
  #cancelTrim?: () => void;

  private constructor(options: HostOptions) {
    this.#options = options;
    this.#project = options.project;
    this.#clock = steadyClock(options.clock ?? systemClock);
    this.#deployment = new Deployment({ ...options, clock: this.#clock });
  }

  /** Compiles the project and lists its services. Nothing runs yet. */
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
    const { project: { directory }, dataDirectory, log } = this.#options;
    for (const problem of this.#problems) log("error", describeError(problem));
    await this.#applyBroker();
    this.#deployment.startAll(await lastingIdentities(dataDirectory));
    watchProject(directory, () => {
      this.#changing = this.#changing.then(() => this.#reload()).catch((error) => log("error", messageOf(error)));
    }, this.#stopped.signal);
    this.#trimLater();
  }

  async stop(): Promise<void> {
    this.#stopped.abort();
    this.#cancelTrim?.();
    await this.#changing;
    await this.#deployment.stop();
    await this.#broker?.running?.close();
  }

  list(caller: Caller): ServiceJson[] {
    return this.#readableBy(caller).map((service) => service.describe());
  }

  query(request: SqlRequest, caller: Caller, signal?: AbortSignal): Promise<QueryResult> {
    return runQuery(request, caller, this.#catalogFor(caller), signal ?? new AbortController().signal);
  }

  async subscribe(request: SubscribeRequest, caller: Caller): Promise<Subscription> {
    const prepared = await prepareQuery(request, this.#catalogFor(caller));
    const service = streamOf(prepared);
    const query = service.windowQuery(prepared.plan, request.window);
    service.feeds.checkRoom(query);
    this.#deployment.ensureRunning(service.unit, caller);
    return {
      feed: feedIdOf(query),
      fields: prepared.plan.fields,
      watch: (viewer) => service.feeds.watch(query, viewer, request.after),
    };
  }

  #readableBy(caller: Caller): Service[] {
    return this.#deployment.services.filter((service) => mayRead(caller, service));
  }

  #catalogFor(caller: Caller): CallerCatalog {
    const services = this.#readableBy(caller);
    const tables = new Map<string, TableSource>(services.map((service) => [service.spec.name.toLowerCase(), service]));
    const rejects = (): ReturnType<Deployment["rejects"]> => this.#deployment.rejects(caller);
    for (const [name, table] of systemTables(services, rejects)) tables.set(`system.${name}`, table);
    return { tables, timeZone: this.#timeZone, clock: this.#clock };
  }

  async #load(): Promise<void> {
    if (!this.#project.settingsBroken) this.#timeZone = this.#project.settings.timeZone;
    const { units, problems } = await unitsOf(this.#project, this.#deployment.units);
    this.#problems = problems;
    await this.#deployment.apply(units);
  }

  async #reload(): Promise<void> {
    if (this.#stopped.signal.aborted) return;
    const known = new Set(this.#problems.map(describeError));
    this.#project = await this.#project.reopen();
    await this.#load();
    for (const line of this.#problems.map(describeError)) if (!known.has(line)) this.#options.log("error", line);
    await this.#applyBroker();
  }

  async #applyBroker(): Promise<void> {
    const { settings: { broker }, settingsBroken } = this.#project;
    const settings = JSON.stringify(broker ?? null);
    if (settingsBroken || settings === this.#broker?.settings) return;
    await this.#broker?.running?.close();
    this.#broker = undefined;
    this.#broker = { settings, running: broker && await startBroker(broker, this.#options.log) };
  }

  #trimLater(): void {
    this.#cancelTrim = this.#clock.after(TRIM_MS, () => {
      for (const service of this.#deployment.services) if (service instanceof StreamingService) service.log.trim();
      this.#trimLater();
    });
  }
}
