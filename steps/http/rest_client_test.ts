import assert from "node:assert/strict";
import { folderOf, grid } from "../../tests/support/file_steps.ts";
import { ManualClock } from "../../tests/support/manual_clock.ts";

function serve(answer: (url: URL, request: Request) => Response | Promise<Response>) {
  const seen: { path: string; headers: Headers; body: string }[] = [];
  const server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, async (request) => {
    const url = new URL(request.url);
    seen.push({ path: url.pathname + url.search, headers: new Headers(request.headers), body: await request.text() });
    return answer(url, request);
  });
  return { url: `http://127.0.0.1:${server.addr.port}`, seen, [Symbol.asyncDispose]: () => server.shutdown() };
}

/** Every wait but the 30-second timeout ends at once, and is noted. */
class HastyClock extends ManualClock {
  waits: number[] = [];

  override after(ms: number, callback: () => void) {
    if (ms === 30_000) return () => {};
    this.waits.push(ms);
    queueMicrotask(callback);
    return () => {};
  }
}

async function call(options: object, ids?: (string | null)[], settings = {}) {
  await using folder = await folderOf();
  const above = ids ? [grid({ id: "string" }, ids.map((id) => [id]))] : [];
  return await folder.run([...above, { type: "rest-client", ...options }], { clock: new HastyClock(), ...settings });
}

const status = (status: number, headers = {}) => new Response(null, { status, headers });
const ITEMS = { each: "items", fields: { n: "integer" } };

Deno.test("rows keep their order, with no more requests at once than allowed", async () => {
  const third = Promise.withResolvers<void>();
  let open = 0, most = 0;
  await using server = serve(async ({ pathname }) => {
    most = Math.max(most, ++open);
    if (open === 3) third.resolve();
    await third.promise;
    open--;
    return pathname === "/2" ? status(404) : new Response(pathname);
  });
  const { rows, rejected, writes } = await call({ url: `${server.url}/{id}`, concurrent: 3 }, [
    ..."012345",
    "..",
    null,
  ]);
  assert.deepEqual(rows, [..."01345"].map((id) => [id, 200, `/${id}`]));
  assert.match(rejected.join("\n"), /cannot be empty.*\n.*is NULL\n.*404 Not Found$/);
  assert.deepEqual([most, writes], [3, false]);
});

Deno.test("a POST sends the row, counts as writing, and passes the row on after 204", async () => {
  await using server = serve(() => status(204));
  const { rows, writes } = await call({ method: "POST", url: server.url, fields: { n: "integer" } }, ["a"]);
  assert.deepEqual([rows, writes, server.seen[0].body], [[["a", null]], true, '{"id":"a"}']);
  assert.equal(server.seen[0].headers.get("content-type"), "application/json");
});

Deno.test("a caller's value stays a value in the URL, the query, a header and the body", async () => {
  await using server = serve(() => status(200));
  const V = '../{id}?a=b&c#"';
  const options = {
    method: "PUT",
    url: server.url + "/x/${V}?p=${V}",
    query: { q: "${V}" },
    body: '{"a":"${V}","b":${N}}',
  };
  await call(options, undefined, { caller: { V, N: "-1.5" } });
  await call({ ...options, body: { expression: "json_build_object('a', '${V}')" } }, undefined, {
    caller: { V: `' || '` },
  });
  const encoded = encodeURIComponent(V);
  assert.equal(server.seen[0].path, `/x/${encoded}?p=${encoded}&q=${encoded}`);
  assert.deepEqual(server.seen.map(({ body }) => JSON.parse(body)), [{ a: V, b: -1.5 }, { a: `' || '` }]);
  const refused = (options, V, why) => assert.rejects(call(options, undefined, { caller: { V } }), why);
  await refused({ url: server.url + "${V}" }, "/x", /after the host/);
  await refused({ url: { expression: `'${server.url}/' || '\${V}'` } }, "x", /given as text/);
  await refused({ url: server.url + "/a/${V}" }, "..", /cannot be empty/);
  await refused({ url: server.url, headers: { a: "${V}" } }, "x\r\nb: c", /line break/);
  assert.equal(server.seen.length, 2);
});

