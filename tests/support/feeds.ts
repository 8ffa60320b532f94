import { batchOf, pickColumns } from "../../engine/batch.ts";
import type { Clock } from "../../engine/clock.ts";
import type { SamovarError } from "../../engine/errors.ts";
import type { Field, Value } from "../../engine/types.ts";
import { parseQuery, planQuery } from "../../sql/mod.ts";
import { Feeds } from "../../streaming/feeds/feeds.ts";
import { ServiceLog } from "../../streaming/log/service_log.ts";
import type { WindowQuery } from "../../streaming/windows/query.ts";
import { windowSpec } from "../../streaming/windows/spec.ts";
import { ManualClock, settle } from "./manual_clock.ts";

export const FIELDS: Field[] = [{ name: "n", type: "integer" }, { name: "device", type: "string" }];

export async function planOver(fields: readonly Field[], sql: string) {
  const catalog = { resolve: () => Promise.resolve({ id: "s", fields }), names: () => [] };
  return (await planQuery(parseQuery(sql), { timeZone: "UTC", catalog })).plan;
}

export async function queryOver(
  log: ServiceLog,
  clock: Clock,
  sql: string,
  window: unknown,
  caps = {},
): Promise<WindowQuery> {
  return {
    log,
    clock,
    table: "s",
    timeZone: "UTC",
    spec: windowSpec(window, caps),
    plan: await planOver(log.fields, sql),
    execute: (plan, own, evaluation, signal) =>
      plan.run({ evaluation, signal, scan: (node) => own(node)!.map((batch) => pickColumns(batch, node.columns)) }),
  };
}

/** A viewer that keeps what it is sent, unless it is told to be full. */
export function recorder() {
  const viewer = {
    full: false,
    frames: [] as ReturnType<typeof JSON.parse>[],
    bytes: [] as Uint8Array[],
    failure: undefined as SamovarError | undefined,
    offer(frame: Uint8Array) {
      if (viewer.full) return false;
      viewer.bytes.push(frame);
      viewer.frames.push(JSON.parse(new TextDecoder().decode(frame)));
      return true;
    },
    fail: (error: SamovarError) => void (viewer.failure = error),
  };
  return viewer;
}

/** A service's log and feeds on a manual clock, with no stream. */
export function feedBench(
  {
    retain = { rows: 1e6, time: 1e9 },
    caps = {},
    time = 0,
    fields = FIELDS,
    eventField = undefined as string | undefined,
  } = {},
) {
  const clock = new ManualClock(time);
  const log = new ServiceLog({ fields, eventField }, retain, clock);
  const feeds = new Feeds();
  const query = (sql: string, window: unknown) =>
    queryOver(log, clock, sql, window, { ...caps, eventTime: eventField });
  /** Waits until every feed has dealt with what it has. */
  const quiet = async () => {
    for (const each of queries) await feeds.latest(each).catch(() => {});
    await settle();
  };
  const queries: Awaited<ReturnType<typeof query>>[] = [];
  return {
    clock,
    log,
    feeds,
    query,
    quiet,
    async append(rows: Value[][]) {
      if (rows.length) log.append(batchOf(fields, rows), clock.now());
      log.advance();
      await settle();
      await quiet();
    },
    async watch(sql: string, window: unknown, after?: string, backfill?: number) {
      const viewer = recorder();
      queries.push(await query(sql, window));
      const leave = feeds.watch(queries.at(-1)!, viewer, { after, backfill });
      await quiet();
      return Object.assign(viewer, { leave });
    },
  };
}
