import { LRUCache } from "lru-cache";
import { SamovarError } from "../engine/errors.ts";
import { stampOf } from "../engine/file_stamp.ts";
import { problemsOf } from "../engine/problems.ts";
import type { CompiledTransformation } from "../engine/step.ts";
import type { Queries } from "./query/queries.ts";
import { checkServices } from "./service_spec.ts";
import type { OpenTable, Parameters } from "./tables.ts";
import type { Unit } from "./units.ts";

const MAX_BUILDS = 256;

/** A unit compiled for one set of a caller's parameter values, against its sources as they were then. */
export class Build {
  #dropped = false;

  /** `tables` are by the SQL that reads them. An executor's children add to them as they run. */
  constructor(readonly compiled: CompiledTransformation, private readonly tables: ReadonlyMap<string, OpenTable[]>) {}

  get reads(): OpenTable[] {
    return [...this.tables.values()].flat();
  }

  get live(): boolean {
    return this.reads.some((table) => table.live);
  }

  isCurrent(): boolean {
    return !this.#dropped && this.reads.every((table) => table.isCurrent?.() ?? true) &&
      [...this.compiled.inputFiles].every(([path, stamp]) => stampOf(path) === stamp);
  }

  drop(): void {
    this.#dropped = true;
  }
}

export function parametersKey(parameters: Parameters): string {
  return JSON.stringify(Object.entries(parameters).sort(([a], [b]) => a < b ? -1 : 1));
}

/** Compiles a unit when it is needed, and again only when something that it reads has changed. */
export class Builder {
  readonly #unit: Unit;
  readonly #queries: Queries;
  readonly #builds = new LRUCache<string, Promise<Build>>({
    max: MAX_BUILDS,
    dispose: (building) => void building.then((build) => build.drop(), () => {}),
  });
  /** How the last compilation with the default parameters went. */
  outcome?: { readonly build?: Build; readonly error?: unknown };

  constructor(unit: Unit, queries: Queries) {
    this.#unit = unit;
    this.#queries = queries;
  }

  async build(parameters: Parameters = {}): Promise<Build> {
    const key = parametersKey(parameters), known = this.#builds.get(key);
    if (known) {
      const build = await known;
      if (build.isCurrent()) return build;
      if (this.#builds.peek(key) !== known) return await this.build(parameters);
    }
    const building = this.#compile(parameters), isDefault = key === "[]";
    this.#builds.set(key, building);
    try {
      const build = await building;
      if (isDefault) this.outcome = { build };
      return build;
    } catch (error) {
      if (this.#builds.peek(key) === building) this.#builds.delete(key);
      if (isDefault) this.outcome = { build: this.outcome?.build, error };
      throw error;
    }
  }

  /** Makes every build out of date, and with them whatever was made from their rows. */
  forget(): void {
    this.outcome?.build?.drop();
    this.#builds.clear();
  }

  async #compile(parameters: Parameters): Promise<Build> {
    const { project, definition, services, revisions } = this.#unit;
    const reads = new Map<string, OpenTable[]>(), untrusted = new Set(Object.keys(parameters));
    try {
      const compiled = await project.compile(definition, parameters, {
        untrusted,
        loaded: ({ file, revision }) => revisions.set(file, revision),
        planQuery: async (sql, variable, window) => {
          const tables: OpenTable[] = [], query = await this.#queries.forStep({ sql, variable, window }, tables);
          reads.set(sql, tables);
          return query;
        },
      });
      checkServices(services, compiled);
      return new Build(compiled, reads);
    } catch (error) {
      const [{ code, message }] = problemsOf(error);
      if (untrusted.size === 0 || code === "unavailable") throw error;
      throw new SamovarError("invalid_value", `These parameters do not suit ${definition.name}: ${message}`, {
        cause: error,
      });
    }
  }
}
