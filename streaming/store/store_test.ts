import assert from "node:assert/strict";
import { DatabaseSync } from "node:sqlite";
import { rowsOf, sliceBatch } from "../../engine/batch.ts";
import { tempProject } from "../../tests/support/project.ts";
import { RandomRows } from "../../tests/support/random_rows.ts";
import { canStore, decodeRecord, encodeRecord } from "./record.ts";
import { SqliteStore } from "./sqlite_store.ts";

Deno.test("every type and encoding comes back from a record as it went in", () => {
  for (let seed = 0; seed < 200; seed++) {
    const random = new RandomRows(seed);
    const batches = [...random.batches(random.rows(40))].filter(canStore).map((batch) =>
      sliceBatch(batch, Math.min(seed % 3, batch.length))
    );
    const stored = decodeRecord(encodeRecord({ about: { seed }, batches }));
    assert.deepEqual([stored.about, stored.batches.map(rowsOf)], [{ seed }, batches.map(rowsOf)]);
  }
});

Deno.test("a write is all or nothing, and one that fails does not take its neighbours with it", async () => {
  using folder = tempProject();
  await using store = await SqliteStore.open(folder.path("streams.db"));
  const put = (shelf: string, number: number) => ({ put: shelf, number, data: Uint8Array.of(number) });
  const outcomes = await Promise.allSettled([
    store.write([put("a/b", 1), put("a/b", 2), put("a0", 1), { set: "a/b", key: "\0", value: "x" }]),
    store.write([put("a/b", 3), { ...put("a/b", 4), data: null as never }]),
    store.write([{ drop: "a/b", upTo: 1 }]),
  ]);
  assert.deepEqual(outcomes.map(({ status }) => status), ["fulfilled", "rejected", "fulfilled"]);
  assert.deepEqual([await store.index("a/b"), await store.facts("a/b")], [
    [{ number: 2, bytes: 1 }],
    new Map([["\0", "x"]]),
  ]);
  await store.write([{ forget: "a" }]);
  assert.deepEqual([await store.index("a/b"), await store.scopes("a"), (await store.read("a0", 0, 1)).length], [
    [],
    [],
    1,
  ]);
});

Deno.test("a store from a newer version is refused", async () => {
  using folder = tempProject();
  using newer = new DatabaseSync(folder.path("streams.db"));
  newer.exec("PRAGMA user_version = 2");
  await assert.rejects(SqliteStore.open(folder.path("streams.db")), /newer version/);
});

Deno.test("what is dropped goes back to the disk", async () => {
  using folder = tempProject();
  const size = () => Deno.statSync(folder.path("streams.db")).size / 2 ** 20;
  for (const write of [{ put: "a", number: 1, data: new Uint8Array(30 * 2 ** 20) }, { drop: "a", upTo: 1 }]) {
    await using store = await SqliteStore.open(folder.path("streams.db"));
    await store.write([write]);
    assert.ok("put" in write ? size() > 29 : size() < 10, `${size()} MB`);
  }
});
