import assert from "node:assert/strict";
import { dataGrid, ktr, refusalsOf, runKtr } from "../tests/support/kettle.ts";

const numbers = dataGrid("in", { n: "Integer" }, [[1], [2], [3], [4], [5]]);
const dummy = (name: string, from: string[], more = {}) => ({ name, type: "Dummy", from, ...more });

Deno.test("rows are copied to each hop, or dealt out in turn", async () => {
  const readers = [dummy("a", ["in"]), dummy("b", ["in"])];
  const copied = (await runKtr(ktr([numbers, ...readers]))).rows;
  assert.deepEqual([copied.a, copied.b], [copied.in, copied.in]);
  const dealt = (await runKtr(ktr([{ ...numbers, distribute: true }, ...readers]))).rows;
  assert.deepEqual([dealt.a.flat(), dealt.b.flat()], [[1, 3, 5], [2, 4]]);
});

Deno.test("hops merge by position, and must agree in their types", async () => {
  const other = (type: string) => dataGrid("other", { m: type }, [[9]]);
  const { rows, fields } = await runKtr(ktr([numbers, other("Integer"), dummy("all", ["in", "other"])]));
  assert.deepEqual([rows.all.flat().sort(), fields.all], [[1, 2, 3, 4, 5, 9], ["n"]]);
  assert.match(
    await refusalsOf(ktr([numbers, other("String"), dummy("all", ["in", "other"])])),
    /differ in the types/,
  );
});

Deno.test("what lies behind a disabled hop does not run, and blocks nothing", async () => {
  const hop = [
    { from: "in", to: "a", enabled: true },
    { from: "in", to: "java", enabled: false },
    { from: "in", to: "idle", enabled: false },
    { from: "idle", to: "after", enabled: true },
  ];
  const steps = [
    numbers,
    dummy("a", []),
    { name: "java", type: "UserDefinedJavaClass" },
    dummy("idle", []),
    dummy("after", []),
  ];
  assert.deepEqual(Object.keys((await runKtr(ktr(steps, { order: { hop } }))).fields), ["in", "a"]);
});

Deno.test("an error hop takes the rows that fail, as they came", async () => {
  const texts = dataGrid("in", { n: "String" }, [["1"], ["x"], ["3"]]);
  const typed = { name: "typed", type: "SelectValues", fields: { meta: { name: "n", type: "Integer" } } };
  const error = { source_step: "typed", target_step: "bad", is_enabled: true, nr_valuename: "errors" };
  const file = (more = {}) =>
    ktr([texts, typed, dummy("bad", ["typed"])], { step_error_handling: { error: { ...error, ...more } } });
  const { rows } = await runKtr(file());
  assert.deepEqual([rows.typed, rows.bad], [[[1], [3]], [["x", 1]]]);
});

Deno.test("every step that stands in the way is named, with its line", async () => {
  const text = ktr([
    numbers,
    { name: "java", type: "UserDefinedJavaClass" },
    dummy("odd", ["java"], { shuffle: true }),
  ]);
  const lineOf = (part: string) => text.slice(0, text.indexOf(part)).split("\n").length;
  const [java, odd] = (await refusalsOf(text)).split("\n");
  assert.match(
    java,
    new RegExp(`^main.ktr:${lineOf("UserDefined")}:\\d+: Step "java" \\(UserDefinedJavaClass\\): .*Java`),
  );
  assert.match(odd, new RegExp(`^main.ktr:${lineOf("<shuffle")}:\\d+: .* The option <shuffle> is not supported`));
});

Deno.test("copies run as one only where that gives the same rows", async () => {
  const twice = dummy("twice", ["in"], { copies: 2 });
  assert.equal((await runKtr(ktr([{ ...numbers, distribute: true }, twice]))).rows.twice.length, 5);
  assert.match(await refusalsOf(ktr([numbers, twice])), /Copying each row of "in" to several copies/);
});

Deno.test("hops in a loop are an error", async () => {
  assert.match(await refusalsOf(ktr([numbers, dummy("a", ["in", "b"]), dummy("b", ["a"])])), /loop through "a"/);
});
