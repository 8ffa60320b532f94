import assert from "node:assert/strict";
import { numbered } from "../brokers/broker.ts";
import { MOSQUITTO, mosquitto } from "../support/mosquitto.ts";
import { range, serve, tempProject, until } from "../support/project.ts";
import { readings } from "../support/readings.ts";

const COUNT = 100_000;

Deno.test({ name: "a burst at 50 services, one of them slow, loses nothing", ignore: !MOSQUITTO }, async () => {
  await using broker = await mosquitto();
  const released = Promise.withResolvers<void>();
  await using slow = Deno.serve(
    { hostname: "127.0.0.1", port: 0, onListen() {} },
    () => released.promise.then(() => new Response("{}")),
  );
  const { "readings.yaml": { steps }, ...child } = readings({ url: broker.url }, { n: "integer" });
  const serving = (names: string[]) => names.map((name) => ({ name, step: "in", streaming: {} }));
  const quick = range(0, 49).map((i) => `quick${i}`);
  const call = [
    { name: "one", type: "filter", where: "n = 0" },
    { name: "call", type: "rest-client", url: `http://127.0.0.1:${slow.addr.port}/`, timeout: "5m" },
  ];
  // Seven consumers with seven services each, and one for the slow service.
  const files = range(0, 7).map((i) => [
    `quick${i}.yaml`,
    { transformation: `t${i}`, steps, services: serving(quick.slice(i * 7, i * 7 + 7)) },
  ]);
  using project = tempProject({
    ...child,
    ...Object.fromEntries(files),
    "slow.yaml": { transformation: "slow", steps: [...steps, ...call], services: serving(["slow"]) },
  });
  await using server = await serve(project.directory);
  async function hasAll(name: string) {
    const counts = async () => (await server.rows(`SELECT COUNT(*), COUNT(DISTINCT n), MAX(n) FROM ${name}`))[0];
    await until(name, async () => (await counts())[0] >= COUNT, 120_000);
    assert.deepEqual(await counts(), [COUNT, COUNT, COUNT - 1], name);
  }
  try {
    await broker.publish(numbered(0, COUNT));
    for (const name of quick) await hasAll(name);
    assert.deepEqual(await server.rows("SELECT COUNT(*) FROM slow"), [[0]]);
  } finally {
    released.resolve();
  }
  await hasAll("slow");
});
