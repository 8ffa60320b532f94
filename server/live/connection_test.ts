import assert from "node:assert/strict";
import { once } from "node:events";
import { SamovarError } from "../../engine/errors.ts";
import { until } from "../../tests/support/project.ts";
import { basic, PASSWORD, testServer } from "../../tests/support/test_server.ts";
import { LIMITS } from "../limits.ts";

const summary = (frames: { type: string; id?: string; rows?: string[][] }[]) =>
  frames.map(({ type, id, rows }) => `${type} ${id ?? rows ?? "-"}`);

Deno.test("subscriptions to one feed share its windows, and the last to leave releases it", async () => {
  await using server = await testServer();
  const client = await server.connect();
  server.publish("f", [["1"]]);
  client.subscribe("a", "f");
  client.subscribe("b", "f");
  assert.deepEqual(summary(await client.take(4)), ["subscribed a", "window 1", "subscribed b", "window 1"]);
  server.publish("f", [["2"]]);
  client.say({ type: "unsubscribe", id: "a" });
  client.subscribe("c", "g");
  assert.deepEqual(summary(await client.take(2)), ["window 2", "subscribed c"]);
  assert.deepEqual(server.publish("f", [["3"]]), [true]);
  client.say({ type: "unsubscribe", id: "b" });
  await until("feeds to be released", () => server.viewers.size === 1);
  client.socket.close();
  await until("feeds to be released", () => server.viewers.size === 0);
});

Deno.test("subscriptions to one feed may resume together, but not from different cursors", async () => {
  await using server = await testServer();
  const client = await server.connect();
  server.publish("f", [["1"]]);
  for (const [id, after] of ["a1", "b1", "c2"]) client.say({ type: "subscribe", id, sql: "f", window: {}, after });
  assert.deepEqual(summary(await client.take(4)), ["subscribed a", "window 1", "subscribed b", "error c"]);
});

Deno.test("frames are handled in order, and errors leave the socket alive", async () => {
  await using server = await testServer();
  const client = await server.connect();
  client.subscribe("a", "slow");
  client.subscribe("a", "f");
  client.subscribe("b", "bad");
  client.socket.send("{");
  client.say({ type: "subscribe", id: "c", sql: "f" });
  client.say({ type: "unsubscribe", id: "a" });
  client.subscribe("a", "f");
  const frames = await client.take(6);
  assert.deepEqual(summary(frames), ["subscribed a", "error a", "error b", "error -", "error c", "subscribed a"]);
  assert.deepEqual(frames[2].error, { code: "syntax_error", message: "Bad", line: 1, column: 2 });
  assert.deepEqual([...server.viewers.values()], ["f"]);
});

Deno.test("a feed that fails tells each of its subscriptions, and frees their ids", async () => {
  await using server = await testServer();
  const client = await server.connect();
  for (const id of ["a", "b"]) client.subscribe(id, "f");
  await client.take(2);
  [...server.viewers.keys()][0].fail(new SamovarError("unavailable", "Gone"));
  client.subscribe("a", "f");
  assert.deepEqual(summary(await client.take(3)), ["error a", "error b", "subscribed a"]);
  assert.equal(server.viewers.size, 1);
});

Deno.test("a socket without credentials must authenticate first, and soon", async () => {
  await using server = await testServer();
  await assert.rejects(server.connect({ authorization: basic("admin", "no") }), /401/);
  const { token } = await server.call("POST", "/api/session", { username: "admin", password: PASSWORD }, {});
  const [good, eager, wrong, silent] = await Promise.all([1, 2, 3, 4].map(() => server.connect({})));
  good.say({ type: "auth", token });
  wrong.say({ type: "auth", token: "no" });
  for (const client of [good, eager, wrong]) client.subscribe("a", "f");
  assert.deepEqual(summary(await good.take(1)), ["subscribed a"]);
  await Promise.all([eager.closed, wrong.closed]);
  await server.clock.advance(LIMITS.authenticateMs);
  for (const client of [eager, wrong, silent]) {
    assert.equal((await client.take(1))[0].error.code, "unauthenticated");
    assert.equal(await client.closed, 1008);
  }
  assert.deepEqual(server.publish("f", [["1"]]), [true]);

  await server.call("DELETE", "/api/session", undefined, { authorization: `Bearer ${token}` });
  await server.clock.advance(LIMITS.pingMs);
  assert.equal(await good.closed, 1008);
});

Deno.test("a stalled client is offered no more and is evicted within a minute, while others go on", async () => {
  await using server = await testServer();
  const [stalled, reader] = [await server.connect(), await server.connect()];
  stalled.subscribe("a", "big");
  reader.subscribe("a", "small");
  await Promise.all([stalled.take(1), reader.take(1)]);
  stalled.socket.pause();
  let offers = 0;
  while (server.publish("big", [["x".repeat(100_000)]])[0]) {
    assert.ok(++offers < 1000, "the buffer has no bound");
    await server.clock.advance(0);
  }
  for (const id of [1, 2]) {
    await Promise.all([once(reader.socket, "ping"), server.clock.advance(LIMITS.pingMs)]);
    // Its reply shows that the server has read the pong before it.
    reader.subscribe(id, "small");
    await reader.take(1);
  }
  assert.ok(2 * LIMITS.pingMs < 60_000);
  await until("feeds to be released", () => server.viewers.size === 1);
  assert.deepEqual(server.publish("small", [["1"]]), [true]);
});

Deno.test("subscriptions and frames have caps", async () => {
  await using server = await testServer();
  const client = await server.connect();
  for (let id = 0; id <= LIMITS.subscriptionsPerSocket; id++) client.subscribe(id, `f${id}`);
  assert.equal((await client.take(LIMITS.subscriptionsPerSocket + 1)).at(-1).error.code, "limit_exceeded");
  client.subscribe("a", "x".repeat(LIMITS.requestBytes));
  assert.equal(await client.closed, 1009);
  await until("feeds to be released", () => server.viewers.size === 0);
});

Deno.test("sockets that wait to authenticate cannot crowd out those that have", async () => {
  await using server = await testServer();
  for (let i = 0; i < LIMITS.anonymousSockets; i++) await server.connect({});
  await assert.rejects(server.connect({}), /503/);
  await server.connect();
});
