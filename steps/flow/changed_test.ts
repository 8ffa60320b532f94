import assert from "node:assert/strict";
import { rowsOf } from "../../engine/batch.ts";
import { seeded } from "../../tests/support/seeded.ts";
import { streamRig } from "../../tests/support/stream.ts";
import { ChangeTracker } from "./change_tracker.ts";

Deno.test("changes and silences equal a model that looks at every key at every moment", () => {
  for (let seed = 0; seed < 300; seed++) {
    const { int, pick } = seeded(seed);
    const settings = {
      holdFor: pick([0, int(1, 6)]),
      silentFor: pick([undefined, int(1, 8)]),
      maxKeys: 10,
      resumedAt: -Infinity,
    };
    const state = new Map(), got: string[] = [], expected: string[] = [];
    const keys = new Map<string, { passed?: string; value: string; since: number; seen: number }>();
    let wakeAt = -Infinity;
    for (let now = 0; now < 60; now++) {
      const rows = Array.from({ length: pick([0, 0, 1, 2]) }, () => [pick(["a", "b"]), pick(["on", "on", "off"])]);
      if (rows.length || now >= wakeAt) {
        const tracker = new ChangeTracker(
          state,
          settings,
          ([[key, value]], silent) => got.push(`${now} ${key} ${silent ? "silent" : value}`),
        );
        for (const [key, value] of rows) {
          if (tracker.take(key, value, now, () => [[key, value, null]])) got.push(`${now} ${key} ${value}`);
        }
        wakeAt = tracker.finish(now);
      }
      const settle = (key: string, known = keys.get(key)!) => {
        if (known.passed === known.value || (known.passed !== undefined && now - known.since < settings.holdFor)) {
          return;
        }
        expected.push(`${now} ${key} ${known.passed = known.value}`);
      };
      for (const [key, value] of rows) {
        const known = keys.get(key);
        keys.set(key, { passed: known?.passed, value, since: known?.value === value ? known.since : now, seen: now });
        settle(key);
      }
      for (const [key, { seen }] of keys) {
        settle(key);
        if (now - seen === settings.silentFor && keys.delete(key)) expected.push(`${now} ${key} silent`);
      }
    }
    assert.deepEqual(got.sort(), expected.sort(), `seed ${seed}`);
  }
});

Deno.test("past its bound it forgets the oldest key, whose next row then passes", () => {
  const state = new Map(), tracker = new ChangeTracker(state, { holdFor: 0, maxKeys: 2, resumedAt: 0 }, () => {});
  assert.deepEqual([..."ababcba"].map((key) => tracker.take(key, "", 0, () => [])), [
    true,
    true,
    false,
    false,
    true,
    false,
    true,
  ]);
  assert.equal(state.size, 2);
});

Deno.test("a silent key is reported once, also across a crash, and the time that the server was down does not count", async () => {
  const later = [{ name: "flips", type: "changed", by: ["n"], silentFor: "10s" }, {
    name: "out",
    type: "select",
    fields: ["n", "silent"],
  }];
  await using rig = await streamRig({ later });
  const alerts = () => rig.output().log.retained().flatMap(rowsOf).join(" ");
  await rig.send([{ n: 1 }, { n: 2 }]).then(() => rig.advance(5000, 1000));
  await rig.crash().then(() => rig.wall.advance(60_000)).then(() => rig.start());
  await rig.advance(5000, 1000).then(() => rig.send([{ n: 2 }])).then(() => rig.advance(4000, 1000));
  assert.equal(alerts(), "1,false 2,false");
  await rig.advance(2000, 1000).then(rig.crash).then(() => rig.start());
  await rig.send([{ n: 1 }]).then(() => rig.advance(1000));
  assert.equal(alerts(), "1,false 2,false 1,true 1,false");
});
