import assert from "node:assert/strict";
import { once } from "node:events";
import { get } from "node:http";
import { buffer } from "node:stream/consumers";
import { gunzipSync } from "node:zlib";
import { SamovarError } from "../engine/errors.ts";
import { PER_NAME } from "../streaming/sign_in_throttle.ts";
import { until } from "../tests/support/project.ts";
import { basic, FIELDS, PASSWORD, resultOf, testServer, textBatch } from "../tests/support/test_server.ts";
import { LIMITS } from "./limits.ts";

const SQL = { sql: "q" };
const ADMIN = { username: "admin", password: PASSWORD };
const LARGE = "x".repeat(LIMITS.wholeResultCharacters);
const answering = (batches: Parameters<typeof resultOf>[0]) => ({ query: () => Promise.resolve(resultOf(batches)) });

Deno.test("only the health check and the page are public", async () => {
  await using server = await testServer();
  for (const path of ["/healthz", "/", "/dashboards", "/files/a/b.yaml", "/client.js", "/console/icon.svg"]) {
    const response = await server.send("GET", path, undefined, {});
    assert.equal(response.status, 200);
    assert.match(response.headers.get("content-security-policy")!, /default-src 'none'/);
    assert.ok(await response.text());
  }
  for (const path of ["/api/services", "/api/session", "/api/live", "/nothing", "/filesystem"]) {
    for (const authorization of ["", basic("admin", "no"), basic("nobody"), "Bearer x", "Basic", "Digest x"]) {
      await server.clock.advance(PER_NAME.pauseMs);
      const { status, error } = await server.call("GET", path, undefined, { authorization });
      assert.deepEqual([status, error.code], [401, "unauthenticated"]);
    }
  }
  const { status, error } = await server.call("GET", "/nothing");
  assert.deepEqual([status, error.code], [404, "not_found"]);
});

Deno.test("the console's files are compressed and may be kept for good, and its sources are not served", async () => {
  await using server = await testServer();
  const page = await (await fetch(server.url)).text();
  const paths = page.match(/\/console\/main-\w+\.(js|css)/g)!;
  assert.equal(paths.length, 2);
  for (const path of paths) {
    const download = async (headers: Record<string, string>) => {
      const [response] = await once(get(server.url + path, { headers }), "response");
      assert.match(response.headers["cache-control"], /immutable/);
      return await buffer(response);
    };
    assert.deepEqual(gunzipSync(await download({ "accept-encoding": "br, gzip" })), await download({}));
  }
  for (const path of ["/console/main.tsx", "/console/..%2Fdeno.json", "/console/constructor"]) {
    assert.equal((await server.call("GET", path, undefined, {})).status, 404);
  }
  const browsing = await server.send("GET", "/nothing", undefined, { "upgrade-insecure-requests": "1" });
  assert.deepEqual([browsing.status, await browsing.text()], [404, page]);
});

Deno.test("a session works as a token and as a cookie until it ends or expires", async () => {
  await using server = await testServer();
  const statusWith = async (headers: Record<string, string>) =>
    (await server.call("POST", "/api/sql", SQL, headers)).status;
  assert.equal((await server.call("POST", "/api/session", { ...ADMIN, password: "no" }, {})).status, 401);
  const { token, headers } = await server.call("POST", "/api/session", ADMIN, {});
  assert.match(
    headers.get("set-cookie"),
    new RegExp(`^samovar_${new URL(server.url).port}=.*HttpOnly; SameSite=Strict`),
  );
  const cookie = headers.get("set-cookie").split(";")[0];
  const origin = "http://127.0.0.1:1";
  assert.equal(await statusWith({ cookie, origin: server.url }), 200);
  assert.equal(await statusWith({ authorization: `Bearer ${token}`, origin }), 200);
  assert.equal(await statusWith({ cookie, origin }), 403);
  assert.equal(await statusWith({ cookie, origin: "null" }), 403);
  assert.equal(await statusWith({ authorization: basic(), origin }), 403);
  assert.equal((await server.call("POST", "/api/session", ADMIN, { origin })).status, 403);
  await assert.rejects(server.connect({ cookie, origin }), /403/);
  await server.connect({ cookie, origin: server.url });

  assert.equal((await server.call("DELETE", "/api/session", undefined, { cookie })).status, 204);
  assert.equal(await statusWith({ cookie }), 401);
  const second = await server.call("POST", "/api/session", ADMIN, {});
  server.clock.jump(LIMITS.sessionMs);
  assert.equal(await statusWith({ authorization: `Bearer ${second.token}` }), 401);
});