Deno.test("credentials reach neither another origin nor an error", async () => {
  await using other = serve(() => Response.json({ items: [{ n: 2 }] }));
  await using server = serve(({ pathname }) =>
    pathname === "/moved"
      ? status(302, { location: other.url })
      : pathname === "/linked"
      ? Response.json({ items: [{ n: 1 }] }, { headers: { link: `</a,b>; rel="prev", <${other.url}>; rel="next"` } })
      : status(401)
  );
  const secrets = {
    ...ITEMS,
    auth: { user: "u", password: "secret" },
    headers: { "x-key": "secret" },
    query: { k: "secret" },
  };
  assert.deepEqual((await call({ ...secrets, url: `${server.url}/moved` })).rows, [[2]]);
  assert.deepEqual((await call({ ...secrets, url: `${server.url}/linked`, paging: { type: "link" } })).rows, [[1], [
    2,
  ]]);
  assert.equal(server.seen[0].headers.get("authorization"), `Basic ${btoa("u:secret")}`);
  assert.deepEqual(other.seen.map(({ path, headers }) => [path, headers.get("authorization"), headers.get("x-key")]), [[
    "/",
    null,
    null,
  ], ["/", null, null]]);
  await assert.rejects(
    call({ ...secrets, url: `${server.url}/secret` }),
    ({ message }) => /401/.test(message) && !/secret/.test(message),
  );
});

Deno.test("retries back off and heed Retry-After; a POST is repeated only with a key", async () => {
  const answers = [status(503), status(429, { "retry-after": "7" }), status(200)];
  await using server = serve(() => answers.shift() ?? status(500));
  const clock = new HastyClock(), { url } = server;
  assert.deepEqual((await call({ url }, undefined, { clock })).rows, [[200, ""]]);
  assert.ok(clock.waits[0] >= 375 && clock.waits[0] <= 500 && clock.waits[1] === 7000);
  const unavailable = ({ cause }) => cause.code === "unavailable";
  await assert.rejects(call({ url, method: "POST" }, ["a"]), unavailable);
  assert.equal(server.seen.length, 4);
  await assert.rejects(
    call({ url, method: "POST", headers: { "Idempotency-Key": { field: "id" } } }, ["a"]),
    unavailable,
  );
  assert.deepEqual(server.seen.slice(4).map(({ headers }) => headers.get("idempotency-key")), [..."aaaa"]);
});

Deno.test("a silent server times out, a cut answer is no answer, and a large one is refused", async () => {
  const clock = new ManualClock();
  await using server = serve(async ({ pathname }) => {
    if (pathname === "/slow") await clock.advance(30_000);
    return new Response("x".repeat(2000));
  });
  await assert.rejects(call({ url: `${server.url}/slow`, retries: 0 }, undefined, { clock }), /within 30s/);
  await assert.rejects(call({ url: server.url, maxBytes: 1000 }), /more than maxBytes/);
  using listener = Deno.listen({ hostname: "127.0.0.1", port: 0 });
  const cut = listener.accept().then(async (socket) => {
    await socket.read(new Uint8Array(4096));
    await socket.write(new TextEncoder().encode("HTTP/1.1 200 OK\r\ncontent-length: 9\r\n\r\nhalf"));
    socket.close();
  });
  await assert.rejects(
    call({ url: `http://127.0.0.1:${listener.addr.port}/?k=secret`, retries: 0 }),
    /\d failed: the connection was lost/,
  );
  await cut;
});

Deno.test("each kind of paging reads every page, and neither a loop nor the cap cuts it silently", async () => {
  await using server = serve(({ searchParams }) => {
    const n = Number(searchParams.get("at") ?? 0), more = n < 2;
    return Response.json({
      items: n < 3 ? [{ n }] : [],
      next: more ? `?at=${n + 1}` : null,
      cursor: more ? n + 1 : "",
    });
  });
  const paged = (paging) => call({ ...ITEMS, url: server.url, paging });
  for (
    const paging of [
      { type: "next", path: "next" },
      { type: "cursor", path: "cursor", parameter: "at" },
      { type: "page", parameter: "at", start: 0 },
      { type: "offset", parameter: "at" },
    ]
  ) {
    assert.deepEqual((await paged({ ...paging, maxPages: 3 })).rows, [[0], [1], [2]]);
    await assert.rejects(paged({ ...paging, maxPages: 2 }), /more than 2 pages/);
  }
  await assert.rejects(paged({ type: "page" }), /loop/);
  await assert.rejects(paged({ type: "cursor", path: "cursor" }), /loop/);
});

Deno.test("with an empty from, it is a source below another step", async () => {
  await using server = serve(() => Response.json({ items: [{ n: 1 }] }));
  assert.deepEqual((await call({ ...ITEMS, url: server.url, from: [] }, ["a", "b"])).rows, [[1]]);
});
