// `deno task bench [NAME…]` runs every benchmark, or the named ones, and fails if a target is missed.
import type { Figure } from "./measure.ts";

const BENCHMARKS: Record<string, () => Promise<Figure[]>> = {
  group: async () => (await import("./group.ts")).groupBenchmark(),
  duckdb: async () => (await import("./duckdb.ts")).duckdbBenchmark(),
  growth: async () => (await import("./growth.ts")).growthBenchmark(),
  sliding: async () => (await import("./sliding.ts")).slidingBenchmark(),
  script: async () => (await import("./script.ts")).scriptBenchmark(),
  mart: async () => (await import("./mart.ts")).martBenchmark(),
  ingest: async () => (await import("./ingest.ts")).ingestBenchmark(),
  file: async () => (await import("./ingest.ts")).fileBenchmark(),
  cores: async () => (await import("./cores.ts")).coresBenchmark(),
  kafka: async () => (await import("./kafka.ts")).kafkaBenchmark(),
  footprint: async () => (await import("./footprint.ts")).footprintBenchmark(),
  viewers: async () => (await import("./viewers.ts")).viewersBenchmark(),
  subscriptions: async () => (await import("./subscriptions.ts")).subscriptionsBenchmark(),
  latency: async () => (await import("./latency.ts")).latencyBenchmark(),
  spark: async () => (await import("./spark.ts")).sparkBenchmark(),
  executor: async () => (await import("./executor.ts")).executorBenchmark(),
};

const names = Deno.args.length ? Deno.args : Object.keys(BENCHMARKS);
const unknown = names.find((name) => !Object.hasOwn(BENCHMARKS, name));
if (unknown) {
  console.error(`There is no benchmark "${unknown}"; they are ${Object.keys(BENCHMARKS).join(", ")}`);
  Deno.exit(2);
}
let missed = false;
for (const name of names) {
  for (const { name: what, ratio, target, met, detail } of await BENCHMARKS[name]()) {
    console.log(`${what}\n  ${ratio.toFixed(2)}× (${target}: ${met ? "met" : "MISSED"}); ${detail}`);
    missed ||= !met;
  }
}
Deno.exit(missed ? 1 : 0);
