import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { DatabaseSync } from "node:sqlite";
import { rowsOf, sliceBatch } from "../../engine/batch.ts";
import { bytesColumn, constantColumn, dictionaryColumn, flatColumn } from "../../engine/column.ts";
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
  newer.exec("PRAGMA user_version = 3");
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

Deno.test("a column whose rows are alike is stored once, and one that only looks so is not", () => {
  const numbers = (values: number[], nulls?: number[]) =>
    flatColumn("number", Float64Array.from(values), nulls && Uint8Array.from(nulls));
  const columns = [
    numbers([NaN, NaN, NaN]),
    numbers([0, -0, 0]),
    numbers([1, 1, 1], [0, 1, 0]),
    numbers([1, 2, 3], [1, 1, 1]),
    numbers([1, 1, 1], [1, 0, 1]),
    dictionaryColumn(Int32Array.of(1, 1, 1), ["a", "b"]),
    bytesColumn("string", new Uint8Array(), new Uint32Array(4), Uint8Array.of(1, 1, 1)),
  ];
  const batch = { length: 3, columns };
  assert.deepEqual(rowsOf(decodeRecord(encodeRecord({ about: 0, batches: [batch] })).batches[0]), rowsOf(batch));
  const long = {
    length: 10_000,
    columns: [constantColumn("timestamp", 5, 10_000), constantColumn("date", null, 10_000)],
  };
  assert.ok(encodeRecord({ about: 0, batches: [long] }).length < 300);
});

Deno.test("a store of version 1 opens, with its records", async () => {
  using folder = tempProject();
  const header = '{"about":7,"batches":[{"length":2,"columns":[{"type":"number"}]}]}'.padEnd(72);
  const data = [Uint32Array.of(1, 72), new TextEncoder().encode(header), Float64Array.of(4, 4)]
    .map(({ buffer }) => new Uint8Array(buffer));
  {
    await using store = await SqliteStore.open(folder.path("streams.db"));
    await store.write([{ put: "a", number: 2, data }]);
    using old = new DatabaseSync(folder.path("streams.db"));
    old.exec("PRAGMA user_version = 1");
  }
  await using store = await SqliteStore.open(folder.path("streams.db"));
  const { about, batches } = decodeRecord((await store.read("a", 0, 1))[0].data);
  assert.deepEqual([about, rowsOf(batches[0])], [7, [[4], [4]]]);
});

Deno.test("records given in parts are stored whole, however many share a sync and however large", async () => {
  using folder = tempProject();
  await using store = await SqliteStore.open(folder.path("streams.db"));
  const records = [1, 5, 900_000, 900_000, 900_000, 3_000_000, 7].map((size, i) => new Uint8Array(size).fill(i, 1));
  for (const shelf of ["a", "b"]) {
    records.reverse();
    const inParts = (bytes: Uint8Array) => [bytes.subarray(0, 3), bytes.subarray(3)];
    await Promise.all(records.map((bytes, number) => store.write([{ put: shelf, number, data: inParts(bytes) }])));
    const stored = await store.read(shelf, -1, Infinity);
    assert.deepEqual(stored.map(({ data }, i) => Buffer.compare(data, records[i])), records.map(() => 0));
  }
});
