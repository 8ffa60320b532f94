import assert from "node:assert/strict";
import { dataGrid, ktr, refusalsOf, runKtr, type Step } from "../../../tests/support/kettle.ts";

const named = (...names: string[]) => ({ field: names.map((name) => ({ name })) });
const grid = (name: string, text: string) =>
  dataGrid(name, { k: "String", n: "Integer" }, text.split(" ").filter(Boolean).map((row) => row.split(",")));
const shown = (rows: unknown[]) => rows.join(" ");

/** The rows of the last step, which follows a grid of `k` and `n`. */
async function after(input: string, ...steps: { type: string; [option: string]: unknown }[]) {
  const { rows } = await runKtr(ktr([grid("in", input), ...steps.map((step, i) => ({ name: `s${i}`, ...step }))]));
  return shown(rows[`s${steps.length - 1}`]);
}

async function ofTwo(a: string, b: string, step: Omit<Step, "name">) {
  const { rows } = await runKtr(ktr([grid("a", a), grid("b", b), { name: "s", from: ["a", "b"], ...step } as Step]));
  return shown(rows.s);
}

const sortBy = (options: object, more = {}) => ({
  type: "SortRows",
  fields: { field: { name: "k", ...options } },
  ...more,
});
const aggregates = (...types: string[]) => ({
  field: types.map((entry, i) => {
    const [type, valuefield] = entry.split(" ");
    return { aggregate: `a${i}`, subject: "n", type, valuefield };
  }),
});
const groupBy = (...types: string[]) => ({ type: "GroupBy", group: named("k"), fields: aggregates(...types) });
const errorHop = (source_step: string) => ({
  step_error_handling: {
    error: { source_step, target_step: "bad", is_enabled: true, nr_valuename: "count", codes_valuename: "codes" },
  },
});

Deno.test("Sort rows puts NULL lowest, and later steps ignore case if it did", async () => {
  const rows = "b,1 A,2 ,3 a,4 B,5", blind = sortBy({ ascending: true, case_sensitive: false });
  assert.equal(await after(rows, sortBy({ ascending: false, case_sensitive: true })), "b,1 a,4 B,5 A,2 ,3");
  assert.equal(await after(rows, { ...blind, unique_rows: true }), ",3 A,2 b,1");
  assert.equal(await after(rows, blind, groupBy("SUM")), ",3 a,6 B,6");
  const condition = { leftvalue: "k", function: "=", value: { type: "String", text: "a" } };
  assert.equal(await after(rows, blind, { type: "FilterRows", compare: { condition } }), "A,2 a,4");
  const field = [{ name: "k", presorted: true }, { name: "n", ascending: true }];
  assert.equal(await after("b,2 b,1 a,4 a,3", { type: "SortRows", fields: { field } }), "b,1 b,2 a,3 a,4");
});

Deno.test("Group by makes a group of each run, and Memory group by of each key", async () => {
  assert.equal(await after("a,1 a,2 b,3 a,4", groupBy("SUM")), "a,3 b,3 a,4");
  assert.equal(await after("a,1 a,2 b,3 a,4", { ...groupBy("SUM"), type: "MemoryGroupBy" }), "a,7 b,3");
  assert.equal(await after("a,1 a,2", { ...groupBy("SUM"), group: named("k", "k") }), "a,a,3");
});

Deno.test("Group by has Kettle's aggregates", async () => {
  const rows = "a, a,10 a,2 a,10 a,1 b,";
  assert.equal(
    await after(rows, groupBy("AVERAGE", "MEDIAN", "PERCENTILE 30", "PERCENTILE_NEAREST_RANK 30", "COUNT_DISTINCT")),
    "a,5,6,1.5,2,3 b,,NaN,NaN,,",
  );
  assert.equal(
    await after(
      rows,
      groupBy("FIRST", "FIRST_INCL_NULL", "LAST", "MIN", "COUNT_ALL", "COUNT_ANY", "CONCAT_DISTINCT ;"),
    ),
    "a,10,,1,1,4,5,1;2;10 b,,,,,0,1,",
  );
});

Deno.test("Group by passes all rows with totals, running totals and line numbers", async () => {
  const step = { ...groupBy("CUM_SUM", "MAX", "CUM_AVG"), all_rows: true, add_linenr: true, linenr_fieldname: "line" };
  assert.equal(await after("b,1 b, b,2 a,4", step), "b,1,1,2,1,1 b,,1,2,1,2 b,2,3,2,1.5,3 a,4,4,4,4,1");
});

