import assert from "node:assert/strict";
import { Binary, Decimal128, Double, Long, ObjectId } from "mongodb";
import { printedByCommand, using } from "../support/database_scenarios.ts";
import { MONGOD, startMongodb } from "../support/mongodb.ts";
import { checkPushdown, DECIMALS, INTEGERS, NUMBERS, TEXTS, TIMES } from "../support/pushdown.ts";
import { seeded } from "../support/seeded.ts";
import { outputsOf } from "../support/transformation.ts";

const input = (collection: string, more = {}) => ({
  name: "read",
  type: "mongodb-input",
  connection: "db",
  collection,
  ...more,
});

// A client outlives a run on purpose.
Deno.test("MongoDB", { sanitizeOps: false, sanitizeResources: false, ignore: !MONGOD }, async (t) => {
  await using server = await startMongodb();
  const db = using({ type: "mongodb", url: server.url }, "Europe/Berlin"), id = "0123456789abcdef01234567";
  const rows = async (more: object, parameters = {}) =>
    (await outputsOf(await db.compile([input("one", more)], parameters))).read;
  const big = Long.fromString("9007199254740993");
  await server.database.collection("one").insertMany([
    {
      _id: new ObjectId(id),
      name: "a.c",
      qty: 5,
      big,
      n: new Double(2),
      d: new Decimal128("19.90"),
      at: new Date(1),
      bytes: new Binary([0]),
      inner: { list: [1, big] },
    },
    { name: "abc", qty: 1 },
  ]);

  await t.step("the command's permissions are enough", async () => {
    const read = input("one", { fields: { qty: "integer" } });
    assert.deepEqual(await printedByCommand({ type: "mongodb", url: server.url }, read), [[5], [1]]);
  });

  await t.step("fields are found, with exact values", async () => {
    const compiled = await db.compile([input("one", { filter: { qty: 5 } })]);
    assert.equal(
      compiled.steps[0].prepared.fields.map(({ type }) => type).join(),
      "string,string,integer,integer,number,decimal,timestamp,binary,string",
    );
    const inner = `{"list":[1,{"$numberLong":"${big}"}]}`;
    assert.deepEqual((await outputsOf(compiled)).read, [[
      id,
      "a.c",
      5,
      `${big}`,
      2,
      "19.90",
      "1970-01-01T00:00:00.001Z",
      "AA==",
      inner,
    ]]);
    assert.deepEqual(await rows({ fields: { x: { type: "integer", path: "inner.list[0]" } } }), [[1], [null]]);
    await assert.rejects(db.run(input("none", { fields: { a: "string" } })), /no collection "none"/);
  });

  await t.step("a parameter is a value", async () => {
    const fields = { name: "string" }, found = [["a.c"]];
    for (const X of ['{"$ne": 1}', '", "name": {"$ne": "', "$name", "/a/", null]) {
      for (const filter of ['{"name": ${X}}', '{"name": "${X}"}', { $expr: { $eq: ["$name", "${X}"] } }]) {
        assert.deepEqual(await rows({ fields, filter }, { X }), []);
      }
    }
    assert.deepEqual(await rows({ fields, filter: '{"qty": {"$gt": ${X}}}' }, { X: "2" }), found);
    assert.deepEqual(await rows({ fields, filter: `{"big": ${big}}` }), found);
    assert.deepEqual(await rows({ fields, filter: { name: { $regex: "^${X}" } } }, { X: "a." }), found);
    assert.deepEqual(await rows({ fields, filter: { at: { $lt: { $date: "${X}" } } } }, { X: "2026-01-01" }), found);
    assert.deepEqual(await rows({ fields, filter: { _id: { $oid: "${X}" } } }, { X: id }), found);
    assert.deepEqual(
      await rows({ fields, pipeline: [{ $limit: "${N}" }, { $set: { name: "${X}" } }] }, { N: "1", X: "$qty" }),
      [["$qty"]],
    );
    await assert.rejects(rows({ fields, filter: { "${X}": 1 } }, { X: "a" }), /cannot be a key/);
    await assert.rejects(rows({ fields, filter: { $where: "${X}" } }, { X: "1" }), /cannot stand in \$where/);
  });

  await t.step("pushdown reads less and changes no answer", async () => {
    const random = seeded(3), longs = INTEGERS.map((text) => Long.fromString(text));
    const values: Record<string, unknown[]> = {
      s: [...TEXTS, 5, true, ["a"], [null], [], { a: 1 }, new ObjectId(id)],
      i: [...longs, 1, 5, new Double(5), "5", "05", new Decimal128("5.0")],
      n: [...NUMBERS.map(Number), NaN, Infinity, "1.5", new Decimal128("0.1")],
      d: [...DECIMALS.map((text) => new Decimal128(text)), 0.1, 5, "1.5"],
      b: [true, false, 1, "true"],
      ts: [...TIMES.map((time) => new Date(`${time}Z`)), TIMES[0], 1774746000000],
      inner: [{ s: "a" }, { s: "b" }, { s: null }, {}, [{ s: "a" }], "a"],
    };
    const documents = Array.from({ length: 150 }, (_, id) => ({
      id,
      ...Object.fromEntries(
        Object.keys(values).filter(() => random.int(0, 8)).map((key) => [key, random.pick([null, ...values[key]])]),
      ),
    }));
    await server.database.createCollection("caseless", { collation: { locale: "en", strength: 1 } });
    for (const name of ["mixed", "caseless"]) await server.database.collection(name).insertMany(documents);
    const deep = { type: "string", path: "inner.s" };
    const fields = {
      id: "integer",
      s: "string",
      i: "integer",
      n: "number",
      d: "decimal",
      b: "boolean",
      ts: "timestamp",
      deep,
    };
    const selective = [
      "s = 'a'",
      "s LIKE 'a%'",
      "i > 1.5",
      "n <> 1",
      "d = 1.5",
      "b",
      "ts > '2026-07-01'",
      "deep IS NULL",
    ];
    await checkPushdown(await db.filtered(input("caseless", { fields })), selective);
    const placed = await db.filtered(input("mixed", { fields, pipeline: '[{"$match": ${FILTER}}]' }));
    await checkPushdown(placed, [...selective, "s > 'a'"], (name) => name === "deep" ? deep.path : name);
  });
});
