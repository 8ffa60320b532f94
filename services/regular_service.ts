import type { Batch } from "../engine/batch.ts";
import type { Clock } from "../engine/clock.ts";
import { SamovarError } from "../engine/errors.ts";
import type { RunListener } from "../engine/events.ts";
import type { Log } from "../engine/log.ts";
import { ENOUGH } from "../engine/runner/run.ts";
import type { CompiledTransformation } from "../engine/step.ts";
import type { Field } from "../engine/types.ts";
import { columnsJson } from "../engine/values/json_rows.ts";
import type { ServiceJson } from "../wire/http.ts";
import { runRecorded } from "./run_recorded.ts";
import { type ServiceSpec, upstreamOf } from "./service_spec.ts";
import type { Parameters, Reading, Service, TableSource } from "./tables.ts";
import type { Unit } from "./units.ts";

export interface Surroundings {
  readonly clock: Clock;
  readonly log: Log;
  readonly listener: RunListener;
}

/** A service whose steps run when it is queried. */
export class RegularService implements Service {
  readonly spec: ServiceSpec;
  readonly fields: readonly Field[];
  readonly parameterNames: readonly string[];
  readonly #unit: Unit;
  readonly #surroundings: Surroundings;

  constructor(spec: ServiceSpec, unit: Unit, surroundings: Surroundings) {
    this.spec = spec;
    this.fields = spec.step.prepared.fields;
    this.parameterNames = Object.keys(unit.compiled.definition.parameters);
    this.#unit = unit;
    this.#surroundings = surroundings;
  }

  describe(): ServiceJson {
    return { name: this.spec.name, kind: "regular", status: "ready", columns: columnsJson(this.fields) };
  }

  async withParameters(parameters: Parameters): Promise<TableSource> {
    const own = Object.entries(parameters).filter(([name]) => this.parameterNames.includes(name));
    if (own.length === 0) return this;
    const { project, compiled: { definition } } = this.#unit;
    const compiled = await project.compile(definition, Object.fromEntries(own)).catch((cause) => {
      if (!(cause instanceof SamovarError)) throw cause;
      throw new SamovarError("invalid_value", `${this.spec.name} cannot take these parameters: ${cause.message}`);
    });
    const { fields } = compiled.steps.find((step) => step.name === this.spec.step.name)!.prepared;
    return { fields, rows: (reading) => this.#run(compiled, reading) };
  }

  rows(reading: Reading): AsyncIterable<Batch> {
    return this.#run(this.#unit.compiled, reading);
  }

  async *#run(compiled: CompiledTransformation, reading: Reading): AsyncGenerator<Batch> {
    const { readable, writable } = new TransformStream<Batch, Batch>();
    const writer = writable.getWriter();
    const running = runRecorded(compiled, {
      ...this.#surroundings,
      user: reading.caller.name,
      signal: reading.signal,
      only: upstreamOf(this.spec.step),
      sinks: new Map([[this.spec.step.name, (batch) => writer.write(batch).catch(() => ENOUGH)]]),
    }).then((steps) => {
      for (const { counters } of steps) reading.sourceRows += counters.input;
      return writer.close();
    }).catch((error) => writer.abort(error));
    try {
      yield* readable;
    } finally {
      await running;
    }
  }
}
