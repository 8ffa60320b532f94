import assert from "node:assert/strict";
import { ADMIN, openHost } from "./support/host.ts";
import { ManualClock } from "./support/manual_clock.ts";
import { samovar, serve, tempProject, until } from "./support/project.ts";

const slow = {
  job: "slow",
  parameters: { WHO: { default: "nobody", description: "Whom to greet" } },
  entries: [
    { name: "greet", type: "log", message: "hello ${WHO} ${env:JOB_SECRET}" },
    { name: "wait", type: "delay", duration: "1h" },
  ],
};
const env = { JOB_SECRET: "hunter2-hunter2" };

Deno.test("a schedule never overlaps itself, follows edits, and outlives a broken one", async () => {
  const clock = new ManualClock(Date.parse("2026-06-01T00:00:30Z"));
  const job = (schedule: string) => ({
    job: "tick",
    schedule,
    entries: [{ name: "a", type: "delay", duration: "90s" }],
  });
  await using opened = await openHost({
    "samovar.yaml": { timeZone: "Asia/Tokyo" },
    "tick.yaml": job("* * * * *"),
  }, { clock });
  const { runs } = opened.host, list = () => runs.list(ADMIN);
  await clock.advance(30_000);
  await until("a run", () => runs.describe(list().runs[0].id, ADMIN).steps.length);
  await assert.rejects(runs.start({ name: "tick" }, ADMIN), /never overlaps/);
  await clock.advance(100_000);
  assert.deepEqual(list().runs.map(({ status, user }) => [status, user]), [["end", "scheduler"]]);
  assert.match(opened.logged.join("\n"), /still running/);

  opened.write("tick.yaml", job("0 10 * * *"));
  await until("the edit", () => list().schedules[0].next === "2026-06-01T01:00:00.000Z");
  opened.write("tick.yaml", job("0 99 * * *"));
  await until("the problem", () => opened.host.problems.length);
  assert.equal(list().schedules[0].schedule, "0 10 * * *");

  const operator = { name: "o", roles: ["operations"] };
  assert.equal(runs.list(operator).runs.length, 1);
  assert.throws(() => runs.list({ name: "v", roles: ["viewers"] }), { code: "forbidden" });
  await assert.rejects(runs.start({ name: "tick" }, operator), { code: "forbidden" });
  await assert.rejects(runs.control(list().runs[0].id, "stop", operator), { code: "forbidden" });
});

Deno.test("an operator starts, watches, pauses and stops jobs and streams", async () => {
  using folder = tempProject({
    "outside.yaml": slow,
    "p/slow.yaml": slow,
    "p/feed.yaml": {
      transformation: "feed",
      steps: [{ name: "in", type: "http-consumer", endpoint: "feed", batch: { duration: "20ms" } }],
      services: [{ name: "feed", step: "in", streaming: {} }],
    },
  });
  await using server = await serve(folder.path("p"), { env });
  const call = async (method: string, path: string, body?: unknown) => {
    const response = await server.send(method, `/api${path}`, body);
    return { code: response.status, ...await response.json() };
  };
  assert.equal((await call("POST", "/runs", { file: "../outside.yaml" })).code, 404);
  assert.equal((await call("POST", "/runs", { name: "slow", parameters: { WHOM: 1 } })).code, 400);
  const { id, code } = await call("POST", "/runs", { name: "slow", parameters: { WHO: "${env:HOME}" } });
  assert.equal(code, 202);
  await until("the log", async () => (await call("GET", `/runs/${id}/log?after=1`)).lines.length);
  assert.equal((await call("GET", `/runs/${id}/log`)).lines[1].message, "greet: hello ${env:HOME} (value not shown)");
  for (const [action, status] of [["pause", "paused"], ["resume", "running"], ["stop", "stop"]]) {
    assert.equal((await call("POST", `/runs/${id}/${action}`)).status, status);
  }
  assert.equal((await call("POST", `/runs/${id}/stop`)).code, 409);

  const stream = (await call("GET", "/runs")).runs.find(({ kind }: { kind: string }) => kind === "stream").id;
  const count = async () => (await server.rows("SELECT COUNT(*) FROM feed"))[0][0];
  const status = async () => (await server.rows("SELECT status, spooled FROM system.services"))[0];
  for (const [before, action] of ["resume", "stop"].entries()) {
    await call("POST", `/runs/${stream}/pause`);
    assert.equal((await call("POST", "/ingest/feed", { n: before })).accepted, 1);
    assert.deepEqual([await status(), await count()], [["paused", 1], before]);
    await call("POST", `/runs/${stream}/${action}`);
    await until("the row", async () => await count() === 1);
  }
  assert.equal((await call("POST", "/runs", { name: "slow" })).code, 202);
  assert.equal((await status())[0], "stopped");
  assert.equal((await call("POST", "/runs", { name: "feed" })).kind, "stream");
  await until("the spooled row", async () => await count() === 2);
  assert.equal((await call("POST", "/runs", { name: "feed" })).code, 409);

  assert.equal(await server.kill("SIGTERM"), 0);
  assert.equal(server.output.stderr.match(/"slow": Stopped/g)?.length, 2);
  assert.doesNotMatch(server.output.stderr, /hunter2/);
});

Deno.test("run lists a file's parameters, and ends a job with its entries' counts", async () => {
  using folder = tempProject({
    "slow.yaml": slow,
    "bad.yaml": { job: "bad", entries: [{ name: "quit", type: "abort", message: "no luck" }] },
  });
  const help = await samovar(["run", "--help", folder.path("slow.yaml")]);
  assert.match(help.stdout, /WHO +nobody +Whom to greet/);
  const { code, stderr } = await samovar(["run", folder.path("bad.yaml")]);
  assert.equal(code, 1);
  assert.match(stderr, /^entry +input[^]*^quit .*\n.*bad.yaml:\d+:\d+: Entry "quit" failed: no luck/m);
});