Deno.test("a sign-in link works once, and not for long", async () => {
  await using server = await testServer();
  const use = async (url: string) =>
    (await server.call("POST", "/api/session", { link: url.split("#link=")[1] }, {})).status;
  const [first, second] = [server.signInLink(), server.signInLink()];
  assert.deepEqual([await use(first), await use(first)], [200, 401]);
  await server.clock.advance(LIMITS.signInLinkMs);
  assert.equal(await use(second), 401);
});

Deno.test("a query's request reaches the services exactly, and its result comes back", async () => {
  await using server = await testServer();
  const body = '{"sql":"q","parameters":{"__proto__":"p","N":9007199254740993},"window":{"any":1},"maxRows":5}';
  const { columns, rows, stats } = await server.call("POST", "/api/sql", `\uFEFF${body}`);
  assert.deepEqual(columns, FIELDS);
  assert.deepEqual(rows, [[body.replace("9007199254740993", '"$&"')], ["b"], ["c"]]);
  assert.equal(stats.sourceRows, 3);
});

Deno.test("a bad request is refused with its cause", async () => {
  await using server = await testServer();
  for (
    const [body, status, message] of [
      ["SELECT 1", 400, /not JSON/],
      ["[".repeat(100_000) + "]".repeat(100_000), 400, /request/],
      [{ sql: 1 }, 400, /"sql"/],
      [{ sql: "q", maxrows: 1 }, 400, /did you mean "maxRows"/],
      [{ sql: "q", parameters: { a: {} } }, 400, /"parameters"/],
      [{ sql: "x".repeat(LIMITS.requestBytes) }, 413, /at most/],
    ] as const
  ) {
    const answer = await server.call("POST", "/api/sql", body);
    assert.equal(answer.status, status);
    assert.match(answer.error.message, message);
  }
  for (const [padding, status] of [[10, 200], [LIMITS.requestBytes, 413]]) {
    const body = new Blob(['{"sql":"q"}', " ".repeat(padding)]).stream();
    const response = await fetch(`${server.url}/api/sql`, {
      method: "POST",
      headers: { authorization: basic() },
      body,
    });
    assert.equal(response.status, status, await response.text());
  }
});

Deno.test("an error in a small result has a status, and a bug's details stay in the log", async () => {
  let error: Error = new SamovarError("division_by_zero", "Division by zero", { place: { line: 2, column: 3 } });
  await using server = await testServer(answering(async function* () {
    yield textBatch("a");
    throw error;
  }));
  const known = await server.call("POST", "/api/sql", SQL);
  assert.equal(known.status, 400);
  assert.deepEqual(known.error, { code: "division_by_zero", message: "Division by zero", line: 2, column: 3 });
  error = new TypeError("private detail");
  const bug = await server.call("POST", "/api/sql", SQL);
  assert.equal(bug.status, 500);
  assert.doesNotMatch(bug.error.message, /private/);
  assert.match(server.logged.join(), /private detail/);
});

Deno.test("a large result streams, and breaks off if it fails", async () => {
  let fails = false;
  await using server = await testServer(answering(async function* () {
    yield* [textBatch(LARGE), textBatch(LARGE), textBatch("é")];
    if (fails) throw new SamovarError("out_of_range", "Too big");
  }));
  assert.deepEqual((await server.call("POST", "/api/sql", SQL)).rows, [[LARGE], [LARGE], ["é"]]);
  fails = true;
  await assert.rejects((await server.send("POST", "/api/sql", SQL)).text());
});

