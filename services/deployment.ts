import { quoted } from "../engine/errors.ts";
import type { Intake } from "../engine/step.ts";
import { RejectList } from "../streaming/rejects.ts";
import type { Stream } from "../streaming/stream.ts";
import type { Caller } from "./api.ts";
import { passingIdentity } from "./identity.ts";
import { RegularService, type Surroundings } from "./regular_service.ts";
import { startStream } from "./start_stream.ts";
import { StreamingService } from "./streaming_service.ts";
import type { ListedReject } from "./system_tables.ts";
import { mayRead, type Service } from "./tables.ts";
import { isStream, type Unit } from "./units.ts";

/** The user that a server's own runs are recorded under. */
const SERVER_USER = "samovar";

type Identities = (transformation: string, step: string) => Intake["identity"];

interface Deployed {
  readonly unit: Unit;
  /** Differs whenever anything that went into the unit does. */
  readonly version: string;
  readonly services: readonly Service[];
  /** Rejects that no streaming service missed, such as a producer's. */
  readonly rejects: RejectList;
  stream?: Stream;
}

/** The units that are in service, and their running streams. */
export class Deployment {
  readonly #surroundings: Surroundings;
  #deployed = new Map<string, Deployed>();
  /** Set once every stream is to run. */
  #identities?: Identities;

  constructor(surroundings: Surroundings) {
    this.#surroundings = surroundings;
  }

  get units(): Map<string, Unit> {
    return new Map([...this.#deployed].map(([file, { unit }]) => [file, unit]));
  }

  get services(): Service[] {
    return [...this.#deployed.values()].flatMap(({ services }) => services);
  }

  rejects(caller: Caller): ListedReject[] {
    const listed = (list: RejectList, service: string): ListedReject[] =>
      list.newest.map((reject) => ({ ...reject, service }));
    return [...this.#deployed.values()].flatMap(({ unit, services, rejects }) => [
      ...streamingOnes(services).filter((service) => mayRead(caller, service))
        .flatMap((service) => listed(service.rejects, service.spec.name)),
      ...caller.roles.includes("admin") ? listed(rejects, unit.compiled.definition.name) : [],
    ]);
  }

  /** Replaces what has changed. A stream first finishes the batches that it holds. */
  async apply(units: ReadonlyMap<string, Unit>): Promise<void> {
    const versionOf = ({ project, compiled }: Unit): string =>
      JSON.stringify([project.settingsRevision, ...compiled.revisions]);
    const leaving = [...this.#deployed].filter(([file, { unit, version }]) => {
      const next = units.get(file);
      return next !== unit && (!next || versionOf(next) !== version);
    });
    await Promise.all(leaving.map(([, { stream }]) => stream?.stop()));

    const earlier = new Map<string, StreamingService>();
    for (const [file, { services }] of leaving) {
      this.#deployed.delete(file);
      for (const service of streamingOnes(services)) earlier.set(service.spec.name.toLowerCase(), service);
      if (!units.has(file)) this.#surroundings.log("info", `Unloaded ${file}`);
    }
    for (const [file, unit] of units) {
      if (this.#deployed.has(file)) continue;
      const services = unit.services.map((spec) => {
        if (!spec.streaming) return new RegularService(spec, unit, this.#surroundings);
        const predecessor = earlier.get(spec.name.toLowerCase());
        earlier.delete(spec.name.toLowerCase());
        return new StreamingService(spec, unit, this.#surroundings.clock, predecessor);
      });
      const deployed = { unit, version: versionOf(unit), services, rejects: new RejectList() };
      this.#deployed.set(file, deployed);
      if (!this.#identities) continue;
      this.#surroundings.log("info", `Loaded ${quoted(unit.compiled.definition.name)} from ${file}`);
      this.#start(deployed, SERVER_USER);
    }
    for (const service of earlier.values()) service.endFeeds("was removed");
  }

  startAll(identities: Identities): void {
    this.#identities = identities;
    for (const deployed of this.#deployed.values()) this.#start(deployed, SERVER_USER);
  }

  /** Outside a server, a stream runs only for a caller who subscribes to it. */
  ensureRunning(unit: Unit, caller: Caller): void {
    const deployed = this.#deployed.get(unit.compiled.definition.file);
    if (deployed) this.#start(deployed, caller.name);
  }

  async stop(): Promise<void> {
    await Promise.all([...this.#deployed.values()].map(({ stream }) => stream?.stop()));
    for (const service of streamingOnes(this.services)) service.endFeeds("has stopped");
  }

  #start(deployed: Deployed, user: string): void {
    const { unit, services, rejects } = deployed;
    if (deployed.stream || !isStream(unit)) return;
    const identityOf = (step: string): Intake["identity"] =>
      this.#identities?.(unit.compiled.definition.name, step) ?? passingIdentity();
    deployed.stream = startStream(unit, streamingOnes(services), rejects, { ...this.#surroundings, user, identityOf });
  }
}

function streamingOnes(services: readonly Service[]): StreamingService[] {
  return services.filter((service) => service instanceof StreamingService);
}
