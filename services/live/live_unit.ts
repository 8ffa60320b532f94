import { SamovarError } from "../../engine/errors.ts";
import type { Intake } from "../../engine/step.ts";
import { type Build, Builder, parametersKey } from "../builder.ts";
import { passingIdentity } from "../identity.ts";
import { PROJECT } from "../query/queries.ts";
import type { ServiceSurroundings } from "../regular/regular_service.ts";
import type { ServiceSpec } from "../service_spec.ts";
import type { Parameters } from "../tables.ts";
import type { Unit } from "../units.ts";
import { withoutWriters } from "../without_writers.ts";
import { ExtraInstances } from "./extra_instances.ts";
import { Instance } from "./instance.ts";
import type { Output } from "./outputs.ts";

export type Identities = (transformation: string, step: string) => Intake["identity"];

/** A streaming transformation in service: the server's own instance of it, and those that callers' parameters ask for. */
export class LiveUnit {
  readonly unit: Unit;
  readonly builder: Builder;
  readonly extras: ExtraInstances;
  readonly #surroundings: ServiceSurroundings;
  readonly #specs: readonly ServiceSpec[];
  #main?: { readonly instance: Instance; readonly build: Build };
  /** What its services had put out under an earlier definition, by lower-case name, until an instance takes it. */
  readonly #inherited = new Map<string, Output>();
  #served = false;
  #stopped = false;
  #starting?: Promise<void>;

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
    return this.#served;
  }

  /** Takes over what belongs to its services. */
  inherit(outputs: Map<string, Output>): void {
    for (const key of this.#specs.map(({ name }) => name.toLowerCase()).filter((key) => outputs.has(key))) {
      this.#inherited.set(key, outputs.get(key)!);
      outputs.delete(key);
    }
  }

  /** Starts the server's instance, or replaces it if a file or service that it read at its start has changed. */
  serve(identities: Identities): Promise<void> {
    this.#served = true;
    return this.#starting ??= this.#startMain(identities).finally(() => this.#starting = undefined);
  }

  async #startMain(identities: Identities): Promise<void> {
    const build = await this.builder.build();
    if (build === this.#main?.build || this.#stopped) return;
    await this.#stopMain();
    if (this.#stopped) return;
    const instance = new Instance(build.compiled, this.#specs, {
      ...this.#surroundings,
      user: PROJECT.name,
      identityOf: (step) => identities(this.unit.definition.name, step),
      inherit: ({ name }) => this.#inherited.get(name.toLowerCase()),
    });
    this.#inherited.clear();
    this.#main = { instance, build };
  }

  async #stopMain(): Promise<void> {
    const { main } = this;
    await main?.stream.stop();
    for (const [{ name }, output] of main?.outputs ?? []) this.#inherited.set(name.toLowerCase(), output);
  }

  /** The instance for these values. Any but the server's own reads under a passing identity and writes nothing. */
  async instanceFor(given: Parameters, user: string): Promise<{ instance: Instance; hold(): () => void }> {
    const defaults = (this.#main?.build ?? await this.builder.build()).compiled;
    const parameters = Object.fromEntries(
      Object.entries(given).filter(([name, value]) => value !== defaults.variable(name)),
    );
    if (this.#served && Object.keys(parameters).length === 0) {
      if (!this.main) await this.#starting;
      if (this.main && !this.#stopped) return { instance: this.main, hold: () => () => {} };
    } else {
      const { compiled } = await this.builder.build(parameters);
      const options = { ...this.#surroundings, user, identityOf: passingIdentity };
      const start = (): Instance => new Instance(withoutWriters(compiled), this.#specs, options);
      if (!this.#stopped) return await this.extras.use(parametersKey(parameters), start);
    }
    throw new SamovarError("unavailable", `${this.unit.definition.name} is being restarted; try again`);
  }

  /** Finishes the batches in hand, and gives back what its services have put out. */
  async stop(): Promise<Map<string, Output>> {
    this.#stopped = true;
    await Promise.all([this.#stopMain(), this.extras.stopAll("was changed or has stopped; subscribe again")]);
    return this.#inherited;
  }
}
