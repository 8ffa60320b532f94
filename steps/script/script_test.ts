import assert from "node:assert/strict";
import { rowsOf } from "../../engine/batch.ts";
import { folderOf, grid } from "../../tests/support/file_steps.ts";
import { until } from "../../tests/support/project.ts";
import { streamRig } from "../../tests/support/stream.ts";
import { openProject } from "../../tests/support/transformation.ts";

const numbers = (...values: number[]) => grid({ n: "integer" }, values.map((n) => [n]));

async function run(options: object, source: object = numbers(1, 2, 3), settings = {}) {
  await using folder = await folderOf();
  return await folder.run([source, { type: "script", ...options }], settings);
}

Deno.test("values of every type cross into a script and back unchanged", async () => {
  const samples = {
    string: ["", "a\0\u2028é😀"],
    boolean: [true, false],
    integer: ["9223372036854775807", -5],
    number: ["NaN", 0.1],
    decimal: ["123456789012345678901234567890.10", "-0.001"],
    date: ["0001-01-01", "2030-02-28"],
    timestamp: ["9999-12-31T23:59:59.999999Z", "1969-12-31T23:59:59.000001Z"],
    binary: ["AP+A", ""],
  };
  for (const [type, values] of Object.entries(samples)) {
    const cells = [...values, null];
    const { rows } = await run(
      { fields: { ["__proto__"]: type }, script: "row.__proto__ = row.constructor" },
      grid({ constructor: type }, cells.map((cell) => [cell])),
    );
    assert.deepEqual(rows, cells.map((cell) => [cell, cell]), type);
  }
});

Deno.test("decimals and large integers compute exactly, and a field can change its type", async () => {
  const { rows } = await run({
    fields: { id: "string", total: "decimal" },
    script: "row.id = `${row.id + 1n}`; row.total = row.price.times(3).plus('0.005').round(2)",
  }, grid({ id: "integer", price: "decimal" }, [["9007199254740992", "0.10"]]));
  assert.deepEqual(rows, [["9007199254740993", "0.10", "0.31"]]);
});

Deno.test("a throw or a wrong value rejects that row alone, with its line", async () => {
  for (
    const [statement, reason] of [
      ["throw new Error('no')", /^Error: no/],
      ["row.v = 1.5", /"v" takes a whole number.*not the number 1.5/],
      ["row.v = 2 ** 53", /"v" takes/],
      ["row.v = 2n ** 63n", /"v" takes/],
      ["row.day = '2030-02-30'", /2030-02-30/],
      ["row.v = row.nn", /no field "nn"/],
      ["row.n = 7", /Declare "n"/],
      ["v = 7", /'v' is not defined/],
      ["new Decimal(1).dividedBy(0)", /Division by zero/],
      ["(function f() { f() })()", /stack overflow/],
      ["JSON.parse('['.repeat(1e5))", /stack overflow/],
      ["try { for (;;); } catch {}", /timeout of 500ms/],
      ["/(a+)+$/.test('a'.repeat(50) + 'b')", /timeout of 500ms/],
    ] as const
  ) {
    const script = `row.v = row.n;\nif (row.n === 2) {\n  ${statement};\n}`;
    const { rows, rejected } = await run({ fields: { v: "integer", day: "date" }, script, timeout: "500ms" });
    assert.deepEqual(rows, [[1, 1, null], [3, 3, null]], statement);
    assert.match(rejected.join(), reason);
    assert.match(rejected.join(), statement.includes("for (") ? /script line/ : /\(script line 3\)$/);
  }
});

Deno.test("limits that QuickJS cannot keep by itself fail the step, and the next run works", async () => {
  await assert.rejects(run({ script: "[].indexOf.call({ length: 2 ** 50 }, 1)", timeout: 50 }), /timeout of 50ms/);
  await assert.rejects(run({ script: "for (;;);", timeout: 50 }), /3 successive rows/);
  await assert.rejects(run({ script: "1", setup: "for (;;);", timeout: 50 }), /timeout of 50ms/);
  for (const item of ["new Uint8Array(1e6)", "{ kept }"]) {
    const hoard = { setup: "let kept", script: `for (;;) kept = [kept, ${item}]`, memory: "16MB", timeout: "1m" };
    await assert.rejects(run(hoard), /more than its memory of 16 MB/);
  }
  assert.equal((await run({ script: "new Uint8Array(1e6)", memory: "16MB" })).rows.length, 3);
});

