import type { TransformationDefinition } from "../engine/definition.ts";
import { describeError, quoted, SamovarError } from "../engine/errors.ts";
import { problemsOf } from "../engine/problems.ts";
import { stepCheckpoint } from "../streaming/log/checkpoints.ts";
import type { ReplayResponse } from "../wire/http.ts";
import type { Caller } from "./api.ts";
import type { Builder } from "./builder.ts";
import { type Legacy, LiveUnit } from "./live/live_unit.ts";
import { StreamingService } from "./live/streaming_service.ts";
import { RegularService, type ServiceSurroundings } from "./regular/regular_service.ts";
import type { ServiceSpec } from "./service_spec.ts";
import type { StreamData } from "./stream_data.ts";
import { type ListedReject, stateOf, type StatusRow } from "./system_tables.ts";
import { isOperator, mayRead, type Service } from "./tables.ts";
import type { Unit } from "./units.ts";

interface Deployed {
  readonly unit: Unit;
  readonly services: readonly Service[];
  readonly live?: LiveUnit;
  readonly builders: readonly Builder[];
  /** What the log was last told is in its way. */
  trouble?: string;
}

/** The units that are in service, and their running streams. */
export class Deployment {
  readonly #surroundings: ServiceSurroundings;
  readonly #deployed = new Map<string, Deployed>();
  /** Set once every stream is to run. */
  #data?: StreamData;

  constructor(surroundings: ServiceSurroundings) {
    this.#surroundings = surroundings;
  }

