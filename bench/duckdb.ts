import assert from "node:assert/strict";
import { rowsOf } from "../engine/batch.ts";
import { bytesKept } from "../services/regular/compact.ts";
import { type Figure, median, RUNS, timed } from "./measure.ts";
import { cachedSales, type CachedTable, duckdbDefinitionOf, querySamovar, WatchedBudget } from "./sales.ts";

/** Imported by way of a variable, so that only this benchmark ever fetches the 96 MB package. */
const DUCKDB = "npm:@duckdb/node-api@2.0.0-r.1";

/** By default DuckDB hashes more than 4,096 integer keys, which takes three times as long as indexing by them. */
const SETTINGS = { threads: "1", perfect_ht_threshold: "20", preserve_insertion_order: "false" };

const SIZES = [1_000_000, 10_000_000];
const LEAST_SPEED = 0.5, LEAST_MEAN = 1;
/** Each side warms up on at least this many rows, and three times. */
const WARM_UP_ROWS = 10_000_000;

const JOINED = "sales JOIN customers c ON customer = c.id";

const QUERIES: Record<string, Record<string, string>> = {
  "Filter, group, join and top-N": {
    "Filter and sum": "SELECT COUNT(*), SUM(amount) FROM sales WHERE units > 94 AND amount < 200000",
    "Filter and project": "SELECT id, store, amount * units FROM sales WHERE amount > 999000",
    "1,000 groups": "SELECT store, COUNT(*), SUM(units), AVG(amount) FROM sales GROUP BY store",
    "100,000 groups": "SELECT customer, COUNT(*), SUM(amount) FROM sales GROUP BY customer",
    "Join and group": `SELECT region, COUNT(*), SUM(amount) FROM ${JOINED} GROUP BY region`,
    "Top 10": "SELECT id, store, amount FROM sales ORDER BY amount DESC, id LIMIT 10",
  },
  "Other shapes": {
    "Sum of a product": "SELECT SUM(amount * units), MAX(units) FROM sales",
    "Range of rows":
      "SELECT units, MIN(amount), MAX(amount) FROM sales WHERE id BETWEEN 300000 AND 800000 GROUP BY units",
    "Filter by strings": "SELECT COUNT(*), SUM(units) FROM sales WHERE store IN ('store-7', 'store-70', 'store-700')",
    "Two keys, top 10":
      "SELECT store, units, SUM(amount) AS total FROM sales GROUP BY store, units ORDER BY total DESC, 2, MIN(id) LIMIT 10",
    "Computed key": "SELECT units / 10 * 10, SUM(CASE WHEN amount > 500000 THEN 1 ELSE 0 END) FROM sales GROUP BY 1",
    "Join with filters":
      `SELECT store, SUM(amount) FROM ${JOINED} WHERE region = 'region-7' AND units > 20 GROUP BY store`,
    "Count distinct": "SELECT COUNT(DISTINCT customer) FROM sales",
  },
};

interface Connection {
  runAndReadAll(sql: string): Promise<{ getRows(): unknown[][] }>;
}

/** One side's times for one query. */
class Times {
  readonly cpu: number[] = [];
  readonly #wall: number[] = [];

  async of<T>(work: () => Promise<T>): Promise<T> {
    const began = performance.now(), result = await timed(this.cpu, work);
    this.#wall.push((performance.now() - began) / 1000);
    return result;
  }

  get cpuSeconds(): number {
    return median(this.cpu.slice(-RUNS));
  }