Deno.test("a busy script leaves the main thread free to stop it", async () => {
  const controller = new AbortController();
  const script = "if (row.n === 1024) console.log('under way'); if (row.n > 1024) for (;;);";
  const source = numbers(...Array.from({ length: 1025 }, (_, i) => i + 1));
  const settings = { signal: controller.signal, log: () => setTimeout(() => controller.abort(), 50) };
  await assert.rejects(run({ script, timeout: "1h" }, source, settings));
});

Deno.test("a script sees nothing of the host, nor of earlier runs", async () => {
  await run({ script: "globalThis.left = Object.prototype.left = 1" });
  const names = ["Deno", "process", "fetch", "require", "setTimeout", "WebAssembly", "std", "os", "left", "host"];
  const script = `const outer = console.log.constructor("return this")();
    row.seen = ${JSON.stringify(names)}.filter((name) => name in outer).join() + (state.loaded ?? "");
    import("node:fs").then(() => state.loaded = "import");`;
  const { rows } = await run({ fields: { seen: "string" }, script });
  assert.deepEqual(rows, [[1, ""], [2, ""], [3, ""]]);
});

Deno.test("a script drops rows, logs, keeps state, and gets variables as values", async () => {
  const lines: string[] = [], value = '"; throw 1; `${x}`';
  const { rows } = await run(
    {
      fields: { text: "string" },
      variables: { tag: "${TAG}" },
      setup: "state.sum = 0; const label = (n) => `${n}${variables.tag}`",
      script: "if (row.n === 2) { console.warn('not', row); return false }\nrow.text = label(state.sum += row.n)",
    },
    undefined,
    { caller: { TAG: value }, log: (...line: string[]) => lines.push(line.join(" ")) },
  );
  assert.deepEqual(rows, [[1, `1${value}`], [3, `4${value}`]]);
  assert.deepEqual(lines, ['warn step1: not {"n":2,"text":null}']);
});

Deno.test("a syntax error is placed in the file", async () => {
  await using opened = await openProject({
    "main.yaml": `transformation: t
steps:
  - { name: a, type: data-grid, fields: { n: integer }, rows: [] }
  - name: b
    type: script
    script: |
      const a = 1;
      let b = ;
`,
  });
  assert.match((await opened.problems()).join(), /^main.yaml:8:15: SyntaxError/);
});

Deno.test("a stream's state lasts from batch to batch and through a crash", async () => {
  const script = "row.sum = state.sum = (state.sum ?? 0) + row.n";
  const steps = [{ name: "add", type: "script", fields: { sum: "integer" }, script }];
  await using rig = await streamRig({ steps });
  const sums = () => rig.output().log.retained().flatMap(rowsOf).map((row) => row.at(-1));
  const add = async (n: number) => {
    await rig.send([{ n }]).then(() => rig.advance(1000));
    await until("the row", () => sums().length === n);
  };
  for (const n of [1, 2, 3]) await add(n);
  await rig.crash().then(() => rig.start());
  await add(4);
  assert.deepEqual(sums(), [1, 3, 6, 10]);
});

Deno.test("fields that a script does not name pass by it, however large, over many pieces", async () => {
  const fields = { n: "row_number", blob: "CASE WHEN row_number = 2 THEN repeat('x', 2000000) END" };
  const { rows } = await run(
    { fields: { twice: "integer" }, script: "if (row.n % 2) return false; row.twice = 2 * row.n", memory: "16MB" },
    { type: "generate-rows", count: 3000, fields },
  );
  assert.deepEqual(rows.map(([n, , twice]) => [n, twice]), Array.from(rows, (_, i) => [2 * i + 2, 4 * i + 4]));
  assert.deepEqual([rows.length, String(rows[0][1]).length], [1500, 2_000_000]);
});