  get units(): Map<string, Unit> {
    return new Map([...this.#deployed].map(([file, { unit }]) => [file, unit]));
  }

  get services(): Service[] {
    return [...this.#deployed.values()].flatMap(({ services }) => services);
  }

  /** A stream that has no service to speak for it is listed under its own name, as its rejects are. */
  statuses(caller: Caller): StatusRow[] {
    return [...this.#deployed.values()].flatMap(({ unit: { definition: { name } }, services, live }) => {
      const rows: StatusRow[] = services.filter((service) => mayRead(caller, service))
        .map((service) => stateOf(service, caller));
      if (!live || !isOperator(caller) || services.some(({ spec }) => spec.streaming)) return rows;
      return [...rows, { name, kind: "transformation", ...live.state, ...live.main?.stream.figures }];
    });
  }

  streamOf(file: string): LiveUnit | undefined {
    return this.#deployed.get(file)?.live;
  }

  rejects(caller: Caller): ListedReject[] {
    return [...this.#deployed.values()].flatMap(({ unit, services, live }) => {
      const readable = services.filter((service) => mayRead(caller, service)).map(({ spec }) => spec.name);
      const under = (missed: readonly string[]): string[] =>
        missed.length
          ? missed.filter((name) => readable.includes(name))
          : isOperator(caller)
          ? [unit.definition.name]
          : [];
      return [live?.main, ...live?.extras.all ?? []].flatMap((instance) => instance?.book.newest ?? [])
        .flatMap((reject) => under(reject.services).map((service) => ({ ...reject, service })));
    });
  }

  /** Sends rejected messages through again. The name is that under which they are listed. */
  async replay(name: string): Promise<ReplayResponse> {
    const isNamed = (each: { name: string }): boolean => each.name.toLowerCase() === name.toLowerCase();
    const streams = [...this.#deployed.values()].flatMap(({ live }) => live ?? []);
    const serviceOf = ({ unit }: LiveUnit): ServiceSpec | undefined =>
      unit.services.find((spec) => spec.streaming && isNamed(spec));
    const live = streams.find(serviceOf) ?? streams.find(({ unit }) => isNamed(unit.definition));
    if (!live) throw new SamovarError("not_found", `There is no streaming service or transformation ${quoted(name)}`);
    await live.started();
    if (!live.main) throw new SamovarError("unavailable", `${name} is not running`);
    return await live.main.replay(serviceOf(live)?.name);
  }

  /** Replaces what has changed. Returns the problems of edits that were not taken, which only their sources showed. */
  async apply(units: ReadonlyMap<string, Unit>): Promise<SamovarError[]> {
    let waiting = [...units.values()].filter((unit) => this.#deployed.get(unit.definition.file)?.unit !== unit)
      .map((unit) => this.#deploymentOf(unit));
    let removed = [...this.#deployed.keys()].filter((file) => !units.has(file));
    let problems: SamovarError[][];
    // In rounds, because an edit may read a service that another edit adds.
    do {
      problems = await Promise.all(waiting.map((next) => this.#whyNotReplace(next)));
      await this.#swap(removed, waiting.filter((_, i) => problems[i].length === 0));
      waiting = waiting.filter((_, i) => problems[i].length > 0);
      removed = [];
    } while (waiting.length > 0 && waiting.length < problems.length);
    return problems.flat();
  }

  /** Retention no longer waits for a step that has been removed. */
  forgetPlacesOfGoneSteps(data: StreamData): void {
    const all = [...this.#deployed.values()];
    const steps = new Set(
      all.flatMap(({ unit: { definition } }) =>
        definition.steps.map(({ name }) => stepCheckpoint(data.identityOf(definition.name, name).id))
      ),
    );
    for (const { log } of all.flatMap(({ live }) => [...live?.main?.outputs.values() ?? []])) {
      log.checkpoints.forgetUnclaimed(({ name, ofStep }) => ofStep && !steps.has(name));
    }
  }

  /** From now on, every stream runs. */
  serve(data: StreamData): Promise<void> {
    this.#data = data;
    return this.tend();
  }

  /** Tries again what could not reach its sources, and follows changes to input files. */
  async tend(): Promise<void> {
    await Promise.all(Array.from(this.#deployed.values(), (deployed) => this.#tend(deployed)));
  }

  async stop(): Promise<void> {
    this.#data = undefined;
    for (const output of (await this.#stop([...this.#deployed.values()])).outputs.values()) {
      output.endFeeds("has stopped", { suspend: true });
    }
  }

  #deploymentOf(unit: Unit): Deployed {
    const surroundings = this.#surroundings, live = unit.isStream ? new LiveUnit(unit, surroundings) : undefined;
    const services = unit.services.map((spec) =>
      spec.streaming ? new StreamingService(spec, live!, surroundings) : new RegularService(spec, unit, surroundings)
    );
    const builders = [...services, live].flatMap((part) => part && "builder" in part ? [part.builder] : []);
    return { unit, services, live, builders };
  }

  /** A version that works is kept rather than one that is wrong. A source that is merely down is no fault of the edit. */
  async #whyNotReplace(next: Deployed): Promise<SamovarError[]> {
    const works = this.#deployed.get(next.unit.definition.file)?.builders.some(({ outcome }) =>
      outcome?.build && !outcome.error
    );
    const problems = works ? await next.builders[0]?.build().then(() => [], problemsOf) : [];
    return problems?.filter(({ code }) => code !== "unavailable") ?? [];
  }

  async #swap(removed: readonly string[], arriving: readonly Deployed[]): Promise<void> {
    const { log } = this.#surroundings;
    const files = [...removed, ...arriving.map(({ unit }) => unit.definition.file)];
    const legacy = await this.#stop(
      files.flatMap((file) => this.#deployed.get(file) ?? []),
      arriving.map(({ unit }) => unit.definition),
    );
    for (const file of removed) {
      this.#deployed.delete(file);
      log("info", `Unloaded ${file}`);
    }
    for (const deployed of arriving) {
      const { name, file } = deployed.unit.definition;
      deployed.live?.inherit(legacy);
      this.#deployed.set(file, deployed);
      if (this.#data) log("info", `Loaded ${quoted(name)} from ${file}`);
    }
    for (const output of legacy.outputs.values()) output.endFeeds("was removed");
    for (const deployed of arriving) this.#tend(deployed);
  }

  async #stop(leaving: readonly Deployed[], arriving?: readonly TransformationDefinition[]): Promise<Legacy> {
    const legacy: Legacy = { outputs: new Map(), books: new Map() };
    await Promise.all(leaving.map(({ live }) => live?.stop(legacy, arriving)));
    for (const { builders } of leaving) for (const builder of builders) builder.forget();
    return legacy;
  }

  async #tend(deployed: Deployed): Promise<void> {
    const { live, builders } = deployed;
    if (!this.#data) return;
    const unready = builders.filter(({ outcome }) => !outcome || outcome.error);
    const trouble = await Promise.all([live?.serve(this.#data), ...unready.map((builder) => builder.build())])
      .then(() => undefined, describeError);
    if (trouble && trouble !== deployed.trouble) this.#surroundings.log("error", trouble);
    deployed.trouble = trouble;
  }
}
