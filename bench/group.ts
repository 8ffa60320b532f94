import assert from "node:assert/strict";
import process from "node:process";
import { DatabaseSync } from "node:sqlite";
import { type Batch, pickColumns, rowAt, rowsOf } from "../engine/batch.ts";
import { dictionaryColumn, flatColumn } from "../engine/column.ts";
import { compilePlan } from "../engine/operators/mod.ts";
import type { Field } from "../engine/types.ts";
import { parseQuery, planQuery } from "../sql/mod.ts";

const ROWS = 1_000_000, GROUPS = 1000, RUNS = 5, TARGET = 10;
const FIELDS: readonly Field[] = [
  { name: "device", type: "string" },
  { name: "reading", type: "number" },
  { name: "units", type: "integer" },
];
const QUERY =
  "SELECT device, COUNT(*), SUM(units), AVG(reading) FROM readings WHERE reading > 50 GROUP BY device ORDER BY device";

/** Readings are multiples of 1/4, so that their sums are exact in any order. */
function makeReadings(): Batch {
  let state = 1;
  const below = (bound: number): number => (state = state * 48_271 % 2_147_483_647) % bound;
  const devices = Array.from({ length: GROUPS }, (_, i) => `device-${i}`);
  return {
    length: ROWS,
    columns: [
      dictionaryColumn(new Int32Array(ROWS).map(() => below(GROUPS)), devices),
      flatColumn("number", new Float64Array(ROWS).map(() => below(400) / 4)),
      flatColumn("integer", new Float64Array(ROWS).map(() => below(100))),
    ],
  };
}

function loadSqlite(readings: Batch): DatabaseSync {
  const database = new DatabaseSync(":memory:");
  database.exec("PRAGMA temp_store = MEMORY; CREATE TABLE readings (device TEXT, reading REAL, units INTEGER); BEGIN");
  const insert = database.prepare("INSERT INTO readings VALUES (?, ?, ?)");
  for (let row = 0; row < readings.length; row++) insert.run(...rowAt(readings, row) as (string | number)[]);
  database.exec("COMMIT");
  return database;
}

async function querySamovar(readings: Batch): Promise<unknown[][]> {
  const catalog = { resolve: () => Promise.resolve({ id: "readings", fields: FIELDS }), names: () => ["readings"] };
  const { plan } = await planQuery(parseQuery(QUERY), { timeZone: "UTC", catalog });
  const batches = compilePlan(plan).run({
    scan: ({ columns }) => [pickColumns(readings, columns)],
    evaluation: { timeZone: "UTC", now: 0 },
  });
  return (await Array.fromAsync(batches)).flatMap(rowsOf);
}

/** Adds the CPU seconds that `work` takes to `seconds`. */
async function timed<T>(seconds: number[], work: () => T | Promise<T>): Promise<T> {
  const before = process.cpuUsage();
  const result = await work();
  const { user, system } = process.cpuUsage(before);
  seconds.push((user + system) / 1e6);
  return result;
}

function millionRowsPerSecond(seconds: readonly number[]): number {
  return ROWS / 1e6 / seconds.toSorted((a, b) => a - b)[seconds.length >> 1];
}

/** Filters and groups the same rows in Samovar and in SQLite, each starting from the SQL text. */
export async function groupBenchmark(): Promise<
  { name: string; ratio: number; target: string; met: boolean; detail: string }[]
> {
  const readings = makeReadings();
  using database = loadSqlite(readings);
  const querySqlite = (): unknown[][] => database.prepare(QUERY).all().map((row) => Object.values(row));
  // One untimed run each, so that neither pays for its first use.
  assert.deepEqual(await querySamovar(readings), querySqlite());
  const ourSeconds: number[] = [], theirSeconds: number[] = [];
  for (let run = 0; run < RUNS; run++) {
    assert.deepEqual(await timed(ourSeconds, () => querySamovar(readings)), await timed(theirSeconds, querySqlite));
  }
  const ours = millionRowsPerSecond(ourSeconds), theirs = millionRowsPerSecond(theirSeconds);
  return [{
    name: "Filter and group 1,000,000 rows, against in-memory SQLite",
    ratio: ours / theirs,
    target: `at least ${TARGET}×`,
    met: ours / theirs >= TARGET,
    detail: `${ours.toFixed(1)} against ${theirs.toFixed(1)} million rows per CPU second`,
  }];
}
