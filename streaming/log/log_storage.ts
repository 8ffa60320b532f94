import type { Batch } from "../../engine/batch.ts";
import type { Clock } from "../../engine/clock.ts";
import { pause } from "../../engine/pacer.ts";
import { StringCoders } from "../../engine/string_coders.ts";
import { aligned, fits } from "../store/align.ts";
import { compacted, decodeRecord, recordParts } from "../store/record.ts";
import { jsonFact, recordsOf, type Store, storeName, type Write } from "../store/store.ts";
import type { Flow } from "../stream.ts";
import { Checkpoints } from "./checkpoints.ts";
import { type LogPast, type LogShape, type Retention, ServiceLog } from "./service_log.ts";
import { blankStamps, type WatermarkState } from "./watermark.ts";

/** How often a quiet log notes that the server is still up. */
const HEARTBEAT_MS = 10_000;
const MAX_OUTAGES = 1000;

export const LOG_SCOPES = "log/";

/** The fact `log` of a log's scope. */
interface Summary extends LogPast {
  readonly nextRow: number;
  /** The last time that the server is known to have been running it. */
  readonly aliveAt: number;
  /** No row may arrive before this. */
  readonly horizon: number;
  /** When its last row is past retention. */
  readonly expiresAt: number;
  readonly eventField?: string;
  readonly watermark?: WatermarkState;
}

interface About extends LogShape {
  /** Runs of rows that arrived together. */
  readonly arrivals: readonly [rows: number, at: number][];
}

export interface Arrived {
  readonly batch: Batch;
  readonly arrivedAt: number;
}

export function logScope(service: string): string {
  return storeName("log", service.toLowerCase());
}

export async function summaryOf(store: Store, scope: string): Promise<Summary | undefined> {
  return jsonFact(await store.facts(scope), "log");
}

/** A service's log, and its copy in the store: a record for each commit, with the fields that its rows had then. */
export class LogStorage {
  readonly log: ServiceLog;
  /** No row may arrive before this. */
  horizon: number;
  watermark?: WatermarkState;
  readonly store: Store;
  readonly #scope: string;
  #storedAt = -Infinity;
  #droppedTo = 0;

  private constructor(log: ServiceLog, store: Store, scope: string, summary?: Summary) {
    this.log = log;
    this.store = store;
    this.#scope = scope;
    this.horizon = summary?.horizon ?? -Infinity;
    this.watermark = summary?.eventField === log.shape.eventField ? summary?.watermark : undefined;
    log.watermark = this.watermark?.value ?? -Infinity;
  }

  /** Rows that do not fit the shape keep their numbers, and stay on the disk unseen. */
  static async open(
    store: Store,
    service: string,
    shape: LogShape,
    retention: Retention,
    clock: Clock,
  ): Promise<LogStorage> {
    const scope = logScope(service), summary = await summaryOf(store, scope);
    const checkpoints = new Checkpoints(store, `${scope}/feeds`);
    await checkpoints.load();
    const past = summary &&
      { ...summary, outages: [...summary.outages, [summary.aliveAt, clock.now()] as const].slice(-MAX_OUTAGES) };
    const log = new ServiceLog(shape, retention, clock, { past, checkpoints });
    log.latest?.restore(await store.facts(`${scope}/latest`));
    const coders = new StringCoders(shape.fields);
    for await (const { number, data } of recordsOf(store, `${scope}/rows`)) {
      const { about, batches } = decodeRecord<About>(data);
      const length = batches.reduce((rows, batch) => rows + batch.length, 0);
      const shown = fits(about.fields, shape.fields)
        ? batches.map((batch) => coders.code(reshaped(batch, about, shape)))
        : undefined;
      log.restore(number - length, about.arrivals, shown);
      await pause();
    }
    if (summary) log.restore(summary.nextRow, [], []);
    return new LogStorage(log, store, scope, summary);
  }

  /** What stores these rows, frees those past retention, and now and then notes that the server is up. */
  writes(arrived: readonly Arrived[], flow: Flow, watermark?: WatermarkState): Write[] {
    const { log } = this, { shape, retention } = log, shelf = `${this.#scope}/rows`;
    const keptRow = Math.min(log.oldestRow, log.checkpoints.neededRow);
    const due = arrived.length > 0 || watermark || flow.ending || flow.now - this.#storedAt >= HEARTBEAT_MS;
    this.watermark = watermark ?? this.watermark;
    this.horizon = Math.max(this.horizon, flow.horizon);
    if (!due) return [];
    const latest = log.latest?.writes(`${this.#scope}/latest`) ?? [];
    if (!this.store.durable) return [];
    this.#storedAt = flow.now;
    const nextRow = arrived.reduce((row, { batch }) => row + batch.length, log.nextRow);
    const lastArrival = arrived.at(-1)?.arrivedAt ?? log.arrivalOf(log.nextRow - 1);
    const summary: Summary = {
      ...log.past,
      nextRow,
      aliveAt: flow.now,
      horizon: Math.max(this.horizon, lastArrival, 0),
      expiresAt: Math.max(lastArrival, log.latest ? flow.now : 0) + retention.time,
      eventField: shape.eventField,
      watermark: this.watermark,
    };
    const writes: Write[] = [...latest, { set: this.#scope, key: "log", value: JSON.stringify(summary) }];
    if (keptRow > this.#droppedTo) writes.unshift({ drop: shelf, upTo: keptRow });
    this.#droppedTo = keptRow;
    if (arrived.length === 0) return writes;
    const about: About = {
      ...shape,
      latestBy: undefined,
      arrivals: arrived.map(({ batch, arrivedAt }) => [batch.length, arrivedAt]),
    };
    const batches = compacted(log.columns, arrived.map(({ batch }) => batch));
    return [...writes, { put: shelf, number: nextRow, data: recordParts({ about, batches }) }];
  }
}

function reshaped(batch: Batch, stored: LogShape, wanted: LogShape): Batch {
  const { length, columns } = aligned(batch, stored.fields, wanted.fields);
  if (wanted.eventField === undefined) return { length, columns };
  return {
    length,
    columns: [...columns, ...stored.eventField === wanted.eventField ? batch.columns.slice(-2) : blankStamps(length)],
  };
}
