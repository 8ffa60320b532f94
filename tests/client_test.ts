import assert from "node:assert/strict";
import { once } from "node:events";
import { type AddressInfo, connect as dial, createServer, type Socket } from "node:net";
import { DatabaseSync } from "node:sqlite";
import { connect, SamovarError, toObjects } from "../client/mod.js";
import type { LiveEvent, LiveWindow } from "../client/types.d.ts";
import { basic, freePort, PASSWORD, range, serve, tempProject, until } from "./support/project.ts";

const ADMIN = { username: "admin", password: PASSWORD };
const EACH_ROW = { mode: "rows", size: 1 } as const;

const stream = (name: string, streaming = {}) => ({
  transformation: name,
  steps: [
    { name: "posted", type: "http-consumer", batch: { duration: "20ms" } },
    { name: "parsed", type: "parse-json", field: "message", fields: { n: "integer" } },
  ],
  services: [{ name, step: "parsed", streaming }],
});

const numbersIn = (events: LiveEvent[]) => events.map((each) => each.type === "gap" ? "gap" : Number(each.rows[0][0]));

/** A way to the server that can lose everything without closing, as a cut cable does. */
async function cable(port: number) {
  const sockets: Socket[] = [], state = { isCut: false };
  const relay = createServer((near) => {
    const far = dial(port, "127.0.0.1");
    for (const [from, to] of [[near, far], [far, near]]) {
      sockets.push(from.on("data", (bytes) => state.isCut || to.write(bytes)).on("error", () => {}));
      from.on("close", () => to.destroy());
    }
  });
  await once(relay.listen(0, "127.0.0.1"), "listening");
  return Object.assign(state, {
    url: `http://127.0.0.1:${(relay.address() as AddressInfo).port}`,
    [Symbol.dispose]() {
      relay.close();
      for (const socket of sockets) socket.destroy();
    },
  });
}

