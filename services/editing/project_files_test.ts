import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { ADMIN, numbers, openHost } from "../../tests/support/host.ts";
import { tempProject, until } from "../../tests/support/project.ts";
import { locateFile } from "./folder.ts";

const GRID = `# Kept.
transformation: grid
steps:
  - { name: rows, type: data-grid, fields: { n: integer }, rows: [[1], [2]] }
  - { name: out, type: csv-output, file: out.csv }
  - { name: large, type: filter, where: n > 1 }
services:
  - { name: grid, step: rows }
`;
const NEVER = new AbortController().signal;

Deno.test("a save is validated, loaded, and refused after another change", async () => {
  await using project = await openHost({ "grid.yaml": GRID.replaceAll("\n", "\r\n"), "compose.yaml": "a: 1" });
  const { files } = project.host, path = "grid.yaml", onDisk = () => Deno.readTextFileSync(project.path(path));
  Deno.chmodSync(project.path(path), 0o600);
  const { text, revision } = await files.read(path, ADMIN);
  const save = (text: string) => files.save({ path, text, revision }, ADMIN);

  await assert.rejects(save(text.replace("n > 1", "m > 1")), /grid\.yaml:6:41: .*"m"/);
  await assert.rejects(save("a: 1"), /needs "transformation: NAME"/);
  await assert.rejects(files.save({ path: "a.yaml", text, revision: null }, ADMIN), /already a service named "grid"/);
  await assert.rejects(files.save({ path, text, revision: null }, ADMIN), { code: "conflict" });
  await assert.rejects(files.read(path, { name: "o", roles: ["operations"] }), { code: "forbidden" });
  assert.equal(onDisk(), GRID.replaceAll("\n", "\r\n"));

  const [first, second] = await Promise.allSettled([
    save(text.replace("[2]", "[3]")),
    save(text.replace("[2]", "[4]")),
  ]);
  assert.deepEqual([first.status, second.status === "rejected" && second.reason.code], ["fulfilled", "conflict"]);
  assert.deepEqual(await project.rows("SELECT n FROM grid"), [[1], [3]]);
  assert.equal(onDisk(), GRID.replace("[2]", "[3]").replaceAll("\n", "\r\n"));
  assert.equal(Deno.statSync(project.path(path)).mode! & 0o777, 0o600);
  assert.deepEqual((await files.list(ADMIN)).files.map(({ path }) => path), [path]);

  await assert.rejects(files.remove(path, revision, ADMIN), { code: "conflict" });
  await files.remove(path, (await files.read(path, ADMIN)).revision, ADMIN);
  assert.deepEqual(project.host.list(ADMIN), []);
});

Deno.test("a password is not given out, and survives a save", async () => {
  const settings = "connections:\n  erp: { type: postgres, url: 'postgres://me:hunter2@127.0.0.1:1/erp' }\n";
  await using project = await openHost({ "samovar.yaml": settings });
  const { files } = project.host, path = "samovar.yaml", { text, revision } = await files.read(path, ADMIN);
  const checked = await files.check({ path, text: text.replace("postgres://", "mysql://") }, ADMIN);
  const saved = await files.save({ path, text: `timeZone: UTC\n${text}`, revision }, ADMIN);
  assert.equal(checked.problems.length, 1);
  assert.doesNotMatch(JSON.stringify([text, checked, saved]), /hunter2/);
  assert.equal(Deno.readTextFileSync(project.path(path)), `timeZone: UTC\n${settings}`);
});

Deno.test("no path or link leads out of the project, or into its data folder", async () => {
  using outside = tempProject({ "far.yaml": GRID });
  using project = tempProject({ "near.yaml": GRID, "data/own.yaml": GRID, "notes.txt": "" });
  const links = {
    "far.yaml": outside.path("far.yaml"),
    "away": outside.directory,
    "nowhere.yaml": outside.path("new.yaml"),
    "own.yaml": "data/own.yaml",
    "notes.yaml": "notes.txt",
    "alias.yaml": "near.yaml",
  };
  for (const [link, target] of Object.entries(links)) Deno.symlinkSync(target, project.path(link));
  const locate = (path: string) => locateFile(project.directory, project.path("data"), path);
  const refused = ["../x.yaml", outside.path("far.yaml"), ".samovar/x.yaml", "data/x.yaml", "notes.txt", "a\\b.yaml"];
  for (const path of [...refused, "far.yaml", "away/new/x.yaml", "nowhere.yaml", "own.yaml", "notes.yaml"]) {
    await assert.rejects(locate(path), { code: "invalid_request" }, path);
  }
  assert.equal((await locate("alias.yaml")).target, (await locate("near.yaml")).target);
  assert.equal((await locate("new/folder/x.yaml")).file, project.path("new/folder/x.yaml"));
});

Deno.test("a preview runs the draft, writes nothing, and stops early", async () => {
  await using project = await openHost({ "grid.yaml": GRID });
  const preview = (text: string, step: string) =>
    project.host.files.preview({ path: "grid.yaml", text, step }, ADMIN, NEVER);
  assert.deepEqual((await preview(GRID.replace("[2]", "[7]"), "large")).rows, [[7]]);
  assert.ok(!existsSync(project.path("out.csv")));
  const { rows, more } = await preview(JSON.stringify(numbers("many", 1e12)), "rows");
  assert.deepEqual([rows.length, more], [100, true]);
});

Deno.test("a preview of a consumer's child takes no message from the stream", async () => {
  const child = "transformation: child\nsteps:\n  - { name: in, type: stream-input }\n" +
    "  - { name: last, type: select, fields: [message] }\n";
  await using project = await openHost({
    "child.yaml": child,
    "in.yaml": {
      transformation: "in",
      steps: [{ name: "in", type: "http-consumer", batch: { rows: 1 }, child: { file: "child.yaml", step: "last" } }],
      services: [{ name: "in", step: "in", streaming: {} }],
    },
  });
  let sent = 0, isDone = false;
  const previewing = project.host.files.preview({ path: "child.yaml", text: child, step: "in" }, ADMIN, NEVER)
    .finally(() => isDone = true);
  await until("a previewed row", async () => {
    sent += await project.host.ingest("in", { headers: {}, body: () => Promise.resolve(Buffer.from("hi")) }, ADMIN);
    return isDone;
  });
  assert.equal((await previewing).rows[0][0], "hi");
  await until("every row", async () => (await project.rows('SELECT COUNT(*) FROM "in"'))[0][0] === sent);
});