  get wallSeconds(): number {
    return median(this.#wall.slice(-RUNS));
  }
}

function comparable(sql: string, rows: readonly unknown[][]): string[] {
  const lines = rows.map((row) => row.join());
  return sql.includes("ORDER BY") ? lines : lines.sort();
}

async function valueOf(connection: Connection, sql: string): Promise<unknown> {
  return (await connection.runAndReadAll(sql)).getRows()[0].at(-1);
}

const tableBytes = async (connection: Connection): Promise<number> =>
  Number(await valueOf(connection, "SELECT SUM(memory_usage_bytes) FROM duckdb_memory()"));

const milliseconds = (...seconds: number[]): string =>
  seconds.map((each) => (each * 1000).toFixed(1)).join(" against ");
const megabytes = (...bytes: number[]): string => bytes.map((each) => (each / 1e6).toFixed(1)).join(" against ");

interface Compared {
  readonly ours: Times;
  readonly theirs: Times;
  /** The most that each side's operators held, as it counts that itself. */
  readonly heldBytes: readonly [ours: number, theirs: number];
}

/** Each side is timed from the SQL text to its whole result, in its own columnar form. */
async function compare(connection: Connection, tables: readonly CachedTable[], sql: string): Promise<Compared> {
  const ours = new Times(), theirs = new Times(), memory = new WatchedBudget(Infinity), results = [];
  // DuckDB's `/` gives a fraction.
  const theirSql = sql.replaceAll(" / ", " // ");
  for (let run = 0; run < Math.max(WARM_UP_ROWS / tables[0].length, 3) + RUNS; run++) {
    results.push({
      batches: await ours.of(() => querySamovar(sql, tables, memory)),
      reader: await theirs.of(() => connection.runAndReadAll(theirSql)),
    });
  }
  // Checked afterwards, so that collecting this garbage is not counted against either side.
  for (const { batches, reader } of results) {
    assert.deepEqual(comparable(sql, batches.flatMap(rowsOf)), comparable(sql, reader.getRows()));
  }
  const profile = JSON.parse(String(await valueOf(connection, `EXPLAIN (ANALYZE, FORMAT JSON) ${theirSql}`)));
  const theirBytes = Math.max(profile.system.peak_buffer_memory - await tableBytes(connection), 0);
  return { ours, theirs, heldBytes: [memory.peakBytes, theirBytes] };
}

function speed(name: string, { ours, theirs, heldBytes }: Compared): Figure {
  const ratio = theirs.cpuSeconds / ours.cpuSeconds;
  return {
    name,
    ratio,
    target: `at least ${LEAST_SPEED}×`,
    met: ratio >= LEAST_SPEED,
    detail: `CPU ${milliseconds(ours.cpuSeconds, theirs.cpuSeconds)} ms, ` +
      `wall ${milliseconds(ours.wallSeconds, theirs.wallSeconds)} ms, ` +
      `first run ${milliseconds(ours.cpu[0], theirs.cpu[0])} CPU ms, held ${megabytes(...heldBytes)} MB`,
  };
}

function mean(name: string, all: readonly Compared[], tables: string): Figure {
  const meanBy = (key: "cpuSeconds" | "wallSeconds"): number =>
    all.reduce((product, { ours, theirs }) => product * theirs[key] / ours[key], 1) ** (1 / all.length);
  const ratio = meanBy("cpuSeconds");
  return {
    name,
    ratio,
    target: `at least ${LEAST_MEAN}×`,
    met: ratio >= LEAST_MEAN,
    detail: `${meanBy("wallSeconds").toFixed(2)}× by wall time; tables of ${tables}`,
  };
}

export async function duckdbBenchmark(): Promise<Figure[]> {
  const { DuckDBInstance } = await import(DUCKDB);
  const instance = await DuckDBInstance.create(":memory:", SETTINGS), connection = await instance.connect();
  try {
    const figures: Figure[] = [], sizes: string[] = [];
    const families = Object.entries(QUERIES).map(([name, queries]) => ({ name, queries, all: [] as Compared[] }));
    for (const rows of SIZES) {
      const tables = await cachedSales(rows);
      for (const table of tables) await connection.runAndReadAll(duckdbDefinitionOf(table));
      await connection.runAndReadAll("ANALYZE");
      const bytes = megabytes(bytesKept(tables.flatMap(({ batches }) => batches)), await tableBytes(connection));
      for (const { queries, all } of families) {
        for (const [name, sql] of Object.entries(queries)) {
          all.push(await compare(connection, tables, sql));
          figures.push(speed(`${name}, ${rows.toLocaleString("en")} rows`, all.at(-1)!));
        }
      }
      // Compressed tables are no quicker to query, so this comes last.
      await connection.runAndReadAll("CHECKPOINT");
      sizes.push(`${bytes} MB (${megabytes(await tableBytes(connection))} compressed)`);
    }
    const peer = `DuckDB ${await valueOf(connection, "SELECT version()")} on one thread`;
    return figures.concat(
      families.map(({ name, all }) => mean(`${name}: geometric mean against ${peer}`, all, sizes.join(", and "))),
    );
  } finally {
    connection.closeSync();
    instance.closeSync();
  }
}
