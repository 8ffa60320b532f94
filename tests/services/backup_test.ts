import assert from "node:assert/strict";
import { join } from "node:path";
import { findProgram } from "../support/programs.ts";
import { PASSWORD, range, ROOT, samovar, serve, startProcess, tempProject, until } from "../support/project.ts";

Deno.test("the manual's backup of a running server restores", { ignore: !findProgram("sqlite3") }, async () => {
  const [script] = /#!\/bin\/sh\n[^`]+/.exec(Deno.readTextFileSync(join(ROOT, "docs/install.md")))!;
  using folder = tempProject({ backup: script });
  const project = folder.path("project"), copy = folder.path("a copy");
  await samovar(["init", project]);
  await using original = await serve(project);
  const { token } = await (await original.send("POST", "/api/session", { username: "admin", password: PASSWORD }))
    .json();
  const window = { mode: "rows", size: 1 }, sql = "SELECT * FROM readings";
  const [seen] = await (await original.subscribe(sql, window)).windows(1);
  const before = await original.rows(sql);

  const backup = startProcess("sh", [folder.path("backup"), join(project, ".samovar"), copy]);
  assert.equal(await backup.exited, 0, backup.output.stderr);
  await original.kill();

  await using restored = await serve(project, { args: ["--data", copy] });
  await until("new rows", async () => (await restored.rows(sql)).length > before.length + 12);
  assert.deepEqual((await restored.query(sql, { maxRows: before.length }, `Bearer ${token}`)).rows, before);
  const later = await (await restored.subscribe(sql, window, { after: seen.cursor })).windows(3);
  assert.deepEqual(later.slice(0, 3).map(({ start }) => start), range(seen.end, seen.end + 3));
});
