// Windows that drive steps, through a real server process.
import assert from "node:assert/strict";
import { mqttPublisher } from "./support/mosquitto.ts";
import { freePort, range, samovar, serve, tempProject, until } from "./support/project.ts";
import { readings } from "./support/readings.ts";

const acting = (input: object, ...steps: object[]) => ({
  transformation: "act",
  steps: [{ name: "windows", type: "service-input", ...input }, ...steps],
  services: [{ name: "acted", step: "windows", streaming: {} }],
});
const TENS = { sql: "SELECT MIN(n) AS first FROM readings", window: { mode: "rows", size: 10 } };

function plant(files: object, streaming = {}) {
  const port = freePort(), url = `mqtt://127.0.0.1:${port}`;
  const project = tempProject({
    "samovar.yaml": { broker: { port } },
    ...readings({ url }, { n: "integer" }, streaming),
    ...files,
  });
  const publish = async (from: number, to: number) => {
    await using device = await mqttPublisher(url);
    await device.publish(range(from, to).map((n) => ({ n })));
  };
  return { ...project, publish };
}

Deno.test("a dead webhook delays only its transformation, which catches up in order with stable keys after a kill", async () => {
  const calls: { key: string | null; first: number }[] = [];
  let up = false;
  await using hook = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, async (request) => {
    calls.push({ key: request.headers.get("idempotency-key"), first: (await request.json()).first });
    return new Response("", { status: up ? 200 : 503 });
  });
  const body = { expression: "json_build_object('first', first)" };
  const tell = {
    name: "tell",
    type: "rest-client",
    method: "POST",
    url: `http://127.0.0.1:${hook.addr.port}/`,
    body,
    retries: 0,
  };
  using project = plant({ "act.yaml": acting(TENS, tell) }, { retain: { rows: 3 } });
  await using first = await serve(project.directory);
  await project.publish(0, 105);
  const state = "SELECT status, rows_out, spooled FROM system.services ORDER BY name";
  await until("the backlog", async () => (await first.rows(state)).join(" ") === "degraded,0,10 running,105,0");
  await first.kill();
  up = true;
  await using second = await serve(project.directory);
  await project.publish(105, 200);
  await until("every window", async () => (await second.rows("SELECT * FROM acted")).length >= 20);
  assert.deepEqual(
    await second.rows("SELECT * FROM acted"),
    range(0, 20).map((i) => [10 * i, 10 * i, 10 * i + 10, true]),
  );
  assert.deepEqual([...new Map(calls.map(({ key, first }) => [key, first])).values()], range(0, 20).map((i) => 10 * i));
});

Deno.test("a step begins at the oldest retained window, runs its child, and records a window that it cannot answer", async () => {
  using project = plant({}, { retain: { rows: 25 } });
  await using server = await serve(project.directory);
  await project.publish(0, 50);
  await until("the rows", async () => (await server.rows("SELECT MAX(n) FROM readings"))[0][0] === 49);
  const top = [{ name: "in", type: "stream-input" }, {
    name: "top",
    type: "group-by",
    by: ["window_complete"],
    aggregates: { n: "MAX(n)" },
  }];
  project.write("top.yaml", { transformation: "top", steps: top });
  project.write(
    "act.yaml",
    acting({ ...TENS, sql: "SELECT n, 1 / (n - 35) AS q FROM readings", child: { file: "top.yaml", step: "top" } }),
  );
  await until("the windows", async () => (await server.rows("SELECT * FROM acted")).join(" ") === "false,29 true,49");
  const [[reason, message]] = await server.rows("SELECT reason, message FROM system.rejected");
  assert.match(`${reason} ${message}`, /^gap: the query failed: .*zero.*"30".*"40"/i);
});

Deno.test("check names a cycle, a bad window and a window over no stream", async () => {
  using project = plant({
    "a.yaml": { ...acting({ ...TENS, sql: "SELECT * FROM acted" }), transformation: "a" },
    "b.yaml": { ...acting({ ...TENS, window: { mode: "event", size: "1m" } }), transformation: "b", services: [] },
    "c.yaml": { ...acting({ ...TENS, sql: "SELECT 1" }), transformation: "c", services: [] },
  });
  const { code, stdout, stderr } = await samovar(["check", project.directory]);
  assert.equal(code, 1);
  for (const line of [/a\.yaml:\d+.*cycle/, /b\.yaml:\d+.*eventTime/, /c\.yaml:\d+.*one streaming service/]) {
    assert.match(stdout + stderr, line);
  }
});
