import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { folderOf, grid, readFile } from "../../tests/support/file_steps.ts";

Deno.test("text-input reads lines or the whole text, and places a bad line", async () => {
  const text = "\ufeff a\r\n\r\nb\n";
  assert.deepEqual((await readFile("text-input", text)).rows, [[" a"], ["b"]]);
  assert.deepEqual((await readFile("text-input", text, { whole: true })).rows, [[text.slice(1)]]);
  const { rows, rejected } = await readFile("text-input", '"a\nb"\n"c"d\ne', { delimiter: ",", quote: '"' });
  assert.deepEqual([rows, rejected], [[["a\nb"], ["e"]], ["data, line 3: cell 1 has text after its closing quote"]]);
  await assert.rejects(readFile("text-input", text, { gzip: true }), /not a whole gzip file/);
  await assert.rejects(readFile("text-input", text, { quote: '"' }), /needs a delimiter/);
});

Deno.test("a row's path stays within its folder, which a caller's value makes this file's", async () => {
  await using folder = await folderOf({ "in/a.txt": "a" });
  await using other = await folderOf({ "b.txt": "b" });
  await Deno.symlink(other.directory, `${folder.directory}/in/link`);
  const paths = grid({ path: "string" }, [["in/a.txt"], [`${other.directory}/b.txt`], ["in/link/b.txt"]]);
  const lines = async (options: object, settings = {}) =>
    (await folder.run([paths, { type: "text-input", fileField: "path", ...options }], settings)).rows.map((row) =>
      row[1]
    );
  assert.deepEqual(await lines({}), ["a", "b", "b"]);
  assert.deepEqual(await lines({ within: "in" }), ["a"]);
  assert.deepEqual(await lines({}, { caller: { p: "x" } }), ["a"]);
  const written = await folder.run([paths, { type: "text-output", fileField: "path", text: "'x'" }], {
    caller: { p: "x" },
  });
  assert.deepEqual([written.rejected.length, await other.read("b.txt"), await folder.read("in/a.txt")], [
    2,
    "b",
    "x\n",
  ]);
});

Deno.test("text-output writes a file for each suffix, and none if the run fails", async () => {
  await using folder = await folderOf();
  const rows = grid({ k: "string", n: "integer" }, [["a", 1], ["../b", 2], ["a", 3], ["c", 4]]);
  const save = {
    type: "text-output",
    file: "out/x-",
    suffix: "k",
    text: "n",
    opening: "[",
    closing: "]",
    lineEnd: ";",
  };
  await assert.rejects(folder.run([rows, save], { onRejected: undefined }), /not a plain name/);
  assert.deepEqual(readdirSync(`${folder.directory}/out`), []);
  assert.equal((await folder.run([rows, save])).rows.length, 3);
  assert.deepEqual([await folder.read("out/x-a"), await folder.read("out/x-c")], ["[1;3;]", "[4;]"]);
});

Deno.test("fill-down begins anew with each key, and calculate can make an error NULL", async () => {
  await using folder = await folderOf();
  const { rows } = await folder.run([
    grid({ k: "string", n: "integer" }, [["a", 2], ["a", 0], ["b", 0], ["b", 5]]),
    { type: "calculate", fields: { n: "10 / n" }, nullOnError: true },
    { type: "fill-down", fields: ["n"], by: ["k"] },
  ]);
  assert.deepEqual(rows.map((row) => row[1]), [5, 5, null, 2]);
});
