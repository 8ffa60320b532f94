import type { TransformationDefinition } from "../../engine/definition.ts";
import { describeError, SamovarError } from "../../engine/errors.ts";
import type { CompiledTransformation } from "../../engine/step.ts";
import { sourcesOf } from "../../streaming/batch_runner.ts";
import type { RejectBook } from "../../streaming/rejects/reject_book.ts";
import { NO_STORE } from "../../streaming/store/store.ts";
import type { StreamState } from "../../streaming/stream.ts";
import { type Build, Builder, parametersKey } from "../builder.ts";
import { passingIdentity } from "../identity.ts";
import { PROJECT } from "../query/queries.ts";
import type { ServiceSurroundings } from "../regular/regular_service.ts";
import type { ServiceSpec } from "../service_spec.ts";
import type { StreamData } from "../stream_data.ts";
import { durabilityOf } from "../streaming_spec.ts";
import type { Parameters } from "../tables.ts";
import type { Unit } from "../units.ts";
import { withoutWriters } from "../without_writers.ts";
import { ExtraInstances } from "./extra_instances.ts";
import { Instance } from "./instance.ts";
import type { Output } from "./outputs.ts";

/** What streams that have stopped leave to those that replace them, by the lower-case names of services and streams. */
export interface Legacy {
  readonly outputs: Map<string, Output>;
  readonly books: Map<string, RejectBook>;
}

/** A streaming transformation in service: the server's own instance of it, and those that callers' parameters ask for. */
export class LiveUnit {
  readonly unit: Unit;
  readonly builder: Builder;
  readonly extras: ExtraInstances;
  /** Why the server's instance could not be started. */
  failure?: unknown;
  readonly #surroundings: ServiceSurroundings;
  readonly #specs: readonly ServiceSpec[];
  #main?: { readonly instance: Instance; readonly build: Build };
  /** What was there under an earlier definition, until an instance takes it. */
  #earlier: { readonly outputs: Map<string, Output>; book?: RejectBook } = { outputs: new Map() };
  /** Set once a server runs it. */
  #data?: StreamData;
  /** An operator has stopped it, so upkeep leaves it alone. */
  #halted = false;
  #stopped = false;
  #starting?: Promise<void>;
  /** The part of a start that a stop must wait for. */
  #swapping?: Promise<void>;

  constructor(unit: Unit, surroundings: ServiceSurroundings) {
    this.unit = unit;
    this.builder = new Builder(unit, surroundings.queries);
    this.extras = new ExtraInstances(surroundings.clock);
    this.#surroundings = surroundings;
    this.#specs = unit.services.filter((spec) => spec.streaming);
  }

  get main(): Instance | undefined {
    return this.#main?.instance;
  }

  /** Whether a server runs it, and so holds its rows. */
  get served(): boolean {
    return this.#data !== undefined;
  }

  get state(): StreamState {
    if (this.#halted) return { status: "stopped", reason: "An operator stopped it" };
    if (this.main) return this.main.stream.state;
    if (this.failure) return { status: "degraded", reason: describeError(this.failure) };
    return { status: this.served ? "starting" : "stopped" };
  }

  /** Takes over what belongs to it. */
  inherit({ outputs, books }: Legacy): void {
    this.#earlier.book = books.get(this.unit.definition.name.toLowerCase());
    for (const key of this.#specs.map(({ name }) => name.toLowerCase()).filter((key) => outputs.has(key))) {
      this.#earlier.outputs.set(key, outputs.get(key)!);
      outputs.delete(key);
    }
  }

  /** Starts the server's instance, or replaces it if a file or service that it read at its start has changed. */
  serve(data: StreamData): Promise<void> {
    this.#data = data;
    return this.#starting ??= this.#startMain(data).then(() => void (this.failure = undefined), (error) => {
      throw this.failure = error;
    }).finally(() => this.#starting = undefined);
  }

