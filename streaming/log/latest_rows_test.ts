import assert from "node:assert/strict";
import { seeded } from "../../tests/support/seeded.ts";
import { streamRig } from "../../tests/support/stream.ts";

Deno.test("the table is the retained rows after each quiet key's newest, through crashes and within its bound", async () => {
  for (let seed = 0; seed < 8; seed++) {
    const { int, pick } = seeded(seed), retain = { rows: int(1, 8), latestBy: ["key"], maxKeys: pick([3, 100]) };
    await using rig = await streamRig({ fields: { n: "integer", key: "string" }, streaming: { retain } });
    const rows: { n: number; key: string | null }[] = [];
    for (let round = 0; round < 25; round++) {
      const batch = Array.from(
        { length: int(1, 6) },
        (_, i) => ({ n: rows.length + i, key: pick(["a", "a", "a", "b", "b", pick(["c", "d", null])]) }),
      );
      rows.push(...batch);
      await rig.send(batch).then(() => rig.advance(10));
      if (!int(0, 3)) await rig.crash().then(() => rig.start());
      const newest = rows.filter(({ n, key }) => rows.findLast((row) => row.key === key)!.n === n).slice(
        -retain.maxKeys,
      );
      const expected = rows.filter((row) => row.n >= rows.length - retain.rows || newest.includes(row)).map(({ n }) =>
        n
      );
      assert.deepEqual(rig.numbers(), expected, `seed ${seed}`);
    }
  }
});
