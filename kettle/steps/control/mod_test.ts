import assert from "node:assert/strict";
import { systemClock } from "../../../engine/clock.ts";
import { runRecorded } from "../../../services/run_recorded.ts";
import { dataGrid, ktr, refusalsOf, runKtr, type Step } from "../../../tests/support/kettle.ts";
import { openProject } from "../../../tests/support/transformation.ts";
import { type Batch, rowsOf } from "../../../engine/batch.ts";

const numbers = dataGrid("in", { n: "Integer", s: "String" }, [[1, "a"], [2, "b"], [3, "c"]]);
const getting = (variables: Record<string, string | object>): Step => {
  const field = Object.entries(variables).map(([name, v]) => ({
    name,
    ...typeof v === "string" ? { variable: v } : v,
  }));
  return { name: "get", type: "GetVariable", fields: { field } };
};
const declaring = (defaults: Record<string, string>) => {
  const parameter = Object.entries(defaults).map(([name, default_value]) => ({ name, default_value }));
  return { info: { name: "child", parameters: { parameter } } };
};

/** The rows of the step `out`, in a run that can start others. */
async function outOf(steps: Step[], files: Record<string, string> = {}) {
  await using opened = await openProject({ ...files, "main.ktr": ktr(steps) });
  const { project } = opened, rows: unknown[][] = [];
  const compiled = await project.compile(await project.loadTransformation(`${project.directory}/main.ktr`));
  const sinks = new Map([["out", (batch: Batch) => void rows.push(...rowsOf(batch))]]);
  await runRecorded(compiled, { clock: systemClock, log() {}, listener() {}, user: "u", sinks });
  return rows;
}

Deno.test("Get variables converts, and leaves unset text as it is written", async () => {
  const day = { variable: "${DAY}", type: "Date", format: "dd.MM.yyyy" };
  const steps = [getting({ day, n: { variable: "%%N%%", type: "Integer" }, text: "${N}/${UNSET}" })];
  const { rows } = await runKtr(ktr(steps), { "kettle.properties": "DAY=29.02.2024\nN=7" });
  assert.deepEqual(rows.get, [["2024-02-29T00:00:00.000Z", 7, "7/${UNSET}"]]);
  assert.match(await refusalsOf(ktr(steps)), /Unknown variable "DAY"; set it with --var/);
});

Deno.test("Abort lets its threshold of rows pass", async () => {
  const aborting = (row_threshold: number) =>
    runKtr(ktr([numbers, { name: "x", type: "Abort", row_threshold, message: "Too many" }]));
  assert.equal((await aborting(3)).rows.x.length, 3);
  await assert.rejects(aborting(2), /Too many.*"c"/);
});

Deno.test("System info gives the bounds of periods", async () => {
  const types = [
    "system date (fixed)",
    "yesterday end",
    "last month start",
    "next quarter start",
    "this week start us",
  ];
  const field = types.map((type, i) => ({ name: `f${i}`, type }));
  const [row] = await outOf([{ name: "out", type: "SystemInfo", fields: { field } }]);
  const [now, ...bounds] = row.map((micros) => Math.floor(Number(micros) / 1000)), at = new Date(now);
  const year = at.getUTCFullYear(), month = at.getUTCMonth(), day = at.getUTCDate();
  assert.deepEqual(bounds, [
    Date.UTC(year, month, day) - 1,
    Date.UTC(year, month - 1),
    Date.UTC(year, month - month % 3 + 3),
    Date.UTC(year, month, day - at.getUTCDay()),
  ]);
});

Deno.test("an executor hands a group over with all its fields, and passes its last row's values", async () => {
  const child = ktr([
    { name: "rows", type: "RowsFromResult", fields: { field: { name: "s", type: "String" } } },
    getting({ got: "${S}${KEPT}" }),
    { name: "back", type: "RowsToResult" },
  ], declaring({ KEPT: "!" }));
  const rows = await outOf([numbers, {
    name: "run",
    type: "TransExecutor",
    filename: "${Internal.Entry.Current.Directory}/child.ktr",
    group_size: 2,
    parameters: { variablemapping: [{ variable: "S", field: "s", input: "unused" }, { variable: "KEPT" }] },
    result_rows_target_step: "out",
    result_rows_field: [{ name: "n", type: "Integer" }, { name: "got", type: "String" }],
  }, { name: "out", type: "Dummy" }], { "child.ktr": child });
  assert.deepEqual(rows, [[1, "b!"], [2, "b!"], [3, "c!"]]);
});

