import type { Batch } from "../engine/batch.ts";
import type { Clock } from "../engine/clock.ts";
import { quoted, SamovarError } from "../engine/errors.ts";
import type { Plan } from "../engine/plan.ts";
import type { Field } from "../engine/types.ts";
import { columnsJson } from "../engine/values/json_rows.ts";
import { Feeds } from "../streaming/feeds/feeds.ts";
import type { WindowQuery } from "../streaming/feeds/window_reader.ts";
import { ServiceLog } from "../streaming/log/service_log.ts";
import { RejectList } from "../streaming/rejects.ts";
import type { StreamState } from "../streaming/stream.ts";
import { windowSpec } from "../streaming/windows/spec.ts";
import type { ServiceJson } from "../wire/http.ts";
import type { ServiceSpec } from "./service_spec.ts";
import type { Parameters, Service, TableSource } from "./tables.ts";
import type { Unit } from "./units.ts";

const notRunning = (): StreamState => ({ status: "stopped" });

/** A service that is always running. It keeps its rows through an edit, and its feeds if they still hold. */
export class StreamingService implements Service {
  readonly spec: ServiceSpec;
  readonly unit: Unit;
  readonly log: ServiceLog;
  readonly feeds: Feeds;
  readonly rejects: RejectList;
  /** Set while a stream feeds it. */
  state: () => StreamState = notRunning;
  readonly #clock: Clock;

  constructor(spec: ServiceSpec, unit: Unit, clock: Clock, earlier?: StreamingService) {
    const { fields } = spec.step.prepared, { retain } = spec.streaming!;
    const sameRows = earlier && JSON.stringify(earlier.fields) === JSON.stringify(fields);
    this.spec = spec;
    this.unit = unit;
    this.#clock = clock;
    this.log = sameRows ? earlier.log : new ServiceLog(fields, retain, clock);
    this.log.retention = retain;
    this.rejects = earlier?.rejects ?? new RejectList();
    const sameFeeds = sameRows && earlier.#feedTerms() === this.#feedTerms();
    this.feeds = sameFeeds ? earlier.feeds : new Feeds();
    if (!sameFeeds) earlier?.endFeeds("was changed; subscribe again");
  }

  get fields(): readonly Field[] {
    return this.log.fields;
  }

  get parameterNames(): string[] {
    return Object.keys(this.unit.compiled.definition.parameters);
  }

  describe(): ServiceJson {
    return { name: this.spec.name, kind: "streaming", ...this.state(), columns: columnsJson(this.fields) };
  }

  withParameters(parameters: Parameters): Promise<TableSource> {
    for (const name of this.parameterNames) {
      if (!Object.hasOwn(parameters, name) || parameters[name] === this.unit.compiled.variable(name)) continue;
      const message = `${this.spec.name} runs with its default parameters, so ${quoted(name)} cannot be set`;
      return Promise.reject(new SamovarError("not_supported", message));
    }
    return Promise.resolve(this);
  }

  rows(): Batch[] {
    if (this.state === notRunning) {
      const message = `${this.spec.name} is a stream, and only a server holds its rows; query the server, or follow it`;
      throw new SamovarError("unavailable", message);
    }
    return this.log.retained();
  }

  windowQuery(plan: Plan, window: unknown): WindowQuery {
    const spec = windowSpec(window, this.spec.streaming!);
    return { log: this.log, spec, plan, timeZone: this.unit.compiled.timeZone, clock: this.#clock };
  }

  endFeeds(why: string): void {
    this.feeds.end(new SamovarError("unavailable", `The service ${this.spec.name} ${why}`));
  }

  /** What its subscriptions were checked against. */
  #feedTerms(): string {
    const { access, streaming } = this.spec;
    return JSON.stringify([access, streaming?.rowsLimit, streaming?.timeLimit, this.unit.compiled.timeZone]);
  }
}