Deno.test("in Hop the mean of BigNumbers has as many digits as their sum", async () => {
  const input = dataGrid("in", { k: "String", n: "BigNumber" }, [["a", "10.5"], ["a", 0], ["a", "0.5"], ["b", null]]);
  const pipeline = ktr([input, { name: "s", ...groupBy("AVERAGE") }]).replaceAll("transformation>", "pipeline>");
  assert.equal(shown((await runKtr(pipeline)).rows.s), "a,3.67 b,");
});

Deno.test("a moving average passes over NULLs, and waits for its window to fill", async () => {
  assert.equal(
    await after("a,1 a, a,2 a,4 b,1", { ...groupBy("MOVING_AVG 2"), all_rows: true }),
    "a,1, a,, a,2,1.5 a,4,3 b,1,",
  );
});

Deno.test("Merge rows lists the changes as JSON", async () => {
  const options = { reference: "a", compare: "b", flag_field: "f", keys: { key: "n" }, values: { value: "k" } };
  assert.equal(
    await ofTwo("a/,1 b,2", ",1", { type: "MergeRows", ...options, "diff-field": "d" }),
    String.raw`,1,{"changes":[{"k":{"from":"a\/","to":null}}]},changed b,2,{"changes":[]},deleted`,
  );
});

Deno.test("no rows give a group only if that is asked for", async () => {
  for (const type of ["GroupBy", "MemoryGroupBy"]) {
    const step = { ...groupBy("COUNT_ANY", "SUM"), type };
    assert.equal(await after("", { ...step, give_back_row: true }), ",0,");
    assert.equal(await after("a,1", { ...step, give_back_row: true }), "a,1,1");
    assert.equal(await after("", { ...step, group: null, give_back_row: true }), "0,");
    assert.equal(await after("", { ...step, group: null }), "");
  }
});

Deno.test("Unique rows looks at neighbours, and the hash set at all rows", async () => {
  const options = { fields: named("k"), reject_duplicate_row: true };
  assert.equal(
    await after("a,1 A,2 b,3 a,4", { type: "Unique", ...options, count_rows: true, count_field: "c" }),
    "a,1,2 b,3,1 a,4,1",
  );
  for (const [type, bad] of [["Unique", "a,2,1,UNR001"], ["UniqueRowsByHashSet", "a,2,1,UNRH001 a,4,1,UNRH001"]]) {
    const steps = [grid("in", "a,1 a,2 b,3 a,4"), { name: "s", type, ...options }, { name: "bad", type: "Dummy" }];
    assert.equal(shown((await runKtr(ktr(steps, errorHop("s")))).rows.bad), bad);
  }
});

Deno.test("Merge join matches NULL keys, and walks unsorted rows as Kettle does", async () => {
  const join = (join_type: string, key = "k") => ({
    type: "MergeJoin",
    join_type,
    step1: "a",
    step2: "b",
    keys_1: { key: "k" },
    keys_2: { key },
  });
  assert.equal(await ofTwo(",1 a,2 c,3", ",4 b,5 c,6 c,7", join("FULL OUTER")), ",1,,4 a,2,, ,,b,5 c,3,c,6 c,3,c,7");
  assert.equal(await ofTwo("b,1 a,2", "a,3 b,4", join("LEFT OUTER")), "b,1,b,4 a,2,,");
  assert.equal(await ofTwo("1,1 2,2", "x,2", join("INNER", "n")), "2,2,x,2");
});

Deno.test("Merge rows flags each row, and pairs equal keys in turn", async () => {
  const step = {
    type: "MergeRows",
    reference: "a",
    compare: "b",
    flag_field: "f",
    keys: { key: "k" },
    values: { value: "n" },
  };
  assert.equal(
    await ofTwo("a,1 b,2 c, c,4", "b,3 c, d,5", step),
    "a,1,deleted b,3,changed c,,identical c,4,deleted d,5,new",
  );
});

