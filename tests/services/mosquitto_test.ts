import assert from "node:assert/strict";
import { MOSQUITTO, mosquitto } from "../support/mosquitto.ts";
import { freePort, range, serve, startProcess, startSamovar, tempProject, until } from "../support/project.ts";
import { readings } from "../support/readings.ts";

const test = (name: string, fn: () => Promise<void>) => Deno.test({ name, fn, ignore: !MOSQUITTO });
const numbered = (from: number, to: number) => range(from, to).map((n) => ({ n }));
const N = { n: "integer" };

type Server = Awaited<ReturnType<typeof serve>>;
async function numbersAre(server: Server, expected: number[]) {
  const numbers = async () => (await server.rows("SELECT n FROM readings")).flat();
  await until(`${expected.length} rows`, async () => (await numbers()).length >= expected.length);
  assert.deepEqual(await numbers(), expected);
}
const statusIs = (server: Server, status: string) =>
  until(
    status,
    async () => (await server.services()).every((service: { status: string }) => service.status === status),
  );

for (const version of ["5", "3.1.1"]) {
  for (const qos of [0, 1, 2] as const) {
    test(`MQTT ${version} at QoS ${qos} delivers every message once, in order`, async () => {
      await using broker = await mosquitto();
      using project = tempProject(readings({ url: broker.url, version, qos, topics: ["plant/+", "plant/a"] }, N));
      await using server = await serve(project.directory);
      await broker.publish(numbered(0, 10), { topic: "plant/a/deeper" });
      await broker.publish(numbered(0, qos === 2 ? 300 : 3000), { qos });
      await numbersAre(server, range(0, qos === 2 ? 300 : 3000));
    });
  }
}

test("messages carry their topic, receipt time and retained flag", async () => {
  await using broker = await mosquitto();
  await broker.publish(["kept"], { retain: true, topic: "plant/é" });
  using project = tempProject(readings({ url: broker.url, child: undefined }, N));
  const before = new Date().toISOString();
  await using server = await serve(project.directory);
  await broker.publish(["", "x".repeat(500_000)]);
  const sql = `SELECT length(message), topic, retained, received_at BETWEEN '${before}' AND now() FROM readings`;
  await until("3 rows", async () => (await server.rows(sql)).length === 3);
  assert.deepEqual(await server.rows(sql), [[4, "plant/é", true, true], [0, "plant/a", false, true], [
    500_000,
    "plant/a",
    false,
    true,
  ]]);
});

test("a broker that is down at the start, or is killed, is waited for", async () => {
  const port = freePort();
  using project = tempProject(readings({ url: `mqtt://127.0.0.1:${port}` }, N));
  await using server = await serve(project.directory, { settle: false });
  for (const round of [0, 1]) {
    await statusIs(server, "degraded");
    assert.match((await server.services())[0].reason, new RegExp(`"in".*127.0.0.1:${port}`));
    await using broker = await mosquitto({ port });
    await statusIs(server, "running");
    await broker.publish(numbered(round * 100, round * 100 + 100));
    await numbersAre(server, range(0, round * 100 + 100));
  }
});

test("messages published while the server is down come when it is back", async () => {
  await using broker = await mosquitto();
  using project = tempProject(readings({ url: broker.url }, N));
  await using first = await serve(project.directory);
  await first.kill("SIGTERM");
  await broker.publish(numbered(0, 100));
  await using second = await serve(project.directory);
  await numbersAre(second, range(0, 100));
});

test("credentials are sent, and a refusal is reported without them", async () => {
  using secrets = tempProject({ passwords: "" });
  await startProcess("mosquitto_passwd", ["-b", secrets.path("passwords"), "plant", "p@ss-right"]).exited;
  for (const path of [secrets.directory, secrets.path("passwords")]) Deno.chmodSync(path, 0o755);
  const credentials = "plant:p%40ss-right@";
  await using broker = await mosquitto({ config: `password_file ${secrets.path("passwords")}`, credentials });
  using project = tempProject({
    ...readings({ connection: "plant" }, N),
    "samovar.yaml": {
      connections: { plant: { type: "mqtt", url: broker.url.replace("//", "//plant:p%40ss-wrong@") } },
    },
  });
  await using server = await serve(project.directory, { settle: false, env: { SECRET: "p@ss-right" } });
  await statusIs(server, "degraded");
  const [{ reason }] = await server.services();
  assert.match(reason, /not authorized/i);
  assert.doesNotMatch(reason + server.output.stderr, /ss-wrong/);
  const plant = { type: "mqtt", url: broker.url, username: "plant", password: "${env:SECRET}" };
  project.write("samovar.yaml", { connections: { plant } });
  await statusIs(server, "running");
  await broker.publish(numbered(0, 3));
  await numbersAre(server, [0, 1, 2]);
});

test("a destination that is down pauses intake past the keep-alive, and then gets everything in order", async () => {
  await using source = await mosquitto();
  const port = freePort();
  const files = readings({ url: source.url, keepAlive: "1s", batch: { rows: 1, duration: 0 } }, N);
  const forward = { name: "out", type: "mqtt-producer", url: `mqtt://127.0.0.1:${port}`, topic: "copy" };
  using project = tempProject({
    ...files,
    "readings.yaml": { ...files["readings.yaml"], steps: [...files["readings.yaml"].steps, forward] },
  });
  await using server = await serve(project.directory);
  await source.publish(numbered(0, 6000));
  await statusIs(server, "degraded");
  // Real time has to pass, because the broker's keep-alive timer is what is being tested.
  await new Promise((done) => setTimeout(done, 3500));
  await using _destination = await mosquitto({ port });
  await numbersAre(server, range(0, 6000));
  assert.doesNotMatch(server.output.stderr, /Lost the connection/);
});

test("run and sql --follow read beside a server without taking its messages", async () => {
  await using broker = await mosquitto();
  using project = tempProject(readings({ url: broker.url, clientId: "fixed", topics: ["$share/g/plant/#"] }, N));
  await using server = await serve(project.directory);
  await using run = startSamovar(["run", project.path("readings.yaml"), "--print", "in", "--format", "csv"]);
  const follow = ["--follow", "--size", "1", "--format", "json", "--dir", project.directory];
  await using sql = startSamovar(["sql", "SELECT n FROM readings", ...follow]);
  let sent = 0;
  await until("both readers", async () => {
    await broker.publish(numbered(sent, sent += 2));
    return /\n\d/.test(run.output.stdout) && /"rows":\[\[\d/.test(sql.output.stdout);
  });
  await numbersAre(server, range(0, sent));
  assert.doesNotMatch(server.output.stderr, /Lost the connection/);
});
