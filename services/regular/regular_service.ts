import type { Batch } from "../../engine/batch.ts";
import { describeError, SamovarError } from "../../engine/errors.ts";
import type { MemoryBudget } from "../../engine/memory.ts";
import { type Runner, StepFailure } from "../../engine/runner/run.ts";
import { withoutSecrets } from "../../engine/secrets.ts";
import { type Field, sameFields } from "../../engine/types.ts";
import { columnsJson } from "../../engine/values/json_rows.ts";
import type { ServiceJson } from "../../wire/http.ts";
import { type Build, Builder } from "../builder.ts";
import { pushedParameters, type PushedQuery, pushedQuery } from "../pushdown.ts";
import type { Governor } from "../query/governor.ts";
import type { Queries } from "../query/queries.ts";
import { DEFAULT_CACHE_MS, type ServiceSpec } from "../service_spec.ts";
import type { RunRegistry } from "../runs/registry.ts";
import { stepNamed } from "../steps.ts";
import type { OpenTable, Parameters, Reading, ScanRequest, Service, Surroundings, Test } from "../tables.ts";
import type { Threads } from "../threads/threads.ts";
import type { Unit } from "../units.ts";
import { withoutWriters } from "../without_writers.ts";
import type { ServiceCache } from "./cache.ts";
import { stepRows } from "./step_rows.ts";

export interface ServiceSurroundings extends Surroundings {
  readonly dataDirectory: string;
  readonly queries: Queries;
  readonly governor: Governor;
  readonly cache: ServiceCache;
  readonly registry: RunRegistry;
  readonly threads: Threads;
}

/** A service whose steps run when it is queried. */
export class RegularService implements Service {
  readonly spec: ServiceSpec;
  readonly parameterNames: readonly string[];
  readonly builder: Builder;
  readonly #surroundings: ServiceSurroundings;
  readonly #runner: Runner;
  readonly #warned = new Set<string>();

  constructor(spec: ServiceSpec, unit: Unit, surroundings: ServiceSurroundings) {
    this.spec = spec;
    // A filter parameter stands for a condition, which no caller may write.
    const filters = unit.services.flatMap(({ queryPushdown }) => queryPushdown.map(({ parameter }) => parameter));
    this.parameterNames = Object.keys(unit.definition.parameters).filter((name) => !filters.includes(name));
    this.builder = new Builder(unit, surroundings.queries);
    this.#surroundings = surroundings;
    this.#runner = surroundings.threads.runner();
  }

  describe(): ServiceJson {
    const { build, error } = this.builder.outcome ?? {};
    const state = error
      ? { status: "degraded" as const, reason: describeError(error) }
      : { status: build ? "ready" as const : "starting" as const };
    return {
      name: this.spec.name,
      kind: "regular",
      ...state,
      columns: columnsJson(build ? this.#fieldsOf(build) : []),
      ...this.parameterNames.length > 0 && { parameters: this.parameterNames },
    };
  }

  clearCache(): void {
    this.builder.forget();
  }

  async open(parameters: Parameters): Promise<OpenTable> {
    const build = await this.builder.build(parameters);
    return {
      fields: this.#fieldsOf(build),
      rows: this.#surroundings.cache.rowCount(build),
      live: build.live,
      isCurrent: () => build.isCurrent(),
      scan: (request, reading) => this.#scan(build, parameters, request, reading),
    };
  }

  #fieldsOf({ compiled }: Build): readonly Field[] {
    return stepNamed(compiled, this.spec.step).prepared.fields;
  }

