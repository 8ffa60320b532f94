import assert from "node:assert/strict";
import { range } from "../../tests/support/project.ts";
import { Placement, Usage } from "./placement.ts";

function machine() {
  let wall = 0, cpu = 0;
  const usage = new Usage(() => wall, () => cpu);
  return {
    placement: () => new Placement(usage),
    /** Begins a run of each at once, again and again, and tells which of the last ones moved. */
    rounds(placements: Placement[], { count = 200, busy = 10, transfer = 0.1, idle = 0, otherWork = 0 } = {}) {
      return range(0, count).map(() => {
        const runs = placements.map((placement) => placement.begin());
        const here = otherWork + busy * runs.filter(({ moves }) => !moves).length;
        [cpu, wall] = [cpu + here, wall + Math.max(here, busy) + idle];
        return runs.map((run) => (run.end(busy, transfer), run.moves));
      }).at(-1);
    },
  };
}

Deno.test("heavy batches at once move while they would fill the main thread, and then come back", () => {
  const { placement, rounds } = machine(), child = placement();
  assert.deepEqual(rounds([child, child], { idle: 100 }), [false, false]);
  assert.deepEqual(rounds([child, child]), [true, true]);
  assert.deepEqual(rounds([child, child], { idle: 100 }), [false, false]);
});

Deno.test("one batch at a time moves only if other work needs the main thread", () => {
  const { placement, rounds } = machine(), child = placement();
  assert.deepEqual(rounds([child], { otherWork: 1 }), [false]);
  assert.deepEqual(rounds([child], { otherWork: 8 }), [true]);
  assert.deepEqual(rounds([placement(), placement()]), [true, true]);
});

Deno.test("work that does not outweigh its transfer stays, however full the main thread is", () => {
  const { placement, rounds } = machine(), child = placement();
  assert.deepEqual(rounds([child, child], { busy: 1, otherWork: 1, count: 5000 }), [false, false]);
  assert.deepEqual(rounds([child, child], { busy: 50, transfer: 10 }), [false, false]);
});

Deno.test("a long run moves when it meets another, even after a quiet time", () => {
  const { placement, rounds } = machine(), services = [placement(), placement()];
  const rare = { count: 2, busy: 1000, idle: 60_000 };
  assert.deepEqual(rounds([services[0]], rare), [false]);
  assert.deepEqual(rounds(services, rare), [false, true]);
});
