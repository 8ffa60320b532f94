import type { Batch } from "../../engine/batch.ts";
import type { Clock } from "../../engine/clock.ts";
import { SamovarError } from "../../engine/errors.ts";
import type { Expression } from "../../engine/expression.ts";
import { type Field, sameFields } from "../../engine/types.ts";
import { columnsJson } from "../../engine/values/json_rows.ts";
import type { Feeds } from "../../streaming/feeds/feeds.ts";
import { logScope, LogStorage, summaryOf } from "../../streaming/log/log_storage.ts";
import type { ServiceLog } from "../../streaming/log/service_log.ts";
import type { ServiceJson } from "../../wire/http.ts";
import { pushedParameters } from "../pushdown.ts";
import type { ServiceSpec } from "../service_spec.ts";
import { stepNamed } from "../steps.ts";
import type { ServiceSurroundings } from "../regular/regular_service.ts";
import { openStoredStreams } from "../stream_data.ts";
import { shapeOf } from "../streaming_spec.ts";
import type { OpenTable, Parameters, Reading, ScanRequest, Service, ServiceFigures } from "../tables.ts";
import type { LiveUnit } from "./live_unit.ts";
import type { Output } from "./outputs.ts";

/** A streaming service's rows and feeds, for one set of parameter values. */
export interface OpenStream {
  readonly log: ServiceLog;
  readonly feeds: Feeds;
  readonly clock: Clock;
  /** Keeps it running until the returned function is called. */
  hold(): () => void;
}

/** A service that is always running. */
export class StreamingService implements Service {
  readonly spec: ServiceSpec;
  readonly parameterNames: readonly string[];
  readonly #live: LiveUnit;
  readonly #clock: Clock;
  readonly #dataDirectory: string;

  constructor(spec: ServiceSpec, live: LiveUnit, { clock, dataDirectory }: ServiceSurroundings) {
    this.spec = spec;
    this.parameterNames = Object.keys(live.unit.definition.parameters);
    this.#live = live;
    this.#clock = clock;
    this.#dataDirectory = dataDirectory;
  }

  /** That of the server's own instance. */
  get output(): Output | undefined {
    return this.#live.main?.outputs.get(this.spec);
  }

  describe(): ServiceJson {
    const columns = columnsJson(this.output?.log.fields ?? []);
    const parameters = this.parameterNames.length > 0 && { parameters: this.parameterNames };
    return { name: this.spec.name, kind: "streaming", ...this.#live.state, columns, ...parameters };
  }

  figures(): ServiceFigures | undefined {
    const { main } = this.#live;
    return main && { ...main.stream.figures, ...main.book.countsOf(this.spec.name), rowsOut: this.output!.log.nextRow };
  }

  clearCache(): void {
    throw new SamovarError("invalid_request", `${this.spec.name} is a streaming service, which has no cache`);
  }

  async open(parameters: Parameters): Promise<OpenTable> {
    const fields = await this.#fieldsFor(parameters), log = this.output?.log;
    const scan = this.#scan.bind(this, parameters);
    return { fields, rows: log && log.nextRow - log.retainedRow(), live: true, scan };
  }

  /** The rows for these values and for any that the conditions push down, starting an instance if need be. */
  async start(given: Parameters, conditions: readonly Expression[], user: string): Promise<OpenStream> {
    const fields = await this.#fieldsFor(given);
    const pushed = pushedParameters(this.spec, fields, conditions, given);
    const { instance, hold } = await this.#live.instanceFor({ ...given, ...pushed }, user);
    const { log, feeds } = instance.outputs.get(this.spec)!;
    if (sameFields(log.fields, fields)) return { log, feeds, hold, clock: this.#clock };
    throw new SamovarError(
      "unavailable",
      `The columns of ${this.spec.name} differ from those that the query was planned for`,
    );
  }

  requireServer(): void {
    if (!this.#live.served) throw this.#needsServer();
  }

  #needsServer(): SamovarError {
    const message =
      `${this.spec.name} is a stream, and only a server has these rows of it; query the server, or follow it`;
    return new SamovarError("unavailable", message);
  }

  async #fieldsFor(parameters: Parameters): Promise<readonly Field[]> {
    const own = Object.keys(parameters).length === 0 ? this.output?.log.fields : undefined;
    return own ?? stepNamed((await this.#live.builder.build(parameters)).compiled, this.spec.step).prepared.fields;
  }

  /** The rows that a server has stored, whether or not it is running. */
  async #stored(): Promise<Batch[]> {
    const { name, streaming } = this.spec, { compiled } = await this.#live.builder.build();
    await using store = await openStoredStreams(this.#dataDirectory);
    if (!store || !await summaryOf(store, logScope(name))) throw this.#needsServer();
    return (await LogStorage.open(store, name, shapeOf(this.spec, compiled), streaming!.retain, this.#clock)).log
      .retained();
  }

  async *#scan(parameters: Parameters, { conditions }: ScanRequest, { user, test }: Reading): AsyncGenerator<Batch> {
    if (test?.preview) return;
    if (!this.#live.served && Object.keys(parameters).length === 0) return yield* await this.#stored();
    this.requireServer();
    yield* (await this.start(parameters, conditions, user)).log.retained();
  }
}
