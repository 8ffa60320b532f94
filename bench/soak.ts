// `deno task soak` runs a server under steady load while viewers come and go, and checks that it stops growing.
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { mosquitto } from "../tests/support/mosquitto.ts";
import { range, serve, tempProject, until } from "../tests/support/project.ts";
import { readings } from "../tests/support/readings.ts";
import { seeded } from "../tests/support/seeded.ts";
import { median } from "./measure.ts";

const MINUTES = Number(Deno.env.get("MINUTES") ?? 20), PER_SECOND = 2000, VIEWERS = 30, MAX_GROWTH = 1.1;
const QUERIES = [
  "SELECT device, AVG(temp) FROM readings GROUP BY 1",
  "SELECT COUNT(DISTINCT device) FROM readings",
  "SELECT * FROM readings ORDER BY temp LIMIT 5",
];

const { int, pick } = seeded(1);
await using broker = await mosquitto();
const streaming = { retain: { rows: 200_000 }, eventTime: { field: "at" } };
using project = tempProject(
  readings(
    { url: broker.url, batch: undefined },
    { n: "integer", device: "string", temp: "number", at: "timestamp" },
    streaming,
  ),
);
await using server = await serve(project.directory);

const megabytes = (): [memory: number, disk: number] => [
  Number(/VmRSS:\s+(\d+)/.exec(Deno.readTextFileSync(`/proc/${server.pid}/status`))![1]) / 1024,
  [...Deno.readDirSync(project.path(".samovar"))].filter(({ isFile }) => isFile)
    .reduce((sum, { name }) => sum + Deno.statSync(project.path(`.samovar/${name}`)).size, 0) / 2 ** 20,
];

const viewers: WebSocket[] = [], samples: [number, number][] = [], began = Date.now();
let sent = 0;
for (let second = 1; second <= MINUTES * 60; second++) {
  await broker.publish(
    range(sent, sent += PER_SECOND).map((n) => ({ n, device: `d${n % 200}`, temp: int(0, 999) / 10, at: Date.now() })),
  );
  if (second % 2 === 0) {
    const mode = pick(["rows", "time", "event"]), every = int(1, 5) * 1000;
    const { socket } = await server.subscribe(pick(QUERIES), { mode, every, size: every * int(1, 10) });
    socket.onmessage = null;
    if (viewers.push(socket) > VIEWERS) viewers.splice(int(0, VIEWERS), 1)[0].close();
  }
  samples.push(megabytes());
  if (second % 60 === 0) {
    console.log(`minute ${second / 60}: ${samples.at(-1)!.map(Math.round).join(" MB in memory, ")} MB on disk`);
  }
  await sleep(Math.max(0, began + second * 1000 - Date.now()));
}

await until("every message", async () => (await server.rows("SELECT rows_out FROM system.services"))[0][0] === sent);
const quarter = (index: number, of: number): number =>
  median(samples.slice(index * samples.length / 4, (index + 1) * samples.length / 4).map((sample) => sample[of]));
for (const [of, what] of ["memory", "disk"].entries()) {
  console.log(
    `${what}: ${[1, 2, 3].map((index) => quarter(index, of).toFixed(1)).join(", ")} MB in the last three quarters`,
  );
  assert.ok(quarter(3, of) <= quarter(1, of) * MAX_GROWTH, `${what} is still growing`);
}
console.log(`${sent} messages, none missing`);