const input = (name: string, ...fields: string[]) => (
  { name, type: "MappingInput", from: [], fields: { field: fields.map((name) => ({ name, type: "String" })) } }
);

Deno.test("a mapping renames, passes other fields through, and has variables of its own", async () => {
  const child = ktr([
    input("i", "text"),
    getting({ got: "${A} ${B} ${C} ${Internal.Transformation.Name}" }),
    { name: "o", type: "MappingOutput" },
  ], declaring({ A: "a", B: "b", C: "c" }));
  const mappings = {
    input: { mapping: { main_path: true, rename_on_output: true, connector: { parent: "s", child: "text" } } },
    output: { mapping: { main_path: true, connector: { parent: "got", child: "result" } } },
    parameters: { variablemapping: { variable: "A", input: "<${B}>" }, inherit_all_vars: true },
  };
  const { rows, fields } = await runKtr(
    ktr([numbers, { name: "map", type: "SimpleMapping", filename: "sub\\child.ktr", mappings }, {
      name: "out",
      type: "Dummy",
    }]),
    { "sub/child.ktr": child, "kettle.properties": "B=given" },
  );
  assert.deepEqual([fields.map, rows.out[0]], [["n", "s", "result"], [1, "a", "<given> given c child"]]);
  assert.equal(await refusalsOf(child), "");
});

Deno.test("a mapping in a mapping inherits its variables, and may sort and wait", async () => {
  const end = { name: "o", type: "MappingOutput" };
  const sort = { name: "sort", type: "SortRows", fields: { field: { name: "s", ascending: true } } };
  const script = {
    name: "js",
    type: "ScriptValueMod",
    compatible: false,
    script: "var seen = getVariable('A', '') + getVariable('B', '')",
    fields: { field: { name: "seen", type: "String" } },
  };
  const mapping = (filename: string, variablemapping = {}) => ({
    name: "map",
    type: "SimpleMapping",
    filename,
    mappings: {
      input: { mapping: { main_path: true } },
      output: { mapping: { main_path: true } },
      parameters: { variablemapping },
    },
  });
  const { rows } = await runKtr(
    ktr([numbers, mapping("outer.ktr", { variable: "A", input: "passed" }), { name: "out", type: "Dummy" }]),
    {
      "outer.ktr": ktr([input("i"), mapping("inner.ktr"), end]),
      "inner.ktr": ktr([
        input("i"),
        sort,
        { name: "wait", type: "BlockingStep", pass_all_rows: true },
        getting({ got: "${A} ${B}" }),
        script,
        end,
      ], declaring({ A: "a", B: "b" })),
      "kettle.properties": "A=top",
    },
  );
  assert.deepEqual(rows.out[0], [1, "a", "passed b", "passedb"]);
});

Deno.test("a mapping joins each of several inputs and outputs to its own step", async () => {
  const child = ktr([input("i1"), { name: "o1", type: "MappingOutput" }, input("i2"), {
    name: "o2",
    type: "MappingOutput",
  }]);
  const path = (input_step: string, output_step: string) => ({ input_step, output_step });
  const mappings = {
    input: { mapping: [path("in", "i2"), path("other", "i1")] },
    output: { mapping: [path("o1", "x"), path("o2", "y")] },
  };
  const main = ktr([
    numbers,
    dataGrid("other", { t: "String" }, [["t"]]),
    { name: "map", type: "Mapping", from: ["in", "other"], filename: "child.ktr", mappings },
    { name: "x", type: "Dummy", from: ["map"] },
    { name: "y", type: "Dummy", from: ["map"] },
  ]);
  const { rows } = await runKtr(main, { "child.ktr": child });
  assert.deepEqual([rows.x, rows.y], [[["t"]], rows.in]);
  assert.match(await refusalsOf(main, { "child.ktr": main }), /cannot hold itself|fit, not one/);
});
