import { type Batch, type Batches, pickColumns } from "../../engine/batch.ts";
import { SamovarError } from "../../engine/errors.ts";
import type { Evaluation } from "../../engine/expression.ts";
import type { ScanPlan } from "../../engine/plan.ts";
import { sameFields } from "../../engine/types.ts";
import { feedIdOf } from "../../streaming/feeds/feeds.ts";
import type { Followed } from "../../streaming/feeds/window_source.ts";
import type { Start } from "../../streaming/viewer.ts";
import type { WindowQuery } from "../../streaming/windows/query.ts";
import { windowSpec } from "../../streaming/windows/spec.ts";
import type { Subscription } from "../api.ts";
import { parametersKey } from "../builder.ts";
import { type OpenStream, StreamingService } from "../live/streaming_service.ts";
import { RegularService } from "../regular/regular_service.ts";
import type { Reading, Tables } from "../tables.ts";
import { scannerFor } from "./execute.ts";
import type { Governor } from "./governor.ts";
import { NEEDS_ONE_STREAM, type Prepared, type Source } from "./prepare.ts";
import { conditionsOn, filtersOverScans } from "./conditions.ts";

/** A query over the windows of one stream, which it may join to regular services. */
export interface Windowed {
  /** The result over the latest closed window. */
  latest(signal?: AbortSignal): Promise<readonly Batch[]>;
  subscribe(start?: Start): Promise<Subscription>;
  /** For a step, which keeps a place of its own among the windows. */
  follow(): Promise<Followed>;
}

interface Context {
  readonly governor: Governor;
  readonly user: string;
  /** Every table as it is now, because a feed outlives edits. */
  tables(): Tables;
}

export function windowed(prepared: Prepared, window: unknown, { governor, user, tables }: Context): Windowed {
  const { plan, sources, timeZone, explain } = prepared;
  if (explain) throw new SamovarError("invalid_window", "EXPLAIN takes no window");
  const others = [...sources].filter(([, { table }]) => !(table instanceof StreamingService));
  const streams = [...sources].filter(([, { table }]) => table instanceof StreamingService);
  if (streams.length !== 1 || others.some(([, { table }]) => !(table instanceof RegularService))) {
    throw new SamovarError("invalid_window", NEEDS_ONE_STREAM);
  }
  const [[table, source]] = streams, service = source.table as StreamingService;
  const spec = windowSpec(window, service.spec.streaming!, timeZone);
  const scanner = scannerFor(plan);

  async function* scanOther(node: ScanPlan, evaluation: Evaluation, reading: Reading): AsyncGenerator<Batch> {
    const { table: earlier, parameters, open: { fields } } = sources.get(node.table)!,
      current = tables().get(node.table);
    const open = current instanceof RegularService && accessOf(current) === accessOf(earlier) &&
      await current.open(parameters);
    if (!open || !sameFields(open.fields, fields)) {
      throw new SamovarError("cancelled", `The service ${node.table} was changed; subscribe again`);
    }
    yield* scanner(node, open, evaluation, reading);
  }

  const start = async (pushDown = true): Promise<{ stream: OpenStream; query: WindowQuery }> => {
    const scans = [...filtersOverScans(plan)].filter(([scan]) => scan.table === table);
    // An instance for a parameter holds only its own rows, so every place that reads the stream must want the same.
    const conditions = pushDown && scans.length === 1 ? conditionsOn(...scans[0], { timeZone, now: 0 }) : [];
    const stream = await service.start(source.parameters, conditions, user);
    const query: WindowQuery = {
      log: stream.log,
      clock: stream.clock,
      spec,
      plan,
      table,
      timeZone,
      terms: others.map(([id, { table, parameters }]) => `${id} ${accessOf(table)} ${parametersKey(parameters)}`)
        .join(),
      execute: (executable, own, evaluation, signal) =>
        governor.govern(signal, (allowance) => {
          const reading: Reading = { ...allowance, user, sourceRows: 0, cache: "off" };
          const scan = (node: ScanPlan): Batches =>
            own(node)?.map((batch) => pickColumns(batch, node.columns)) ?? scanOther(node, evaluation, reading);
          return executable.run({ ...allowance, scan, evaluation });
        }),
    };
    return { stream, query };
  };

  return {
    async latest(signal) {
      service.requireServer();
      const { stream, query } = await start();
      return (await stream.feeds.latest(query, signal))?.batches ?? [];
    },
    async follow() {
      const { stream, query } = await start(false);
      return { query, ended: stream.feeds.ended, [Symbol.dispose]: stream.hold() };
    },
    async subscribe(from) {
      const { stream, query } = await start();
      stream.feeds.checkRoom(query);
      return {
        feed: feedIdOf(query),
        fields: plan.fields,
        watch(viewer) {
          const release = stream.hold(), leave = stream.feeds.watch(query, viewer, from);
          return () => (leave(), release());
        },
      };
    },
  };
}

function accessOf(table: Source["table"]): string {
  return JSON.stringify((table as RegularService).spec.access);
}
