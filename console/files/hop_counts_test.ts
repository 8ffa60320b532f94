import assert from "node:assert/strict";
import { hopCounts } from "./hop_counts.ts";

const step = (name: string, read: number, written: number, rejected = 0) => (
  { name, type: "", input: 0, output: 0, errors: 0, ms: 0, read, written, rejected }
);

Deno.test("each hop gets its own share of the steps' totals", () => {
  const hops = [
    { from: "in", to: "filter" },
    { from: "filter", to: "cold", label: "else" },
    { from: "filter", to: "all" },
    { from: "filter", to: "all", label: "rejected" },
    { from: "in", to: "all" },
  ];
  const steps = [step("in", 0, 10), step("filter", 10, 9, 1), step("cold", 3, 3), step("all", 17, 17)];
  assert.deepEqual(hopCounts(hops, steps), [10, 3, 6, 1, 10]);
  assert.deepEqual(hopCounts(hops, []), hops.map(() => undefined));
});