  /** Starts the server's instance again, after it was stopped or has failed. */
  async restart(): Promise<void> {
    await this.started();
    this.#halted = false;
    this.builder.forget();
    if (this.#data) await this.serve(this.#data);
  }

  /** Resolves once any start that is under way has ended, well or badly. */
  async started(): Promise<void> {
    await this.#starting?.catch(() => {});
  }

  /** The instance for these values. Any but the server's own reads under a passing identity and writes nothing. */
  async instanceFor(given: Parameters, user: string): Promise<{ instance: Instance; hold(): () => void }> {
    const defaults = (this.#main?.build ?? await this.builder.build()).compiled;
    const parameters = Object.fromEntries(
      Object.entries(given).filter(([name, value]) => value !== defaults.variable(name)),
    );
    if (this.served && Object.keys(parameters).length === 0) {
      if (!this.main) await this.#starting;
      await this.#swapping;
      if (this.main && !this.#stopped) return { instance: this.main, hold: () => () => {} };
    } else {
      const { compiled } = await this.builder.build(parameters);
      const options = {
        ...this.#surroundings,
        user,
        identityOf: passingIdentity,
        store: NO_STORE,
        spoolSize: Infinity,
      };
      const start = (): Promise<Instance> => Instance.start(withoutWriters(compiled), this.#specs, options);
      if (!this.#stopped) return await this.extras.use(parametersKey(parameters), start);
    }
    throw new SamovarError("unavailable", `${this.unit.definition.name} is being restarted; try again`);
  }

  /** Finishes the batches that are due, and leaves what it has to `legacy`. `running` is what will run afterwards. */
  async stop(legacy: Legacy, running?: readonly TransformationDefinition[]): Promise<void> {
    const key = this.unit.definition.name.toLowerCase(),
      successor = running?.find(({ name }) => name.toLowerCase() === key);
    const returns = (step: string): boolean => !running || !!successor?.steps.some(({ name }) => name === step);
    this.#stopped = true;
    await this.#swapping?.catch(() => {});
    await Promise.all([this.#stopMain(returns), this.extras.stopAll("was changed or has stopped; subscribe again")]);
    for (const [name, output] of this.#earlier.outputs) legacy.outputs.set(name, output);
    if (this.#earlier.book) legacy.books.set(key, this.#earlier.book);
  }

  async #startMain(data: StreamData): Promise<void> {
    const build = await this.builder.build();
    if (build === this.#main?.build || this.#stopped || this.#halted || this.state.status === "paused") return;
    await (this.#swapping = this.#swap(build, data)).finally(() => this.#swapping = undefined);
  }

  async #swap(build: Build, data: StreamData): Promise<void> {
    const { project: { settings }, definition } = this.unit;
    await this.#stopMain();
    const { listener, log } = this.#surroundings.registry.track({
      isStream: true,
      pause: () => instance.stream.setPaused(true),
      resume: () => instance.stream.setPaused(false),
      stop: async () => {
        this.#halted = true;
        await instance.stream.stop();
      },
    });
    const instance: Instance = await Instance.start(build.compiled, this.#specs, {
      ...this.#surroundings,
      listener,
      log,
      user: PROJECT.name,
      store: this.#isStored(build.compiled) ? await data.store() : NO_STORE,
      spoolSize: settings.limits.spoolSize,
      identityOf: (step) => data.identityOf(definition.name, step),
      earlier: this.#earlier,
    });
    this.#earlier = { outputs: new Map() };
    this.#main = { instance, build };
  }

  #isStored(compiled: CompiledTransformation): boolean {
    return (durabilityOf(this.#specs, compiled) ?? this.unit.project.settings.durability) === "disk" &&
      // Rows of steps that end are made again at every start.
      sourcesOf(compiled).length > 0;
  }

  async #stopMain(returns?: (step: string) => boolean): Promise<void> {
    const { main } = this;
    if (!main) return;
    await main.stream.stop(returns);
    this.#earlier = {
      outputs: new Map(Array.from(main.outputs, ([{ name }, output]) => [name.toLowerCase(), output])),
      book: main.book,
    };
  }
}
