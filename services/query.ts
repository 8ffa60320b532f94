import { type Batch, type Batches, pickColumns } from "../engine/batch.ts";
import type { Clock } from "../engine/clock.ts";
import { didYouMean, quoted, SamovarError } from "../engine/errors.ts";
import { compilePlan } from "../engine/operators/mod.ts";
import type { Plan, ScanPlan } from "../engine/plan.ts";
import { timestampFromMillis } from "../engine/values/time.ts";
import { parseQuery, planQuery } from "../sql/mod.ts";
import type { SqlRequest } from "../wire/http.ts";
import type { Caller, QueryResult } from "./api.ts";
import { StreamingService } from "./streaming_service.ts";
import type { Parameters, Reading, TableSource } from "./tables.ts";

/** The tables that one caller may read. To them, no other exists. */
export interface CallerCatalog {
  readonly timeZone: string;
  readonly clock: Clock;
  /** By lower-case name, with the schema for any but `public`. */
  readonly tables: ReadonlyMap<string, TableSource>;
}

export interface Prepared {
  readonly plan: Plan;
  /** What its scans read, by their `table`. */
  readonly sources: ReadonlyMap<string, TableSource>;
}

const DEFAULT_SCHEMAS = ["public", "kettle"];

/** Checks a query against what the caller may read, and plans it for its parameters. */
export async function prepareQuery(
  request: Pick<SqlRequest, "sql" | "parameters">,
  { tables, timeZone }: CallerCatalog,
): Promise<Prepared> {
  const syntax = parseQuery(request.sql);
  const sources = new Map<string, TableSource>();
  const plan = (): ReturnType<typeof planQuery> =>
    planQuery(syntax, {
      timeZone,
      catalog: {
        names: () => [...tables.keys()],
        resolve({ schema = "public", name }) {
          const id = (DEFAULT_SCHEMAS.includes(schema.toLowerCase()) ? name : `${schema}.${name}`).toLowerCase();
          const source = sources.get(id) ?? tables.get(id);
          if (source) sources.set(id, source);
          return Promise.resolve(source && { id, fields: source.fields });
        },
      },
    });
  const planned = await plan();
  const requested = Object.entries(request.parameters ?? {}).map(([name, value]) => [name, value?.toString() ?? null]);
  const parameters: Parameters = { ...Object.fromEntries(requested), ...planned.parameters };
  if (Object.keys(parameters).length === 0) return { plan: planned.plan, sources };

  const declared = [...sources.values()].flatMap((source) => source.parameterNames ?? []);
  const unknown = Object.keys(parameters).find((name) => !declared.includes(name));
  if (unknown !== undefined) {
    const message = `No service of this query declares a parameter ${quoted(unknown)}${didYouMean(unknown, declared)}`;
    throw new SamovarError("undefined_parameter", message);
  }
  for (const [id, source] of sources) sources.set(id, await source.withParameters?.(parameters) ?? source);
  // Again, because a parameter can change a column's type.
  return { plan: (await plan()).plan, sources };
}

/** The one streaming service that a windowed query reads. */
export function streamOf({ sources }: Prepared): StreamingService {
  const [source] = sources.values();
  if (source instanceof StreamingService) return source;
  throw new SamovarError("invalid_window", "A window needs a query that reads a streaming service");
}

/** The function behind every door. */
export async function runQuery(
  request: SqlRequest,
  caller: Caller,
  catalog: CallerCatalog,
  signal: AbortSignal,
): Promise<QueryResult> {
  const { clock, timeZone } = catalog;
  const startedAt = clock.elapsed();
  const prepared = await prepareQuery(request, catalog);
  const reading: Reading = { caller, signal, sourceRows: 0 };
  let { plan } = prepared;
  let rowsOf = (scan: ScanPlan): Batches => prepared.sources.get(scan.table)!.rows(reading);
  const { fields } = plan;
  if (request.window != null) {
    const service = streamOf(prepared);
    const latest = await service.feeds.latest(service.windowQuery(plan, request.window), signal);
    plan = { kind: "scan", table: "", fields, columns: [...fields.keys()] };
    rowsOf = () => latest?.batches ?? [];
  }
  if (request.maxRows != null) plan = { kind: "limit", fields, input: plan, offset: 0, count: request.maxRows };
  async function* scan(node: ScanPlan): AsyncGenerator<Batch> {
    for await (const batch of rowsOf(node)) yield pickColumns(batch, node.columns);
  }
  return {
    fields,
    batches: compilePlan(plan).run({ scan, signal, evaluation: { timeZone, now: timestampFromMillis(clock.now()) } }),
    stats: () => ({
      cache: "off",
      sourceRows: reading.sourceRows,
      ms: Math.round((clock.elapsed() - startedAt) * 1000) / 1000,
    }),
  };
}
