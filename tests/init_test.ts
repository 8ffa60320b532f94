import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { samovar, tempProject } from "./support/project.ts";

Deno.test("init writes a valid project beside other files, and nothing where a name is taken", async () => {
  using folder = tempProject({ "free/notes.txt": "mine", "taken/samovar.yaml": "# mine" });
  const [free, taken] = await Promise.all(["free", "taken"].map((name) => samovar(["init", folder.path(name)])));
  assert.equal(free.code, 0, free.stderr);
  assert.equal((await samovar(["check", folder.path("free")])).code, 0);

  assert.equal(taken.code, 1);
  assert.match(taken.stderr, /already has samovar\.yaml, so nothing was written/);
  assert.deepEqual(readdirSync(folder.path("taken")), ["samovar.yaml"]);
  assert.equal(Deno.readTextFileSync(folder.path("taken/samovar.yaml")), "# mine");
});
