// The recipes in docs/, run from their own text.
import assert from "node:assert/strict";
import { join } from "node:path";
import pg from "pg";
import { kind as rabbitMq } from "../brokers/amqp_kind.ts";
import { MOSQUITTO, mosquitto } from "../support/mosquitto.ts";
import { startPostgres } from "../support/postgres.ts";
import { range, ROOT, serve, tempProject, until } from "../support/project.ts";

function recipe(name: string) {
  const page = Deno.readTextFileSync(join(ROOT, "docs/recipes", `${name}.md`));
  const blocks = (language: string) =>
    [...page.matchAll(new RegExp(`^\`\`\`${language}\n(.*?)^\`\`\``, "gms"))].map(([, text]) => text);
  return { files: Object.fromEntries(blocks("yaml").map((text) => [text.match(/^# (\S+)/)![1], text])), blocks };
}

async function ask(url: string, text: string) {
  const client = new pg.Client(url);
  await client.connect();
  return (await client.query({ text, rowMode: "array" }).finally(() => client.end())).rows;
}

Deno.test("the factory's rollups are exact and no alert is missed, through a kill and a database outage", {
  ignore: !MOSQUITTO,
}, async () => {
  const { files, blocks } = recipe("factory");
  await using broker = await mosquitto({ config: "allow_anonymous true\nqueue_qos0_messages true" });
  await using database = await startPostgres();
  using project = tempProject(files);
  const env = { MQTT_URL: broker.url, HISTORY_URL: database.url };
  const start = () => serve(project.directory, { args: ["--var", "PERIOD=1s"], env });
  const alerts = new Map<string, string>();
  broker.client.on("message", (topic, payload) => {
    const { hot, at } = JSON.parse(`${payload}`);
    alerts.set(`${topic} ${at}`, `${topic} ${hot}`);
  });
  await broker.client.subscribeAsync("alerts/#", { qos: 1 });

  const sent: number[] = [];
  // Each reading differs from every other, so the raw messages can be told from repeats.
  async function measure(base: number, qos: 0 | 1 = 1) {
    const temps = range(0, 20).map(() => sent[sent.length] = base + sent.length / 1024);
    await broker.publish(temps.map((Temperature) => ({ DS18B20: { Temperature } })), {
      topic: "tele/press/SENSOR",
      qos,
    });
  }
  const told = (count: number) => until(`${count} alerts`, () => alerts.size >= count);

  await using first = await start();
  await broker.publish([{ temperature: 40.5, battery: 97 }, { contact: true }], { topic: "zigbee2mqtt/dryer" });
  await measure(70);
  await told(2);
  await measure(95);
  await first.kill();
  await measure(96, 0);
  await using server = await start();
  await told(3);
  await database.stop();
  await measure(60);
  await told(4);
  await measure(99);
  await told(5);
  const degraded = "SELECT name FROM system.services WHERE status = 'degraded'";
  await until("the outage to show", async () => (await server.rows(degraded)).join() === "rollups");
  await database.restart();

  assert.deepEqual([...alerts.values()].sort((a, b) => a[7].localeCompare(b[7])), [
    "alerts/dryer false",
    ...[false, true, false, true].map((hot) => `alerts/press ${hot}`),
  ]);
  const raw = "SELECT DISTINCT temp FROM readings WHERE device = 'press' ORDER BY temp";
  assert.deepEqual((await server.rows(raw)).flat(), sent.toSorted((a, b) => a - b));
  const totals = "SELECT device, COUNT(*), SUM(temp), MAX(temp) FROM readings GROUP BY device ORDER BY device";
  const expected = await server.rows(totals);
  const rolledUp = `SELECT device, SUM(readings)::int, round(SUM(mean * readings) * 1024) / 1024, MAX(peak)
    FROM rollups GROUP BY device ORDER BY device`;
  await until("the rollups", async () => (assert.deepEqual(await ask(database.url, rolledUp), expected), true), 60_000);
  const wall = await server.rows(blocks("sql")[0]);
  assert.deepEqual(wall.map((row: unknown[]) => row.slice(0, 2)), [["dryer", 40.5], ["press", sent.at(-1)]]);
});

Deno.test("the shop's revenue grows exactly, through a kill and a database outage", {
  ignore: !rabbitMq.available,
}, async () => {
  const { files, blocks } = recipe("shop");
  await using broker = await rabbitMq.start();
  await using database = await startPostgres();
  await ask(database.url, blocks("sql")[0]);
  await ask(
    database.url,
    "INSERT INTO products VALUES ('TEA', 'drinks', 3.10), ('POT', 'ware', 19.99), ('CUP', 'ware', 4)",
  );
  using project = tempProject(files);
  // A zone where it is about noon, so that the day does not end during the test.
  const offset = new Date().getUTCHours() - 12;
  project.write(
    "samovar.yaml",
    files["samovar.yaml"].replace("Europe/Lisbon", `Etc/GMT${offset < 0 ? "" : "+"}${offset}`),
  );
  const start = () => serve(project.directory, { env: { AMQP_URL: broker.url, SHOP_URL: database.url } });
  const order = (from: number, to: number, sku: string) =>
    broker.publish(
      "",
      "orders",
      range(from, to).map((id) => JSON.stringify({ id, lines: [{ sku: "TEA", qty: 2 }, { sku, qty: 1 }] })),
    );
  const { sql, window } = JSON.parse(blocks("json")[0]);
  const shows = (viewer: { seen(): { rows: string[][] }[] }, text: string) =>
    until(text, () => viewer.seen().at(-1)?.rows.join(" ") === text, 60_000);

  await using first = await start();
  await order(0, 100, "POT");
  await shows(await first.subscribe(sql, window), "drinks,620.00 ware,1999.00");
  await order(100, 3000, "POT");
  await first.kill();
  await using server = await start();
  const viewer = await server.subscribe(sql, window);
  await shows(viewer, "drinks,18600.00 ware,59970.00");
  await database.stop();
  await order(2990, 3100, "CUP");
  await until("the outage to show", async () => (await server.services())[0].status === "degraded");
  await database.restart();
  await shows(viewer, "drinks,19220.00 ware,60370.00");
  assert.ok(viewer.seen().every((frame) => frame.open));
});