Deno.test("two inputs are appended, merged, crossed and joined many ways", async () => {
  const [a, b] = ["a,1 c,3", "b,2 c,4"];
  assert.equal(await ofTwo(a, b, { type: "Append", head_name: "b", tail_name: "a" }), "b,2 c,4 a,1 c,3");
  assert.equal(
    await ofTwo(a, b, { type: "SortedMerge", fields: { field: { name: "n", ascending: true } } }),
    "a,1 b,2 c,3 c,4",
  );
  const condition = { leftvalue: "n", function: ">", rightvalue: "n_1" };
  assert.equal(await ofTwo(a, b, { type: "JoinRows", main: "b", compare: { condition } }), "b,2,a,1 c,4,a,1 c,4,c,3");
  const multiway = {
    type: "MultiwayMergeJoin",
    join_type: "FULL OUTER",
    step0: "a",
    step1: "b",
    keys: { key: ["k", "k"] },
  };
  assert.equal(await ofTwo(a, b, multiway), "a,1,, ,,b,2 c,3,c,4");
});

Deno.test("Stream lookup takes the last match, NULL keys too, or else the default", async () => {
  const lookup = { key: { name: "k", field: "k" }, value: { name: "n", default: -1, type: "Integer" } };
  const steps = [grid("a", "a,1 ,2 z,3"), grid("b", "a,4 a,5 ,6"), {
    name: "s",
    type: "StreamLookup",
    from: ["a", "b"],
    lookup,
  }];
  const { rows, fields } = await runKtr(ktr(steps).replace("<lookup>", "<from>b</from><lookup>"));
  assert.deepEqual([shown(rows.s), fields.s], ["a,1,5 ,2,6 z,3,-1", ["k", "n", "n_1"]]);
});

Deno.test("Fuzzy match gives the first of the closest values within its range", async () => {
  const options = {
    algorithm: "levenshtein",
    lookupfield: "k",
    mainstreamfield: "k",
    outputmatchfield: "m",
    maximalValue: 2,
  };
  const match = async (more: object) => {
    const step = { name: "s", type: "FuzzyMatch", from: ["a", "b"], ...options, ...more };
    const text = ktr([grid("a", "Cat,1 zebra,2"), grid("b", "coast,3 cut,4 cot,5"), step]);
    return shown((await runKtr(text.replace("<algorithm>", "<from>b</from><algorithm>"))).rows.s);
  };
  assert.equal(
    await match({ closervalue: true, outputvaluefield: "d", lookup: { value: { name: "n" } } }),
    "Cat,1,cut,1,4 zebra,2,,,",
  );
  assert.equal(await match({ separator: "/" }), "Cat,1,coast/cut/cot zebra,2,");
  assert.equal(await match({ algorithm: "soundex", outputvaluefield: "d" }), "Cat,1,cot,C300 zebra,2,,");
  await assert.rejects(match({ matchMode: "closest", lookup: { value: { name: "n" } } }), /whose name the main rows/);
});

Deno.test("rows become fields, and fields rows", async () => {
  const target = (key_value: string, target_aggregation_type: string) => (
    { field_name: "n", key_value, target_name: key_value, target_type: "Integer", target_aggregation_type }
  );
  const field = [target("a", "-"), target("b", "SUM"), target("c", "COUNT_ALL")];
  const wide = { type: "Denormaliser", key_field: "k", fields: { field } };
  assert.equal(await after("a,1 b,2 a,3 b,4", wide), "3,6,0");
  const long = {
    type: "Normaliser",
    typefield: "t",
    fields: { field: ["a", "b"].map((name) => ({ name, value: name, norm: "a" })) },
  };
  assert.equal(await after("a,1 b,2", wide, long), "0,a,1 0,b,2");
  assert.equal(
    await after("a,1 b,2 c,3", { type: "Flattener", field_name: "n", fields: named("x", "y") }),
    "b,1,2 c,3,",
  );
});

Deno.test("rows are split and cloned", async () => {
  const split = {
    type: "SplitFieldToRows3",
    splitfield: "k",
    delimiter: ".",
    newfield: "p",
    rownum: true,
    rownum_field: "i",
  };
  assert.equal(await after("a.b,1 ,2", { ...split, resetrownumber: true }), "a.b,1,a,1 a.b,1,b,2 ,2,,1");
  assert.equal(
    await after("a1b2,1", { ...split, delimiter: "\\d", delimiter_is_regex: true }),
    "a1b2,1,a,1 a1b2,1,b,2 a1b2,1,,3",
  );
  const clone = { type: "CloneRow", nrcloneinfield: true, nrclonefield: "n", addclonenum: true, clonenumfield: "c" };
  assert.equal(await after("a,1 b,-2", clone), "a,1,0 a,1,1 b,-2,0");
});

