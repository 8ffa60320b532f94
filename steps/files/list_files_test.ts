import assert from "node:assert/strict";
import { join } from "node:path";
import { stampOf } from "../../engine/file_stamp.ts";
import { folderOf, grid } from "../../tests/support/file_steps.ts";
import { openProject, outputsOf, withSteps } from "../../tests/support/transformation.ts";

const FILES = { "in/b.csv": "12", "in/a.txt": "", "in/[x] (1).csv": "", "in/sub/c.csv": "123", "secret/s.csv": "" };
const type = "list-files";

Deno.test("files are chosen by glob, pattern, depth and kind", async () => {
  await using folder = await folderOf(FILES);
  await Deno.symlink("..", join(folder.directory, "in/up"));
  const paths = async (options: object, caller = {}) =>
    (await folder.run([{ type, folder: "in", ...options }], { caller })).rows.map((row) => row[2]);
  assert.deepEqual(await paths({}), ["[x] (1).csv", "a.txt", "b.csv"]);
  assert.deepEqual(await paths({ glob: "?.csv", recursive: true }), ["b.csv", "sub/c.csv"]);
  assert.deepEqual(await paths({ glob: "sub/*" }), ["sub/c.csv"]);
  assert.deepEqual(await paths({ pattern: "[ab]\\..*", exclude: ".*txt" }), ["b.csv"]);
  assert.deepEqual(await paths({ include: "folders" }), ["sub", "up"]);
  assert.deepEqual(await paths({ folder: "none", required: false }), []);
  await assert.rejects(paths({ folder: "none" }), /no folder "none"/);
  await assert.rejects(paths({ folder: "in/${X}" }, { X: ".." }), /plain name/);
  for (const option of ["glob", "pattern"]) {
    assert.deepEqual(await paths({ [option]: "${X}" }, { X: "[x] (1).csv" }), ["[x] (1).csv"]);
    assert.deepEqual(await paths({ [option]: "${X}" }, { X: "b.*" }), []);
  }
});

Deno.test("a row's folder is listed only if it is within the step's", async () => {
  await using folder = await folderOf(FILES);
  await Deno.symlink("../secret", join(folder.directory, "in/link"));
  await Deno.utime(join(folder.directory, "in/sub/c.csv"), 0, 86_400);
  const { rows, rejected } = await folder.run([
    grid({ name: "string" }, [["sub"], ["../secret"], ["link"], [join(folder.directory, "secret")], ["none"], [null]]),
    { type, folder: "in", folderField: "name", prefix: "file_" },
  ]);
  assert.deepEqual(rows.map((row) => [row[0], row[1], ...row.slice(5, 9)]), [
    ["sub", "c.csv", "csv", false, 3, "1970-01-02T00:00:00.000Z"],
  ]);
  assert.deepEqual(rejected.map((why) => why.includes("not within")), [true, true, true, false, false]);
});

Deno.test("a change to a listed file shows in the transformation's input files", async () => {
  const main = withSteps("{ name: a, type: list-files, folder: in, recursive: true }");
  await using opened = await openProject({ ...FILES, "main.yaml": main });
  const compiled = await opened.compile();
  const current = () => [...compiled.inputFiles].every(([path, stamp]) => stampOf(path) === stamp);
  await outputsOf(compiled);
  assert.equal(current(), true);
  await Deno.writeTextFile(join(compiled.definition.file, "../in/sub/c.csv"), "longer");
  await outputsOf(compiled);
  assert.equal(current(), false);
});
