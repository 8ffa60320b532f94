import assert from "node:assert/strict";
import { Buffer, isUtf8 } from "node:buffer";
import * as fc from "fast-check";
import { rowsOf, sliceBatch } from "../../engine/batch.ts";
import { bytesColumn, columnOf } from "../../engine/column.ts";
import { fieldDeclarations } from "../../engine/field_declaration.ts";
import { parseJsonPath } from "../../engine/json_path.ts";
import { toJson } from "../../engine/values/convert.ts";
import { jsonDecoder } from "./json_decoder.ts";

function packed(messages) {
  const parts = ["{", ...messages, "}"].map((message) => Buffer.from(message));
  const offsets = new Uint32Array(parts.length + 1);
  parts.forEach((part, i) => offsets[i + 1] = offsets[i] + part.length);
  const batch = { length: parts.length, columns: [bytesColumn("binary", Buffer.concat(parts), offsets)] };
  return sliceBatch(batch, 1, parts.length - 1).columns[0];
}

function decoder(declared, each = undefined) {
  return jsonDecoder(fieldDeclarations.parse(declared), { each, timeZone: "Europe/Berlin" });
}

function decode(declared, messages, each = undefined) {
  const { rows, rejected } = decoder(declared, each)(packed(messages));
  const cells = rowsOf(rows).map((row) => row.map((value, i) => toJson(value, rows.columns[i].type)));
  return { rows: cells, reasons: rejected.map(([, reason]) => reason) };
}

const space = fc.constantFrom("", "", "", " ", "\n\t\r");
const numeral = fc.oneof(
  fc.stringMatching(/^-?(0|[1-9]\d{0,19})(\.\d{1,20})?([eE][+-]?\d{1,3})?$/),
  fc.stringMatching(/^-?(0|[1-9]\d{0,8})\.\d{1,9}$/),
  fc.double({ noNaN: true, noDefaultInfinity: true }).map(String),
);
const key = fc.constantFrom('"a"', '"b"', '"\\u0061"', '"é"', '"\\u00e9"', '"longer"', '"longed"', '"__proto__"', '""');
const spaced = (text) => fc.tuple(space, text, space).map((parts) => parts.join(""));
const { value: jsonText, object: objectText } = fc.letrec((tie) => ({
  value: spaced(fc.oneof(
    { maxDepth: 3 },
    fc.oneof(numeral, key, fc.string({ unit: "binary" }).map((text) => JSON.stringify(text))),
    fc.constantFrom("true", "false", "null", '"\\ud800\\/"'),
    tie("object"),
    fc.array(tie("value"), { maxLength: 3 }).map((items) => `[${items}]`),
  )),
  object: fc.array(fc.tuple(spaced(key), tie("value")), { maxLength: 5 })
    .map((members) => `{${members.map((member) => member.join(":"))}}`),
}));
const anyByte = fc.oneof(fc.nat(255), fc.constantFrom(...Buffer.from('{}[]",:\\0-.eu \0')));
const mutated = fc.tuple(objectText, fc.nat(), fc.nat(2), fc.array(anyByte, { maxLength: 2 }))
  .map(([text, at, removed, added]) => {
    const bytes = [...Buffer.from(text)];
    return Buffer.from(bytes.toSpliced(at % (bytes.length + 1), removed, ...added));
  });
const message = fc.oneof(objectText, jsonText, mutated, fc.array(anyByte)).map((content) => Buffer.from(content));

function parsed(bytes) {
  try {
    return isUtf8(bytes) ? JSON.parse(new TextDecoder().decode(bytes)) : undefined;
  } catch {
    return undefined;
  }
}

function follow(document, path) {
  return parseJsonPath(path).segments.reduce((value, segment) => {
    const fits = typeof value === "object" && value !== null && Array.isArray(value) === (typeof segment === "number");
    return fits && Object.hasOwn(value, segment) ? value[segment] : null;
  }, document);
}

for (const paths of [["$"], ["$", "a", "é", "longer", "a.b", "a[1]", "b[0].a", "__proto__", '[""]']]) {
  Deno.test(`accepts, refuses and finds what JSON.parse does, with ${paths.length} paths`, async () => {
    const read = decoder(Object.fromEntries(paths.map((path, i) => [`f${i}`, { type: "string", path }])));
    const property = fc.property(fc.array(message), (messages) => {
      const { rows, rejected, messageOfRow } = read(packed(messages));
      const values = messages.map(parsed);
      assert.deepEqual(rejected.map(([index]) => index), [...values.keys()].filter((i) => values[i] === undefined));
      const expected = values.flatMap((value, index) =>
        (value === undefined ? [] : Array.isArray(value) ? value : [value]).map((document) => ({ index, document }))
      );
      assert.deepEqual([...messageOfRow ?? messages.keys()], expected.map(({ index }) => index));
      rowsOf(rows).forEach((row, i) =>
        row.forEach((cell, field) => {
          const wanted = follow(expected[i].document, paths[field]);
          assert.deepEqual(wanted === null || typeof wanted === "string" ? cell : JSON.parse(cell ?? ""), wanted);
        })
      );
    });
    await fc.assert(property, { seed: 1, numRuns: 1500 });
  });
}

Deno.test("floats have the same bits as JSON.parse gives", async () => {
  const numerals = ["-0", "0.1", "9007199254740993", ...await fc.sample(numeral, { seed: 2, numRuns: 10_000 })];
  const { rows } = decoder({ x: { type: "number", path: "$" } })(packed(numerals));
  assert.deepEqual(rowsOf(rows).flat(), numerals.map((text) => JSON.parse(text)));
});

