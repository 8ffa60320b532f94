// The whole path through a real server process, on the embedded broker.
import assert from "node:assert/strict";
import { mqttPublisher } from "./support/mosquitto.ts";
import { freePort, range, samovar, serve, tempProject, until } from "./support/project.ts";
import { readings } from "./support/readings.ts";

const numbered = (from: number, to: number) => range(from, to).map((n) => ({ n }));

function plant(consumer = {}, broker = {}) {
  const port = freePort(), url = `mqtt://127.0.0.1:${port}`;
  const files = readings({ url, ...consumer }, { n: "integer" });
  return { url, files, ...tempProject({ "samovar.yaml": { broker: { port, ...broker } }, ...files }) };
}

Deno.test("devices publish to the embedded broker, and SIGTERM drains and exits", async () => {
  using project = plant({ password: "s3cret-word", username: "dev" }, { users: { dev: "s3cret-word" } });
  await using server = await serve(project.directory);
  await assert.rejects(mqttPublisher(project.url), /not authorized/i);
  await using device = await mqttPublisher(project.url.replace("//", "//dev:s3cret-word@"));
  const viewer = await server.subscribe("SELECT SUM(n) FROM readings", { mode: "rows", size: 3 });
  await device.publish([...numbered(0, 3), "{", Uint8Array.of(0xff), ...numbered(3, 6)]);
  assert.deepEqual((await viewer.windows(2)).map((w) => w.rows), [[[3]], [[12]]]);
  assert.deepEqual(await server.rows("SELECT service, step, payload FROM system.rejected ORDER BY step"), [
    ["readings", "in", "/w=="],
    ["readings", "json", "ew=="],
  ]);
  assert.equal(await server.kill("SIGTERM"), 0);
  assert.doesNotMatch(server.output.stdout + server.output.stderr, /s3cret/);
});

Deno.test("an edit swaps the stream without loss, and a broken file leaves its last good version running", async () => {
  using project = plant();
  await using server = await serve(project.directory);
  await using device = await mqttPublisher(project.url);
  const viewer = await server.subscribe("SELECT n FROM readings", { mode: "rows", size: 1 });
  const child = project.files["parse.yaml"];
  let sent = 0;
  const publishUntil = (what: RegExp) =>
    until(`${what}`, async () => (await device.publish(numbered(sent, sent += 20)), what.test(server.output.stderr)));

  project.write("parse.yaml", { ...child, description: "edited" });
  await publishUntil(/Loaded "readings"/);
  project.write("parse.yaml", "transformation: parse\nsteps: [{ name: a, type: fliter }]\n");
  await publishUntil(/parse\.yaml:2:\d+: .*did you mean "filter"/);
  assert.deepEqual((await viewer.windows(sent)).flatMap((w) => w.rows.flat()), range(0, sent));

  Deno.removeSync(project.path("readings.yaml"));
  await until("the end of the feed", () => viewer.frames.at(-1).type === "error");
  assert.deepEqual(await server.services(), []);
});

Deno.test("a producer sends rows through the broker, and rejects a row without a topic", async () => {
  using project = plant();
  project.write("send.yaml", {
    transformation: "send",
    steps: [
      {
        name: "rows",
        type: "data-grid",
        fields: { n: "integer", to: "string" },
        rows: [[1, "a"], [2, null], [3, "#"], [4, "b"]],
      },
      { name: "send", type: "mqtt-producer", url: project.url, topic: { expression: `'plant/' || "to"` } },
      { name: "why", type: "select", from: { step: "send", port: "rejected" }, fields: ["n"] },
    ],
  });
  await using server = await serve(project.directory);
  const run = await samovar(["run", project.path("send.yaml"), "--print", "why", "--format", "csv"]);
  assert.deepEqual([run.code, run.stdout.trim().split(/\r?\n/)], [0, ["n", "2", "3"]]);
  await until("two rows", async () => (await server.rows("SELECT n FROM readings")).join() === "1,4");
});

Deno.test("check names a blocking step after a consumer, a batch that never closes and a name used twice", async () => {
  const consumer = { name: "in", type: "mqtt-consumer", url: "mqtt://127.0.0.1:1", topics: ["a"] };
  const grid = (name: string) => ({
    transformation: name,
    steps: [{ name: "g", type: "data-grid", fields: { n: "integer" }, rows: [] }],
    services: [{ name: "same", step: "g" }],
  });
  using project = tempProject({
    "a.yaml": { transformation: "a", steps: [consumer, { name: "s", type: "sort", by: ["topic"] }] },
    "b.yaml": { transformation: "b", steps: [{ ...consumer, batch: { rows: 0, duration: 0 } }] },
    "c.yaml": { transformation: "c", steps: [consumer], services: [{ name: "c", step: "in" }] },
    "d.yaml": grid("d"),
    "e.yaml": grid("e"),
    "f.yaml": { transformation: "f", steps: [{ name: "in", type: "stream-input" }, { name: "x", type: "fliter" }] },
  });
  const { code, stdout, stderr } = await samovar(["check", project.directory]);
  assert.equal(code, 1);
  const expected = [
    /a\.yaml:\d+.*child/,
    /b\.yaml:\d+.*both 0/,
    /c\.yaml:\d+.*streaming: \{\}/,
    /e\.yaml:\d+.*already/,
    /f\.yaml.*fliter/,
  ];
  for (const line of expected) assert.match(stdout + stderr, line);
});
