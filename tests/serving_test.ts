import assert from "node:assert/strict";
import { once } from "node:events";
import { WebSocket } from "ws";
import { numbered, numbersOf, projectFor } from "./brokers/broker.ts";
import { httpChannel } from "./brokers/http_kind.ts";
import { basic, range, samovar, serve, until } from "./support/project.ts";
import { readings } from "./support/readings.ts";

const EACH_ROW = { mode: "rows", size: 1 };
const LARGE = "SELECT n, repeat('x', 250000) FROM readings";

/** A viewer that has subscribed, and then reads no more until it is resumed. */
async function stalledViewer(server: Awaited<ReturnType<typeof serve>>, sql: string) {
  const socket = new WebSocket(`ws://127.0.0.1:${server.port}/api/live`, { headers: { authorization: basic() } });
  const frames: { type: string; start: number; end: number }[] = [];
  await once(socket, "open");
  socket.send(JSON.stringify({ type: "subscribe", id: 1, sql, window: EACH_ROW }));
  await once(socket, "message");
  socket.on("message", (data: unknown) => frames.push(JSON.parse(String(data)))).pause();
  return { socket, frames, [Symbol.dispose]: () => socket.terminate() };
}

Deno.test("a second server on one data folder is refused", async () => {
  const channel = httpChannel();
  using project = projectFor(channel);
  await using server = await project.serve();
  const second = await samovar(["serve", project.directory, "--port", "0", "--pg-port", "0"]);
  assert.equal(second.code, 1);
  assert.match(second.stderr, /Another server is already using the data folder/);
  await channel.publish(numbered(0, 2));
  assert.deepEqual(await numbersOf(server, 2), [0, 1]);
});

Deno.test("64-bit ids stay exact over REST and WebSocket, and sql takes event windows", async () => {
  const channel = httpChannel(), ids = ["9007199254740992", "9007199254740993"];
  using project = projectFor(channel, {}, { eventTime: { field: "at" } });
  project.write("parse.yaml", readings({}, { n: "integer", at: "timestamp" })["parse.yaml"]);
  await using server = await project.serve();
  const sql = "SELECT n, COUNT(*) FROM readings GROUP BY n ORDER BY n", groups = [[ids[0], 1], [ids[1], 2]];
  const viewer = await server.subscribe(sql, { mode: "rows", size: 3 });
  await channel.publish([ids[0], ids[1], ids[1]].map((n) => `{"n":${n},"at":"2020-01-01T00:00:07Z"}`));
  assert.deepEqual((await viewer.windows(1))[0].rows, groups);
  assert.deepEqual(await server.rows(sql), groups);

  await channel.publish(['{"n":0,"at":"2020-01-01T00:00:19Z"}']);
  await numbersOf(server, 3);
  const run = await samovar(["sql", sql, "--url", server.url, "--mode", "event", "--size", "10s", "--format", "json"]);
  assert.equal(run.code, 0, run.stderr);
  assert.deepEqual(JSON.parse(run.stdout).rows, groups);
});

Deno.test("one of 20 viewers stops reading: the others and intake go on, and it gets a gap when it recovers", async () => {
  const channel = httpChannel(), count = 60;
  using project = projectFor(channel, { batch: { rows: 1, duration: 0 } });
  await using server = await project.serve();
  using stalled = await stalledViewer(server, LARGE);
  const others = await Promise.all(range(0, 19).map(() => server.subscribe(LARGE, EACH_ROW)));
  for (let n = 0; n < count; n += 3) {
    await channel.publish(numbered(n, n + 3));
    for (const viewer of others) for (const { rows } of await viewer.windows(n + 3)) rows[0].length = 1;
  }
  for (const viewer of others) assert.deepEqual(viewer.seen().map(({ rows }) => rows[0][0]), range(0, count));

  stalled.socket.resume();
  let sent = count;
  await until("a window after a gap", async () => {
    await channel.publish(numbered(sent, ++sent));
    return /gap,window/.test(stalled.frames.map(({ type }) => type).join());
  });
  const { frames } = stalled;
  assert.deepEqual(frames.map(({ start }) => start), [0, ...frames.slice(0, -1).map(({ end }) => end)]);
});

Deno.test({ name: "memory levels off over 50 stalled viewers", ignore: Deno.build.os !== "linux" }, async () => {
  const channel = httpChannel(), sizes: number[] = [];
  using project = projectFor(channel, { batch: { rows: 1, duration: 0 } });
  await using server = await project.serve();
  const residentMb = () =>
    Number(/VmRSS:\s*(\d+)/.exec(Deno.readTextFileSync(`/proc/${server.pid}/status`))![1]) / 1024;
  for (let round = 0; round < 50; round++) {
    using _viewer = await stalledViewer(server, LARGE);
    await channel.publish(numbered(round * 60, round * 60 + 60));
    await numbersOf(server, round * 60 + 60);
    sizes.push(residentMb());
  }
  // Each viewer was offered 15 MB, so keeping it all would add 375 MB in the second half.
  const growth = Math.max(...sizes.slice(25)) - Math.max(...sizes.slice(0, 25));
  assert.ok(growth < 80, `MB after each viewer: ${sizes.map(Math.round)}`);
});
