import assert from "node:assert/strict";
import { getHeapStatistics } from "node:v8";
import { martOf } from "../cli/data_folder.ts";
import type { Batch } from "../engine/batch.ts";
import { systemClock } from "../engine/clock.ts";
import { runRecorded } from "../services/run_recorded.ts";
import { openProject } from "../tests/support/transformation.ts";
import { collectGarbage } from "./live_bytes.ts";
import { type Figure, timed } from "./measure.ts";

const RUNS = 100_000, TARGET = 5000;

/** Whether each run has its own value of a parameter, which one step reads as text and another in SQL. */
function filesFor(runs: number, varying: boolean): Record<string, string> {
  const parent = [
    { name: "rows", type: "generate-rows", count: runs },
    {
      name: "each",
      type: "transformation-executor",
      file: "child.yaml",
      parameters: { N: varying ? { field: "row_number" } : { value: "1" } },
    },
    { name: "results", type: "select", from: { step: "each", port: "rows" }, fields: ["sum"] },
  ];
  const child = [
    { name: "in", type: "rows-from-result" },
    { name: "label", type: "get-variables", fields: { label: "run ${N}" } },
    { name: "add", type: "calculate", fields: { sum: "row_number + ${N}" } },
    { name: "out", type: "rows-to-result" },
  ];
  return {
    "main.yaml": JSON.stringify({ transformation: "parent", steps: parent }),
    "child.yaml": JSON.stringify({ transformation: "child", parameters: { N: {} }, steps: child }),
  };
}

/** CPU seconds with the mart on, and the live heap a fifth of the way and at the last run. */
async function measure(runs: number, varying: boolean): Promise<{ seconds: number; heaps: number[] }> {
  await using opened = await openProject(filesFor(runs, varying));
  const { project } = opened, compiled = await opened.compile(), seconds: number[] = [], heaps: number[] = [];
  const log = (_: string, message: string): void => console.error(message);
  const mart = martOf(project, project.directory, log);
  let seen = 0;
  const count = ({ length }: Batch): void => {
    seen += length;
    if (seen !== runs / 5 && seen !== runs) return;
    collectGarbage();
    heaps.push(getHeapStatistics().used_heap_size);
  };
  await timed(seconds, async () => {
    const sinks = new Map([["results", count]]);
    await runRecorded(compiled, { clock: systemClock, log, user: "bench", listener: mart.listener, sinks });
    await mart[Symbol.asyncDispose]();
  });
  assert.equal(seen, runs);
  return { seconds: seconds[0], heaps };
}

export async function executorBenchmark(): Promise<Figure[]> {
  const figures: Figure[] = [];
  for (const varying of [false, true]) {
    const what = `${RUNS} one-row child runs with ${varying ? "a parameter value each" : "one parameter value"}`;
    const quarter = await measure(RUNS / 4, varying), { seconds, heaps: [early, late] } = await measure(RUNS, varying);
    const rate = RUNS / seconds, growth = seconds / quarter.seconds / 4;
    const mebibytes = (bytes: number): string => `${(bytes / 2 ** 20).toFixed(1)} MiB`;
    figures.push({
      name: `${what}: rate, against ${TARGET} a CPU second`,
      ratio: rate / TARGET,
      target: "at least 1",
      met: rate >= TARGET,
      detail: `${Math.round(rate)} runs per CPU second`,
    }, {
      name: `${what}: CPU per run, against a quarter as many`,
      ratio: growth,
      target: "at most 1.3",
      met: growth <= 1.3,
      detail: `${seconds.toFixed(1)} s against ${quarter.seconds.toFixed(1)} s`,
    }, {
      name: `${what}: live heap at the end, against a fifth of the way`,
      ratio: late / early,
      target: "at most 1.2",
      met: late / early <= 1.2,
      detail: `${mebibytes(late)} against ${mebibytes(early)}`,
    });
  }
  return figures;
}