Deno.test("the client library", { sanitizeOps: false, sanitizeResources: false }, async (test) => {
  const names = ["killed", "slow", "cut", "early", "open", "edited"];
  using project = tempProject({
    ...Object.fromEntries(names.map((name) => [`${name}.yaml`, stream(name)])),
    "short.yaml": stream("short", { retain: { rows: 5 } }),
  });
  const port = freePort();
  let server = await serve(project.directory, { port });
  await using _last = { [Symbol.asyncDispose]: () => server[Symbol.asyncDispose]() };
  const { url } = server, client = connect({ url, ...ADMIN });
  const { token } = await client.request<{ token: string }>("POST", "/api/session", { body: ADMIN });

  async function post(name: string, from: number, to: number) {
    const response = await fetch(`${url}/api/ingest/${name}`, {
      method: "POST",
      headers: { authorization: basic(), "content-type": "application/x-ndjson" },
      body: range(from, to).map((n) => JSON.stringify({ n })).join("\n"),
    });
    assert.equal(response.status, 200, await response.text());
    await until("the rows", async () => (await server.rows(`SELECT MAX(n) FROM "${name}"`))[0][0] === to - 1);
  }

  async function follow(name: string, options = {}, by = client) {
    const events: LiveEvent[] = [], states: string[] = [], errors: Error[] = [];
    const subscription = by.subscribe(`SELECT MAX(n) FROM "${name}"`, {
      window: EACH_ROW,
      onState: (state) => states.push(state),
      onError: (error) => errors.push(error),
      ...options,
    }, (event) => events.push(event));
    await until("the subscription", () => states.includes("subscribed"));
    const upTo = async (n: number) => (await until(`row ${n}`, () => numbersIn(events).includes(n)), numbersIn(events));
    return { events, states, errors, upTo, [Symbol.dispose]: () => subscription.close() };
  }

  await test.step("values of every type go there and back", async () => {
    const values = [
      ["BIGINT", 2n ** 63n - 1n],
      ["BIGINT", 0n],
      ["BIGINT", null],
      ["DOUBLE PRECISION", -Infinity],
      ["DOUBLE PRECISION", NaN],
      ["DOUBLE PRECISION", 0.1],
      ["NUMERIC", "12345678901234567890.10"],
      ["DATE", "2026-03-29"],
      ["TIMESTAMP", new Date("1969-12-31T23:59:59.999Z")],
      ["BYTEA", new Uint8Array([0, 255, 92, 128])],
      ["BOOLEAN", false],
      ["TEXT", "'ü' 🫖"],
    ] as const;
    const sql = `SELECT ${values.map(([type], i) => `CAST($${i + 1} AS ${type})`)}`;
    const parameters = values.map(([, value]) => value);
    assert.deepEqual((await client.query(sql, { parameters })).rows, [parameters]);

    const exact = "2026-03-29T01:00:00.123456Z", select = `SELECT CAST('${exact}' AS TIMESTAMP) AS "__proto__"`;
    assert.deepEqual((await client.query(select, { raw: true })).rows, [[exact]]);
    assert.deepEqual(Object.entries(toObjects(await client.query(select))[0]), [["__proto__", new Date(exact)]]);
    const twice = await client.query("SELECT 1 AS a, 2 AS a");
    assert.throws(() => toObjects(twice), /Two columns are named "a"/);
  });

  await test.step("a mistake ends a query or a subscription, with its code and place", async () => {
    const mistake = { name: "SamovarError", code: "undefined_column", line: 1, column: 8 };
    await assert.rejects(client.query("SELECT m FROM slow"), mistake);
    await assert.rejects(Array.fromAsync(client.subscribe("SELECT m FROM slow", { window: EACH_ROW })), mistake);
    for (const wrong of [{ token: "wrong" }, { username: "nobody", password: "wrong" }, {}]) {
      const refused = connect({ url, ...wrong }).subscribe("SELECT n FROM slow", { window: EACH_ROW });
      await assert.rejects(Array.fromAsync(refused), { code: "unauthenticated" });
    }
    await assert.rejects(client.query("SELECT 1", { signal: AbortSignal.abort() }), { name: "AbortError" });
    for (const options of [{ url: "http://admin:secret@127.0.0.1" }, { url, token: "secret\n" }, {}]) {
      assert.throws(() => connect(options), (error) => error instanceof TypeError && !/secret/.test(error.message));
    }
  });

  await test.step("a reader that falls behind loses nothing, and a signal ends its loop", async () => {
    const stop = new AbortController(), states: string[] = [], events: LiveEvent[] = [];
    await post("slow", 0, 1);
    const options = { window: EACH_ROW, signal: stop.signal, onState: (state: string) => states.push(state) };
    for await (const event of client.subscribe("SELECT n FROM slow", options)) {
      if (events.push(event) === 1) {
        using other = await follow("slow");
        await post("slow", 1, 600);
        await other.upTo(599);
      }
      if (events.length === 600) stop.abort();
    }
    assert.deepEqual(numbersIn(events), range(0, 600));
    assert.ok(states.length > 1, "it hung up in place of queueing every window");
  });

  await test.step("open results are marked, and what retention dropped is a gap", async () => {
    using open = await follow("open", { window: { mode: "rows", size: 3, emit: "100ms" } });
    await post("open", 0, 2);
    await open.upTo(1);
    await post("open", 2, 3);
    await open.upTo(2);
    const kinds = new Set((open.events as LiveWindow[]).map(({ open, rows }) => `${open} ${rows}`));
    assert.ok(kinds.has("true 1") && kinds.has("false 2") && !kinds.has("false 1"), [...kinds].join());

    await post("short", 0, 1);
    const first = await follow("short");
    await first.upTo(0).finally(first[Symbol.dispose]);
    for (const [from, to] of [[1, 20], [20, 40], [40, 60]]) await post("short", from, to);
    using later = await follow("short", { after: (first.events[0] as LiveWindow).cursor });
    const [, resumed, ...rest] = await later.upTo(59) as number[];
    assert.deepEqual([later.events[0], rest], [{ type: "gap", start: 1, end: resumed }, range(resumed + 1, 60)]);
  });

  await test.step("a silent connection is replaced, and a merely idle one is kept", async () => {
    using path = await cable(port);
    let pongs = 0;
    class Counting extends WebSocket {
      constructor(url: string) {
        super(url);
        this.addEventListener("message", ({ data }) => pongs += Number(data.includes("pong")));
      }
    }
    const distant = connect({ url: path.url, token, heartbeatMs: 300, WebSocket: Counting });
    await post("cut", 0, 1);
    using cut = await follow("cut", {}, distant), early = await follow("early", {}, distant);
    await until("pongs", () => pongs >= 4);
    await cut.upTo(0);
    path.isCut = true;
    await Promise.all([post("cut", 1, 5), post("early", 0, 5)]);
    await until("both to notice", () => [cut, early].every(({ states }) => states.at(-1) === "reconnecting"));
    path.isCut = false;
    assert.deepEqual(await cut.upTo(4), range(0, 5));
    assert.deepEqual([await early.upTo(4), early.events[0]], [["gap", 4], { type: "gap", start: null, end: 4 }]);
  });

  await test.step("an edit of the service is ridden out", async () => {
    await post("edited", 0, 1);
    using edited = await follow("edited");
    const changed = stream("edited");
    Object.assign(changed.steps[1].fields!, { extra: "string" });
    project.write("edited.yaml", changed);
    await until("the new column", () => server.rows("SELECT extra FROM edited"));
    await post("edited", 1, 4);
    assert.deepEqual([await edited.upTo(3), edited.errors], [range(0, 4), []]);
  });

  await test.step("each window comes once, in order, though the server is killed and its sessions end", async () => {
    await post("killed", 0, 1);
    using rows = await follow("killed");
    using byToken = await follow("killed", {}, connect({ url, token }));
    using times = await follow("killed", { window: { mode: "time", size: "100ms" } });
    await post("killed", 1, 50);
    await until("a time window", () => times.events.length);
    await server.kill();
    await assert.rejects(client.query("SELECT 1"), (e) => e instanceof SamovarError && e.code === "unavailable");
    {
      using accounts = new DatabaseSync(project.path(".samovar/accounts.db"));
      accounts.exec("DELETE FROM sessions");
    }
    server = await serve(project.directory, { port });
    await post("killed", 50, 100);
    assert.deepEqual([await rows.upTo(99), rows.errors], [range(0, 100), []]);

    await until("the downtime", () => times.events.slice(0, -1).some(({ type }) => type === "gap"));
    assert.ok(times.events[0].end instanceof Date);
    assert.deepEqual(times.events.slice(1).map(({ start }) => start), times.events.slice(0, -1).map(({ end }) => end));
    await until("the token to be refused", () => byToken.errors.length);
    assert.equal((byToken.errors[0] as SamovarError).code, "unauthenticated");
  });
});
