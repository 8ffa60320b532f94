import { describeError, quoted, type SamovarError } from "../engine/errors.ts";
import { problemsOf } from "../engine/problems.ts";
import type { RejectList } from "../streaming/rejects.ts";
import type { Caller } from "./api.ts";
import type { Builder } from "./builder.ts";
import { type Identities, LiveUnit } from "./live/live_unit.ts";
import type { Output } from "./live/outputs.ts";
import { StreamingService } from "./live/streaming_service.ts";
import { RegularService, type ServiceSurroundings } from "./regular/regular_service.ts";
import type { ListedReject } from "./system_tables.ts";
import { isAdmin, mayRead, type Service } from "./tables.ts";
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
  #identities?: Identities;

  constructor(surroundings: ServiceSurroundings) {
    this.#surroundings = surroundings;
  }

  get units(): Map<string, Unit> {
    return new Map([...this.#deployed].map(([file, { unit }]) => [file, unit]));
  }

  get services(): Service[] {
    return [...this.#deployed.values()].flatMap(({ services }) => services);
  }

  rejects(caller: Caller): ListedReject[] {
    const listed = (list: RejectList | undefined, service: string): ListedReject[] =>
      list?.newest.map((reject) => ({ ...reject, service })) ?? [];
    return [...this.#deployed.values()].flatMap(({ unit, services, live }) => [
      ...services.filter((service) => mayRead(caller, service)).flatMap(({ spec }) =>
        [live?.main, ...live?.extras.all ?? []].flatMap((instance) =>
          listed(instance?.outputs.get(spec)?.rejects, spec.name)
        )
      ),
      ...isAdmin(caller) ? listed(live?.main?.otherRejects, unit.definition.name) : [],
    ]);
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

  /** From now on, every stream runs. */
  serve(identities: Identities): Promise<void> {
    this.#identities = identities;
    return this.tend();
  }

  /** Tries again what could not reach its sources, follows changes to input files, and frees expired rows. */
  async tend(): Promise<void> {
    await Promise.all(Array.from(this.#deployed.values(), (deployed) => this.#tend(deployed)));
  }

  async stop(): Promise<void> {
    this.#identities = undefined;
    for (const output of (await this.#stop([...this.#deployed.values()])).values()) output.endFeeds("has stopped");
  }

  #deploymentOf(unit: Unit): Deployed {
    const surroundings = this.#surroundings, live = unit.isStream ? new LiveUnit(unit, surroundings) : undefined;
    const services = unit.services.map((spec) =>
      spec.streaming
        ? new StreamingService(spec, live!, surroundings.clock)
        : new RegularService(spec, unit, surroundings)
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
    const outputs = await this.#stop(files.flatMap((file) => this.#deployed.get(file) ?? []));
    for (const file of removed) {
      this.#deployed.delete(file);
      log("info", `Unloaded ${file}`);
    }
    for (const deployed of arriving) {
      const { name, file } = deployed.unit.definition;
      deployed.live?.inherit(outputs);
      this.#deployed.set(file, deployed);
      if (this.#identities) log("info", `Loaded ${quoted(name)} from ${file}`);
    }
    for (const output of outputs.values()) output.endFeeds("was removed");
    for (const deployed of arriving) this.#tend(deployed);
  }

  async #stop(leaving: readonly Deployed[]): Promise<Map<string, Output>> {
    const outputs = await Promise.all(leaving.map(({ live }) => live?.stop()));
    for (const { builders } of leaving) for (const builder of builders) builder.forget();
    return new Map(outputs.flatMap((each) => [...each ?? []]));
  }

  async #tend(deployed: Deployed): Promise<void> {
    const { live, builders } = deployed;
    if (!this.#identities) return;
    for (const instance of [live?.main, ...live?.extras.all ?? []]) instance?.outputs.forEach(({ log }) => log.trim());
    const unready = builders.filter(({ outcome }) => !outcome || outcome.error);
    const trouble = await Promise.all([live?.serve(this.#identities), ...unready.map((builder) => builder.build())])
      .then(() => undefined, describeError);
    if (trouble && trouble !== deployed.trouble) this.#surroundings.log("error", trouble);
    deployed.trouble = trouble;
  }
}
