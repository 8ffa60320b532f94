import assert from "node:assert/strict";
import { hash } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { basic, range, serve, tempProject } from "../tests/support/project.ts";
import { cpuSeconds, type Figure, median, peakMegabytes, RUNS } from "./measure.ts";

/** Messages in one request, and in one window. */
const BLOCK = 10_000;
/** Enough that the server never waits for input while finished rows wait to share a sync. */
const BLOCKS_AHEAD = 16;
const PATIENCE_MS = 60_000;

type Server = Awaited<ReturnType<typeof serve>>;

/** A project, and work for it that checks its results. */
interface Case {
  readonly files: Record<string, unknown>;
  /** Warms the server up, and gives the work to measure. */
  prepare(server: Server): Promise<() => Promise<unknown>>;
}

interface Cost {
  readonly wall: number;
  readonly cpu: number;
  readonly megabytes: number;
}

/** A score for the number `n`, in SQL and worked out here. */
interface Scoring {
  readonly sql: string;
  of(n: number): number;
}

const LIGHT: Scoring = { sql: "n % 7", of: (n) => n % 7 };
const HEAVY: Scoring = {
  sql: "length(regexp_replace(md5(md5(n::text)), '[a-f]', '', 'g'))",
  of: (n) => hash("md5", hash("md5", String(n))).replace(/[a-f]/g, "").length,
};

const total = (scoring: Scoring, count: number): number =>
  range(1, count + 1).reduce((sum, n) => sum + scoring.of(n), 0);
const BODY = range(1, BLOCK + 1).map((n) => JSON.stringify({ n, machine: `m-${n % 100}`, temp: n % 997 })).join("\n");

/** Each stream is posted `blocks` requests after half as many to warm up. */
function streams(names: readonly string[], scoring: Scoring, concurrent: number, blocks: number): Case {
  const steps = [
    { name: "in", type: "stream-input" },
    { name: "json", type: "parse-json", fields: { n: "integer", machine: "string", temp: "number" } },
    { name: "scored", type: "calculate", fields: { score: scoring.sql } },
  ];
  const consumer = { type: "http-consumer", batch: { concurrent }, child: { file: "child.yaml", step: "scored" } };
  const files = Object.fromEntries(names.map((name) => [`${name}.yaml`, {
    transformation: name,
    steps: [{ name: "in", ...consumer }],
    services: [{ name, step: "in", streaming: {} }],
  }]));
  const expected = [[total(scoring, BLOCK), 1, BLOCK]];

  async function feed(server: Server, name: string): Promise<(goal: number) => Promise<void>> {
    const sql = `SELECT SUM(score), first(n), last(n) FROM ${name}`;
    const { seen } = await server.subscribe(sql, { mode: "rows", size: BLOCK });
    const headers = { authorization: basic(), "content-type": "application/x-ndjson" };
    let sent = 0;
    return async (goal) => {
      for (const deadline = Date.now() + PATIENCE_MS; seen().length < goal; await sleep(5)) {
        assert.ok(Date.now() < deadline, `Only ${seen().length} of ${goal} windows came`);
        for (; sent < Math.min(goal, seen().length + BLOCKS_AHEAD); sent++) {
          const response = await fetch(`${server.url}/api/ingest/${name}`, { method: "POST", headers, body: BODY });
          assert.deepEqual(await response.json(), { accepted: BLOCK });
        }
      }
      for (const { rows } of seen()) assert.deepEqual(rows, expected);
    };
  }

  return {
    files: { ...files, "child.yaml": { transformation: "child", steps } },
    async prepare(server) {
      const feeds = await Promise.all(names.map((name) => feed(server, name)));
      const reach = (goal: number): Promise<unknown> => Promise.all(feeds.map((reach) => reach(goal)));
      await reach(blocks / 2);
      return () => reach(blocks / 2 + blocks);
    },
  };
}

/** Two services without a cache are queried at once. */
function regularServices(count: number): Case {
  const names = ["a", "b"], expected = [[total(HEAVY, count)]];
  const steps = [{ name: "rows", type: "generate-rows", count, fields: { n: "row_number", score: HEAVY.sql } }];
  return {
    files: Object.fromEntries(names.map((name) => [
      `${name}.yaml`,
      { transformation: name, steps, services: [{ name, step: "rows", cache: false }] },
    ])),
    async prepare({ rows }) {
      const queryEach = (times: number): Promise<unknown> =>
        Promise.all(names.map(async (name) => {
          for (let n = 0; n < times; n++) assert.deepEqual(await rows(`SELECT SUM(score) FROM ${name}`), expected);
        }));
      await queryEach(3);
      return () => queryEach(3);
    },
  };
}

function withoutThreads({ files, prepare }: Case): Case {
  return { files: { ...files, "samovar.yaml": { limits: { threads: 0 } } }, prepare };
}

async function costOf({ files, prepare }: Case): Promise<Cost> {
  using project = tempProject(files);
  await using server = await serve(project.directory);
  const work = await prepare(server), cpu = cpuSeconds(server.pid), began = performance.now();
  await work();
  const wall = (performance.now() - began) / 1000;
  return { wall, cpu: cpuSeconds(server.pid) - cpu, megabytes: peakMegabytes(server.pid) };
}

/** How many times as much of `what` the plain case takes as the other. */
async function compare(name: string, plain: Case, other: Case, what: keyof Cost, least: number): Promise<Figure> {
  const costs: [Cost[], Cost[]] = [[], []];
  for (let run = 0; run < RUNS; run++) {
    costs[0].push(await costOf(plain));
    costs[1].push(await costOf(other));
  }
  const of = (side: number, key: keyof Cost): number => median(costs[side].map((cost) => cost[key]));
  const describe = (side: number): string =>
    `${of(side, "wall").toFixed(2)} s (${of(side, "cpu").toFixed(2)} CPU seconds, ` +
    `peak ${Math.round(of(side, "megabytes"))} MB)`;
  const ratio = of(0, what) / of(1, what);
  return {
    name,
    ratio,
    target: `at least ${least}×`,
    met: ratio >= least,
    detail: `${describe(1)} against ${describe(0)}`,
  };
}

export async function coresBenchmark(): Promise<Figure[]> {
  if (Deno.build.os !== "linux" || navigator.hardwareConcurrency < 2) {
    console.error("The cores benchmark is left out: it needs Linux and two cores.");
    return [];
  }
  const two = streams(["a", "b"], HEAVY, 1, 24), regular = regularServices(40_000);
  const light = streams(["a"], LIGHT, 2, 120);
  return [
    await compare(
      "A CPU-bound child with concurrent 2, against 1: speed by wall time",
      streams(["a"], HEAVY, 1, 48),
      streams(["a"], HEAVY, 2, 48),
      "wall",
      1.6,
    ),
    await compare(
      "Two CPU-bound streams, against no threads: speed by wall time",
      withoutThreads(two),
      two,
      "wall",
      1.6,
    ),
    await compare(
      "Two CPU-bound regular services, against no threads: speed by wall time",
      withoutThreads(regular),
      regular,
      "wall",
      1.6,
    ),
    await compare(
      "A light child with concurrent 2, against no threads: messages per CPU second",
      withoutThreads(light),
      light,
      "cpu",
      0.95,
    ),
  ];
}