Deno.test("a client that stops reading holds its query back, and is dropped", async () => {
  let produced = 0, ended = false;
  await using server = await testServer(answering(async function* () {
    try {
      while (++produced < 200) yield textBatch(LARGE);
    } finally {
      ended = true;
    }
  }));
  const response = await server.send("POST", "/api/sql", SQL);
  while (!ended) await server.clock.advance(LIMITS.stalledResponseMs);
  assert.ok(produced < 100);
  await assert.rejects(response.text());
});

Deno.test("hanging up aborts the query", async () => {
  let seen: AbortSignal | undefined;
  await using server = await testServer({
    async query(_request, _caller, signal) {
      await once(seen = signal!, "abort");
      throw seen.reason;
    },
  });
  const client = new AbortController();
  const headers = { authorization: basic() };
  const answer = fetch(`${server.url}/api/sql`, { method: "POST", headers, body: '{"sql":""}', signal: client.signal });
  await until("the query to start", () => seen);
  client.abort();
  await assert.rejects(answer);
  await until("the abort", () => seen!.aborted);
  assert.deepEqual(server.logged, []);
});

Deno.test("a request that offers HTTP/2 is answered as an ordinary one", async () => {
  await using server = await testServer();
  const headers = { authorization: basic(), connection: "Upgrade", upgrade: "h2c" };
  const [response] = await once(get(`${server.url}/api/services`, { headers }), "response");
  assert.equal(response.resume().statusCode, 200);
});

Deno.test("closing lets a running request finish, cuts one that does not, and says goodbye to sockets", async () => {
  const waiting: (() => void)[] = [];
  await using server = await testServer(answering(async function* () {
    await new Promise<void>((resolve) => waiting.push(resolve));
    yield textBatch("done");
  }));
  const client = await server.connect();
  const quick = server.call("POST", "/api/sql", SQL);
  await until("the query to start", () => waiting.length === 1);
  const stuck = assert.rejects(server.call("POST", "/api/sql", SQL));
  await until("the query to start", () => waiting.length === 2);
  const closing = server.close();
  assert.equal(await client.closed, 1001);
  await assert.rejects(server.call("GET", "/healthz"));
  waiting[0]();
  assert.deepEqual((await quick).rows, [["done"]]);
  await server.clock.advance(LIMITS.drainMs);
  await Promise.all([closing, stuck]);
});

Deno.test("a streaming result ends with its reader's token", async () => {
  await using server = await testServer(answering(async function* () {
    while (true) yield textBatch(LARGE);
  }));
  const { token, id } = await server.call("POST", "/api/tokens", { name: "t" });
  const response = await server.send("POST", "/api/sql", SQL, { authorization: `Bearer ${token}` });
  assert.equal((await server.call("DELETE", `/api/tokens/${id}`)).status, 204);
  await assert.rejects(response.body!.pipeTo(new WritableStream()));
});

Deno.test("guesses are slowed whatever address they claim, while sessions go on", async () => {
  await using server = await testServer();
  const { token } = await server.call("POST", "/api/session", ADMIN, {});
  const statuses: number[] = [], extra = 3;
  const guesses = Array.from({ length: PER_NAME.freeFailures + PER_NAME.waiting + extra }, async (_, index) => {
    const headers = { authorization: basic("admin", `${index}`), "x-forwarded-for": `10.0.0.${index}` };
    statuses.push((await server.call("GET", "/api/session", undefined, headers)).status);
  });
  await until("a refusal", () => statuses.includes(429));
  assert.ok(statuses.filter((status) => status === 401).length <= PER_NAME.freeFailures);
  assert.equal((await server.call("GET", "/api/session", undefined, { authorization: `Bearer ${token}` })).status, 200);
  await until(
    "the rest",
    async () => (await server.clock.advance(PER_NAME.pauseMs), statuses.length === guesses.length),
  );
  await server.clock.advance(PER_NAME.pauseMs);
  assert.equal((await server.call("GET", "/api/session")).status, 200);
});
