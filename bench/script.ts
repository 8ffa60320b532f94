import assert from "node:assert/strict";
import { systemClock } from "../engine/clock.ts";
import { Resources } from "../engine/runner/resources.ts";
import { runTransformation } from "../engine/runner/run.ts";
import { compileSteps } from "../tests/support/transformation.ts";
import { type Figure, median, RUNS, timed } from "./measure.ts";

const ROWS = 100_000, SMALL_RUNS = 200, TARGET = 50;

/** The CPU seconds, of all threads, that runs of a small script over rows of three fields take. */
async function secondsFor(runs: number, rows: number): Promise<number> {
  const compiled = await compileSteps(
    {
      name: "rows",
      type: "generate-rows",
      count: rows,
      fields: { n: "1000", device: "'pump-7'", temp: "21.5::float" },
    },
    {
      name: "script",
      type: "script",
      fields: { fahrenheit: "number", label: "string" },
      script: "row.fahrenheit = row.temp * 1.8 + 32; row.label = `${row.device}/${row.n}`",
    },
  );
  const seconds: number[] = [];
  for (let round = 0; round < RUNS; round++) {
    let seen = 0;
    const sinks = new Map([["script", ({ length }: { length: number }) => void (seen += length)]]);
    await timed(seconds, async () => {
      for (let run = 0; run < runs; run++) {
        await runTransformation(compiled, { clock: systemClock, log() {}, resources: new Resources(), sinks });
      }
    });
    assert.equal(seen, runs * rows);
  }
  return median(seconds);
}

export async function scriptBenchmark(): Promise<Figure[]> {
  const inBulk = ROWS / await secondsFor(1, ROWS), singly = SMALL_RUNS / await secondsFor(SMALL_RUNS, 1);
  return [{
    name: "A script's rows in one run, over rows that each have a run of their own",
    ratio: inBulk / singly,
    target: `at least ${TARGET}×`,
    met: inBulk / singly >= TARGET,
    detail: `${Math.round(inBulk / 1000)}k rows and ${Math.round(singly)} runs per CPU second`,
  }];
}