Deno.test("integers and decimals keep every digit", async () => {
  const integers = (await fc.sample(fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n), { seed: 3, numRuns: 2000 }))
    .map((value, i) => value >> BigInt(i % 64));
  const { rows } = decode({ i: "integer", d: "decimal" }, integers.map((i) => `{"i":${i},"d":${i}.10}`));
  assert.deepEqual(rows, integers.map((i) => [Number.isSafeInteger(Number(i)) ? Number(i) : `${i}`, `${i}.10`]));
});

Deno.test("a value that does not fit rejects its message, naming the field", () => {
  const values = ["1.0", "1e3", '"42"', "-0", "1.5", "9223372036854775808", "1e999999999", "true", "[1]", '"x"'];
  const { rows, reasons } = decode({ n: "integer" }, values.map((value) => `{"n":${value}}`));
  assert.deepEqual(rows, [[1], [1000], [42], [0]]);
  assert.equal(reasons.filter((reason) => reason.startsWith('Field "n" at byte 6: ')).length, 6);
  assert.deepEqual(decode({ n: "integer" }, ['{"n":"x","n":2}', '[{"n":3},{"n":"x"}]', "{}"]).rows, [[2], [null]]);
});

Deno.test("reads times, dates, booleans and binary", () => {
  const fields = {
    ms: "timestamp",
    s: { type: "timestamp", format: "epoch-seconds" },
    local: { type: "timestamp", format: "dd.MM.yyyy HH:mm" },
    day: "date",
    on: "boolean",
    raw: "binary",
  };
  const messages = [
    '{"ms":1700000000123,"s":1700000000.000001,"local":"01.07.2026 12:00","day":"2026-03-29","on":true,"raw":"aGk="}',
    '\ufeff{"ms":"2026-01-01 01:00:00","s":253402300799.999999,"on":0}',
  ];
  assert.deepEqual(decode(fields, messages).rows, [
    ["2023-11-14T22:13:20.123Z", "2023-11-14T22:13:20.000001Z", "2026-07-01T10:00:00.000Z", "2026-03-29", true, "aGk="],
    ["2026-01-01T00:00:00.000Z", "9999-12-31T23:59:59.999999Z", null, null, false, null],
  ]);
});

Deno.test("says what is wrong with a message and where", () => {
  const deep = `{"b":${"[".repeat(100_000)}`;
  assert.deepEqual(decode({ a: "number" }, ["", '{"a":1', '{"a":1,}', Buffer.of(34, 255, 34), deep, "21.5"]).reasons, [
    "Invalid JSON: the message is empty",
    "Invalid JSON: it ends too soon, after byte 6",
    'Invalid JSON: unexpected "}" at byte 8',
    "The message is not valid UTF-8",
    "The JSON is nested more than 500 levels deep at byte 505",
    'Expected a JSON object (a field with path: $ reads a bare value) but found "21.5" at byte 1',
  ]);
});

Deno.test("each gives a row for every item, repeating fields from outside the array", () => {
  const fields = { site: { type: "string", path: "$.site" }, v: "integer" };
  const messages = [
    '{"d":{"r":[{"v":1},{},{"v":2}]},"site":"a"}',
    '{"d":{"r":[]}}',
    '{"d":1}',
    '[{"site":"b","d":{"r":[{"v":3}]}},{"d":{"r":[{"v":4}]}}]',
  ];
  assert.deepEqual(decode(fields, messages, "d.r"), {
    rows: [["a", 1], ["a", null], ["a", 2], ["b", 3], [null, 4]],
    reasons: ['There is no array at "d.r" in the JSON at byte 1'],
  });
  assert.deepEqual(decode({ v: { type: "integer", path: "@" } }, ['{"r":[1,2]}'], "r").rows, [[1], [2]]);
});

Deno.test("a path that indexes the top-level array keeps it whole", () => {
  assert.deepEqual(decode({ v: { type: "integer", path: "$[1]" } }, ["[1,2]"]).rows, [[2]]);
  assert.deepEqual(decode({ v: { type: "integer", path: "[1]" } }, ["[[1,2],[3,4]]"]).rows, [[2], [4]]);
});

Deno.test("batches share a dictionary that holds each string once", () => {
  const read = decoder({ s: "string" });
  const [first] = read(packed(['{"s":"é"}', '{"s":"\\u00e9"}', '{"s":1}'])).rows.columns;
  const [second] = read(columnOf("string", ['{"s":"1"}', null, '{"s":"x"}'])).rows.columns;
  assert.equal(first.dictionary, second.dictionary);
  assert.deepEqual(second.dictionary, ["é", "1", "x"]);
  assert.deepEqual(rowsOf({ length: 3, columns: [second] }), [["1"], [null], ["x"]]);
});

Deno.test("a full dictionary gives way to a fresh one, or to plain strings if values do not repeat", () => {
  for (const [repeats, encoding] of [[1, "flat"], [3, "dictionary"]]) {
    const read = decoder({ s: { type: "string", path: "$" } });
    let rows;
    for (let batch = 0; batch < 8; batch++) {
      const values = Array.from({ length: 10_000 * repeats }, (_, i) => `${batch}-${i % 10_000}`);
      ({ rows } = read(packed([JSON.stringify(values)])));
      assert.equal(rowsOf(rows).join(), values.join());
    }
    assert.equal(rows.columns[0].encoding, encoding);
    assert.ok((rows.columns[0].dictionary?.length ?? 0) <= 10_000);
  }
});
