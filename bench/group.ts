import assert from "node:assert/strict";
import { DatabaseSync } from "node:sqlite";
import { type Batch, pickColumns, rowAt, rowsOf } from "../engine/batch.ts";
import { compilePlan } from "../engine/operators/mod.ts";
import { planOver } from "../tests/support/feeds.ts";
import { type Figure, median, RUNS, timed } from "./measure.ts";
import { FIELDS, makeReadings } from "./readings.ts";

const ROWS = 1_000_000, TARGET = 10;
const QUERY =
  "SELECT device, COUNT(*), SUM(units), AVG(reading) FROM readings WHERE reading > 50 GROUP BY device ORDER BY device";

function loadSqlite(readings: Batch): DatabaseSync {
  const database = new DatabaseSync(":memory:");
  database.exec("PRAGMA temp_store = MEMORY; CREATE TABLE readings (device TEXT, reading REAL, units INTEGER); BEGIN");
  const insert = database.prepare("INSERT INTO readings VALUES (?, ?, ?)");
  for (let row = 0; row < readings.length; row++) insert.run(...rowAt(readings, row) as (string | number)[]);
  database.exec("COMMIT");
  return database;
}

async function querySamovar(readings: Batch): Promise<unknown[][]> {
  const batches = compilePlan(await planOver(FIELDS, QUERY)).run({
    scan: ({ columns }) => [pickColumns(readings, columns)],
    evaluation: { timeZone: "UTC", now: 0 },
  });
  return (await Array.fromAsync(batches)).flatMap(rowsOf);
}

function millionRowsPerSecond(seconds: readonly number[]): number {
  return ROWS / 1e6 / median(seconds);
}

/** Filters and groups the same rows in Samovar and in SQLite, each starting from the SQL text. */
export async function groupBenchmark(): Promise<Figure[]> {
  const readings = makeReadings(ROWS);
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