  async *#scan(opened: Build, given: Parameters, request: ScanRequest, reading: Reading): AsyncGenerator<Batch> {
    const { conditions, columns } = request, { cache, governor } = this.#surroundings, { test } = reading;
    const build = await this.#withPushedParameters(opened, given, request, reading);
    const duration = test ? 0 : this.spec.cache ?? (build.live ? 0 : DEFAULT_CACHE_MS);
    let kept = duration ? cache.find(build, conditions, reading) : undefined;
    if (!kept) {
      const query = await pushedQuery(
        this.spec,
        build.compiled,
        conditions,
        (message) => this.#warn(message, test),
        test,
      );
      if (test?.preview) return;
      if (!duration) return yield* this.#run(build, query, reading, reading.signal, reading.memory, columns);
      const pushed = [...query.filters].flatMap(([step, filters]) =>
        [...filters].map(([name, { text }]) => JSON.stringify([step, name, text]))
      ).join();
      kept = cache.find(build, conditions, reading, pushed);
      if (!kept) {
        reading.cache = "miss";
        const run = this.#run.bind(this, build, query, reading);
        const entry = {
          build,
          fields: this.#fieldsOf(build),
          extent: { pushed, conditions: query.conditions },
          duration,
        };
        return yield* cache.fill(entry, reading, async function* (signal): AsyncGenerator<Batch> {
          // Its own budget, since the run may outlive the query that began it.
          using memory = governor.newBudget();
          yield* run(signal, memory);
        });
      }
    }
    if (reading.cache === "off") reading.cache = "hit";
    yield* kept;
  }

  /** Every test is told, and the server's log once. */
  #warn(message: string, test?: Test): void {
    test?.log("warn", message);
    if (!this.#warned.has(message)) this.#surroundings.log("warn", withoutSecrets(message));
    this.#warned.add(message);
  }

  async #withPushedParameters(
    opened: Build,
    given: Parameters,
    { conditions }: ScanRequest,
    { test }: Reading,
  ): Promise<Build> {
    const fields = this.#fieldsOf(opened), pushed = pushedParameters(this.spec, fields, conditions, given);
    for (const { parameter } of this.spec.parameterPushdown.filter(({ enabled }) => enabled)) {
      const before = opened.compiled.variable(parameter) ?? null;
      const after = Object.hasOwn(pushed, parameter) ? pushed[parameter] : before;
      test?.optimized({ kind: "parameter-pushdown", service: this.spec.name, parameter, before, after });
    }
    if (Object.keys(pushed).length === 0) return opened;
    const build = await this.builder.build({ ...given, ...pushed });
    if (sameFields(this.#fieldsOf(build), fields)) return build;
    const message = `The pushed-down ${
      Object.keys(pushed).join(", ")
    } changes the columns of ${this.spec.name}; declare its source's fields`;
    throw new SamovarError("invalid_definition", message);
  }

  async *#run(
    build: Build,
    { filters }: PushedQuery,
    reading: Reading,
    signal: AbortSignal,
    memory: MemoryBudget,
    columns?: readonly number[],
  ): AsyncGenerator<Batch> {
    const { name, step } = this.spec, { test, user } = reading, { clock, listener, log } = this.#surroundings;
    test?.log("info", `${name}: running up to step "${step}"`);
    try {
      yield* stepRows(test ? withoutWriters(build.compiled) : build.compiled, step, {
        clock,
        listener,
        log: test?.log ?? log,
        user,
        signal,
        memory,
        runner: test ? undefined : this.#runner,
        pushed: filters,
        wanted: columns && new Map([[step, new Set(columns)]]),
        onEnd(steps) {
          for (const { counters } of steps) reading.sourceRows += counters.input;
          test?.ran(name, steps);
        },
      });
    } catch (error) {
      signal.throwIfAborted();
      test?.log("error", `${name}: ${describeError(error)}`);
      if (!(error instanceof StepFailure)) throw error;
      const code = error.cause instanceof SamovarError ? error.cause.code : undefined;
      // Perhaps a table's columns have changed, so look at the sources afresh next time.
      if (code !== "unavailable" && code !== "limit_exceeded") build.drop();
      else throw new SamovarError(code, `${name}: ${error.message}`, { cause: error });
      throw error;
    }
  }
}