Deno.test("rows are numbered, sampled and compared with their neighbours", async () => {
  const rows = "a,1 a,2 b,3",
    sequence = { type: "Sequence", valuename: "i", use_counter: true, start_at: 5, increment_by: 2 };
  assert.equal(await after(rows, { ...sequence, max_value: 8 }), "a,1,5 a,2,7 b,3,5");
  assert.equal(await after(rows, sequence, sequence), "a,1,5,11 a,2,7,13 b,3,9,15");
  assert.equal(
    await after(rows, { type: "FieldsChangeSequence", fields: named("k"), resultfieldName: "i", start: 0 }),
    "a,1,0 a,2,1 b,3,0",
  );
  assert.equal(await after(rows, { ...groupBy("LAG 1", "LEAD 1"), type: "AnalyticQuery" }), "a,1,,2 a,2,1, b,3,,");
  assert.equal(await after(rows, { type: "SampleRows", linesrange: "1,3..9" }), "a,1 b,3");
  assert.equal(await after(rows, { type: "DetectLastRow", resultfieldname: "l" }), "a,1,false a,2,false b,3,true");
  assert.deepEqual([await after(rows, { type: "DetectEmptyStream" }), await after("", { type: "DetectEmptyStream" })], [
    "",
    ",",
  ]);
  assert.equal(await after(rows, { type: "BlockingStep" }, { type: "Delay", timeout: 0 }), "b,3");
});

Deno.test("random values have Kettle's shapes, with or without an input", async () => {
  const field = ["integer", "uuid", "machmacsha1"].map((kind) => ({ name: kind, type: `random ${kind}` }));
  const shape = "-?\\d+,[\\da-f-]{36},[\\da-f]{40}", step = { type: "RandomValue", fields: { field } };
  assert.match(await after("a,1", step), new RegExp(`^a,1,${shape}$`));
  assert.match(await after("", { ...step, from: [] }), new RegExp(`^${shape}$`));
});

Deno.test("a blocked step goes on only when the steps that it names have ended", async () => {
  const counter = { type: "Sequence", valuename: "i", use_counter: true };
  const { rows } = await runKtr(ktr([
    grid("a", "a,1"),
    { name: "block", type: "BlockUntilStepsFinish", steps: { step: { name: "first", CopyNr: 0 } } },
    { name: "second", ...counter },
    grid("b", "b,1 b,2"),
    ...Array.from({ length: 20 }, (_, i) => ({ name: `slow ${i}`, type: "Dummy" })),
    { name: "first", ...counter },
  ]));
  assert.equal(shown(rows.second), "a,1,3");
});

Deno.test("waiting in order to read what the run wrote is refused", async () => {
  const steps = [grid("in", ""), { name: "write", type: "TableOutput" }, { name: "s", type: "BlockingStep" }, {
    name: "read",
    type: "DBLookup",
  }];
  assert.match(await refusalsOf(ktr(steps)), /"read" can read what "write" wrote is not supported/);
});

Deno.test("Data validator reports the first error, each one, or all at once, and otherwise fails the run", async () => {
  const validator_field = [
    { name: "k", null_allowed: true, data_type: "String", allowed_value: { value: ["a", "b"] } },
    { name: "n", data_type: "Integer", max_value: 5, error_code: "N" },
  ];
  const step = { type: "Validator", validator_field }, input = "a,1 ,2 z,9 b,";
  const errors = async (options: object) => {
    const steps = [grid("in", input), { name: "s", ...step, ...options }, { name: "bad", type: "Dummy" }];
    const { rows } = await runKtr(ktr(steps, errorHop("s")));
    assert.equal(shown(rows.s), "a,1 ,2");
    return shown(rows.bad);
  };
  assert.equal(await errors({}), "z,9,1,KVD007 b,,1,N");
  assert.equal(await errors({ validate_all: true }), "z,9,1,KVD007 z,9,1,N b,,1,N");
  assert.equal(
    await errors({ validate_all: true, concat_errors: true, concat_separator: "|" }),
    "z,9,2,KVD007|N b,,1,N",
  );
  assert.equal(await after("a,1", step), "a,1");
  await assert.rejects(after(input, step), /The field k is none of the allowed values.*k="z"/);
});

Deno.test("options that cannot be kept are refused by name", async () => {
  const refusal = (step: { type: string }) => refusalsOf(ktr([grid("in", ""), { name: "s", ...step }]));
  assert.match(await refusal(sortBy({ collator_enabled: true })), /by a locale is not supported/);
  assert.match(await refusal(groupBy("MODE")), /"MODE" of <type> is not supported/);
});
