import assert from "node:assert/strict";
import { type Batch, batchBytes, pickColumns, rowsOf } from "../engine/batch.ts";
import { MemoryBudget } from "../engine/memory.ts";
import { compilePlan } from "../engine/operators/mod.ts";
import { parseQuery, planQuery } from "../sql/mod.ts";
import { type Figure, median, RUNS, timed } from "./measure.ts";
import { batchesOf, duckdbDefinitionOf, type MadeUpTable, salesTables } from "./sales.ts";

/** Imported by way of a variable, so that only this benchmark ever fetches the 96 MB package. */
const DUCKDB = "npm:@duckdb/node-api@2.0.0-r.1";

const SMALL = 1_000_000, LARGE = 10_000_000;
const LEAST_SPEED = 0.5, MOST_GROWTH = 15;
const WARM_UPS = 3;

const QUERIES: Record<string, string> = {
  "Filter and sum": "SELECT COUNT(*), SUM(amount) FROM sales WHERE units > 94 AND amount < 200000",
  "Filter and project": "SELECT id, store, amount * units FROM sales WHERE amount > 999000",
  "1,000 groups": "SELECT store, COUNT(*), SUM(units), AVG(amount) FROM sales GROUP BY store",
  "100,000 groups": "SELECT customer, COUNT(*), SUM(amount) FROM sales GROUP BY customer",
  "Join and group":
    "SELECT region, COUNT(*), SUM(amount) FROM sales JOIN customers c ON customer = c.id GROUP BY region",
  "Top 10": "SELECT id, store, amount FROM sales ORDER BY amount DESC, id LIMIT 10",
};

interface Connection {
  runAndReadAll(sql: string): Promise<{ getRows(): unknown[][] }>;
}

type CachedTable = MadeUpTable & { readonly batches: readonly Batch[] };

class WatchedBudget extends MemoryBudget {
  peakBytes = 0;

  override reserve(bytes: number): void {
    super.reserve(bytes);
    this.peakBytes = Math.max(this.peakBytes, this.usedBytes);
  }
}

async function querySamovar(sql: string, tables: readonly CachedTable[], memory: MemoryBudget): Promise<Batch[]> {
  const named = (name: string): CachedTable => tables.find((table) => table.name === name)!;
  const catalog = {
    resolve: ({ name }: { name: string }) =>
      Promise.resolve({ id: name, fields: named(name).fields, rows: named(name).length }),
    names: () => tables.map(({ name }) => name),
  };
  const { plan } = await planQuery(parseQuery(sql), { timeZone: "UTC", catalog });
  return Array.fromAsync(
    compilePlan(plan).run({
      scan: ({ table, columns }) => named(table).batches.map((batch) => pickColumns(batch, columns)),
      evaluation: { timeZone: "UTC", now: 0 },
      memory,
    }),
  );
}

function comparable(sql: string, rows: readonly unknown[][]): string[] {
  const lines = rows.map((row) => row.join());
  return sql.includes("ORDER BY") ? lines : lines.sort();
}

interface Measured {
  readonly ourSeconds: number;
  readonly theirSeconds: number;
  /** The tables, and the most that the operators held. */
  readonly tableBytes: number;
  readonly heldBytes: number;
}

/** Each side is timed from the SQL text to its whole result, in its own columnar form. */
async function measure(connection: Connection, sales: number): Promise<Measured[]> {
  const tables = salesTables(sales).map((table) => ({ ...table, batches: batchesOf(table) }));
  for (const table of tables) await connection.runAndReadAll(duckdbDefinitionOf(table));
  const tableBytes = tables.flatMap(({ batches }) => batches).reduce((sum, batch) => sum + batchBytes(batch), 0);
  const measured: Measured[] = [];
  for (const sql of Object.values(QUERIES)) {
    const ours: number[] = [], theirs: number[] = [], memory = new WatchedBudget(Infinity);
    const results = [];
    for (let run = 0; run < WARM_UPS + RUNS; run++) {
      results.push({
        batches: await timed(ours, () => querySamovar(sql, tables, memory)),
        reader: await timed(theirs, () => connection.runAndReadAll(sql)),
      });
    }
    // Checked afterwards, so that collecting this garbage is not counted against either side.
    for (const { batches, reader } of results) {
      assert.deepEqual(comparable(sql, batches.flatMap(rowsOf)), comparable(sql, reader.getRows()));
    }
    const [ourSeconds, theirSeconds] = [ours, theirs].map((seconds) => median(seconds.slice(WARM_UPS)));
    measured.push({ ourSeconds, theirSeconds, tableBytes, heldBytes: memory.peakBytes });
  }
  return measured;
}

function speed(query: string, rows: number, { ourSeconds, theirSeconds }: Measured): Figure {
  const ratio = theirSeconds / ourSeconds;
  return {
    name: `${query}, ${rows.toLocaleString("en")} rows, against DuckDB on one thread`,
    ratio,
    target: `at least ${LEAST_SPEED}×`,
    met: ratio >= LEAST_SPEED,
    detail: `${(ourSeconds * 1000).toFixed(1)} against ${(theirSeconds * 1000).toFixed(1)} CPU ms`,
  };
}

function growth(query: string, small: Measured, large: Measured): Figure {
  const ratio = large.ourSeconds / small.ourSeconds;
  const megabytes = (key: "tableBytes" | "heldBytes"): string =>
    [small, large].map((of) => (of[key] / 1e6).toFixed(1)).join(" to ");
  return {
    name: `${query}, time for ${LARGE / SMALL}× the rows`,
    ratio,
    target: `time and memory at most ${MOST_GROWTH}×`,
    met: ratio <= MOST_GROWTH && large.heldBytes <= MOST_GROWTH * small.heldBytes,
    detail: `tables from ${megabytes("tableBytes")} MB, operators from ${megabytes("heldBytes")} MB`,
  };
}

export async function duckdbBenchmark(): Promise<Figure[]> {
  const { DuckDBInstance } = await import(DUCKDB);
  const instance = await DuckDBInstance.create(":memory:", { threads: "1" }), connection = await instance.connect();
  try {
    const small = await measure(connection, SMALL), large = await measure(connection, LARGE);
    return Object.keys(QUERIES).flatMap((
      query,
      i,
    ) => [speed(query, SMALL, small[i]), speed(query, LARGE, large[i]), growth(query, small[i], large[i])]);
  } finally {
    connection.closeSync();
    instance.closeSync();
  }
}
