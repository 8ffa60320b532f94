import assert from "node:assert/strict";
import { existsSync, readdirSync } from "node:fs";
import { range, tempProject } from "../tests/support/project.ts";
import { streamRig } from "../tests/support/stream.ts";

const numbered = (from: number, to: number) => range(from, to).map((n) => ({ n }));
const csvOf = (from: number, to: number) => ["n", ...range(from, to), ""].join("\r\n");
const writing = (file: string) => ({
  consumer: { batch: { rows: 10, duration: 0 } },
  later: [{ name: "n", type: "select", fields: ["n"] }, { name: "out", type: "csv-output", file }],
});

Deno.test("messages that may wait share one record of the spool, and come back from it after a crash", async () => {
  await using rig = await streamRig({ consumer: { batch: { rows: 1000, duration: "1s" } } });
  const waiting = [0, 100, 200].map((from) => rig.send(numbered(from, from + 100), { mayWait: true }));
  await Promise.all(waiting);
  assert.deepEqual((await rig.file.index("stream/s/source/in/spool")).map(({ number }) => number), [300]);
  await rig.crash().then(() => rig.start());
  await rig.until("every row", () => rig.numbers().length >= 300);
  assert.deepEqual(rig.numbers(), range(0, 300));
});

Deno.test("a stream's rows are in its file before they count as done, and follow a file that is moved away", async () => {
  using folder = tempProject();
  await using rig = await streamRig(writing(folder.path("out/a.csv")));
  for (const from of [0, 50]) {
    await rig.send(numbered(from, from + 50));
    await rig.until("the rows", () => rig.numbers().length === from + 50);
    assert.equal(Deno.readTextFileSync(folder.path("out/a.csv")), csvOf(from, from + 50));
    Deno.renameSync(folder.path("out"), folder.path(`old${from}`));
  }
  await rig.instance().stream.stop();
  assert.deepEqual([existsSync(folder.path("out")), readdirSync(folder.path("old0"))], [false, ["a.csv"]]);
});

Deno.test("rows that their file will not take stay in the spool, and are written once when it will", async () => {
  using folder = tempProject();
  await using rig = await streamRig(writing(folder.path("a.csv")));
  await rig.send(numbered(0, 10));
  await rig.until("the first rows", () => rig.numbers().length === 10);
  folder.write("a.csv", "other\r\n");
  await rig.send(numbered(10, 40));
  await rig.until("the trouble", () => /its header is "other"/.test(rig.state().reason ?? ""));
  assert.deepEqual([rig.numbers().length, rig.instance().stream.figures.spooled], [10, 30]);
  Deno.removeSync(folder.path("a.csv"));
  await rig.until("every row", () => rig.numbers().length === 40);
  assert.equal(Deno.readTextFileSync(folder.path("a.csv")), csvOf(10, 40));
  await rig.instance().stream.stop();
});
