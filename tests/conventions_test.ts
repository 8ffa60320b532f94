import assert from "node:assert/strict";
import { numbers } from "./support/host.ts";
import { samovar, serve, tempProject } from "./support/project.ts";

const recordsOf = (stderr: string) => stderr.trimEnd().split("\n").map((line) => JSON.parse(line));

Deno.test("a server logs JSON on request, and serves the schema that the command prints", async () => {
  using project = tempProject({ "n.yaml": numbers("n", 1), "bad\u001b\n.yaml": "transformation: bad" });
  await using server = await serve(project.directory, { args: ["--log-format", "json"] });
  const [served, printed] = await Promise.all([server.send("GET", "/api/schema.json"), samovar(["schema"])]);
  assert.deepEqual(await served.json(), JSON.parse(printed.stdout));
  assert.equal(await server.kill("SIGTERM"), 0);
  const records = recordsOf(server.output.stderr);
  assert.ok(records.some(({ level, message }) => level === "error" && message.includes("bad\u001b\n.yaml")));
  assert.ok(records.some(({ level, message }) => level === "info" && message.startsWith("Stopping")));
  for (const { time } of records) assert.equal(new Date(time).toISOString(), time);
});

Deno.test("a failure and bad usage are JSON too", async () => {
  using project = tempProject();
  for (const [code, ...args] of [[1, "sql", "SELECT nothing", "--dir", project.directory], [2, "sql"]] as const) {
    const { stderr, ...ended } = await samovar(["--log-format", "json", ...args]);
    assert.deepEqual([ended, recordsOf(stderr)[0].level], [{ code, stdout: "" }, "error"]);
  }
});
