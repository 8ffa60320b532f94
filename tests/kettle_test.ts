import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { thinReader } from "./kettle/reader.ts";
import { grid, numbers } from "./support/host.ts";
import { basic, PASSWORD, until } from "./support/project.ts";
import { wireServer } from "./support/wire_server.ts";

const MARKUP = '<script>&"]]>';
const open = { access: ["analysts"] };
const FILES = {
  "sales.yaml": grid("sales", { qty: "integer", sold_at: "date" }, [[1, "2024-02-01"], [2, null], [3, null]], open),
  "payroll.yaml": grid("payroll", { salary: "integer" }, [[1]]),
  "markup.yaml": grid(MARKUP, { "a<\u0001\r": "string" }, [], open),
  "many.yaml": numbers("many", 50_000_000, { cache: false }),
  "greeting.yaml": {
    ...numbers("greeting", 1, {}, { who: "${WHO}" }),
    parameters: { WHO: { default: "nobody" } },
  },
  "ticks.yaml": {
    transformation: "ticks",
    steps: [{ name: "post", type: "http-consumer", batch: { rows: 7 } }],
    services: [{ name: "ticks", step: "post", streaming: { rowsLimit: 5 } }],
  },
};

Deno.test("Pentaho's endpoints and the metrics", async (test) => {
  await using served = await wireServer(FILES);
  await served.accounts.users.add({ name: "ann", password: PASSWORD, roles: ["analysts"] });
  const send = (path: string, { user = "admin", headers = {}, ...init }: RequestInit & { user?: string } = {}) =>
    fetch(served.server.url + path, { ...init, headers: { authorization: basic(user), ...headers } });
  const get = async (path: string, user?: string) => await (await send(path, { user })).text();
  const post = (SQL: string, fields = {}, user?: string) =>
    send("/pentaho/kettle/sql/", { method: "POST", body: new URLSearchParams({ SQL, ...fields }), user });
  async function read(...statement: Parameters<typeof post>) {
    const response = await post(...statement), body = await response.bytes();
    assert.equal(response.headers.get("content-type"), "binary/jdbc", Buffer.from(body).toString());
    return thinReader(body);
  }
  const rows = async (...statement: Parameters<typeof post>) => (await read(...statement)).result().rows;
  const control = async (text: string, user?: string) => (await read(`[ ${text} ]`, {}, user)).utf();
  async function refusal(...statement: Parameters<typeof post>) {
    const response = await post(...statement);
    assert.equal(response.status, 400);
    return await response.text();
  }
  /** The head of a result, whose rest is still to come. */
  async function begin(sql: string) {
    const body = (await post(sql)).body!, reader = body.getReader();
    const { id } = thinReader((await reader.read()).value!).head();
    reader.releaseLock();
    return { id, body, rest: () => body.pipeTo(new WritableStream()) };
  }
  const texts = (xml: string, tag: string) => [...xml.matchAll(RegExp(`<${tag}>([^<]*)`, "g"))].map(([, text]) => text);

  await test.step("the driver's sequence: probe, query, errors, stop", async () => {
    for (const probe of ["SELECT *", "select * from dual"]) assert.deepEqual(await rows(probe), [["x"]]);
    const { service, id, ...result } = (await read("SELECT * FROM Kettle.sales WHERE sold_at > [2024/01/01]")).result();
    assert.deepEqual([service, result], ["sales", {
      columns: [{ type: 5, name: "qty" }, { type: 3, name: "sold_at" }],
      rows: [[1n, new Date("2024-02-01")]],
    }]);
    const answers = [];
    for (const [verb, user] of [["errors"], ["stop", "ann"], ["stop"], ["stop"]]) {
      answers.push(await control(`${verb} ${id}`, user));
    }
    assert.deepEqual(answers, ["false", "false", "true", "false"]);
    assert.equal((await read("SELECT * FROM sales WHERE 1=0")).result().columns.length, 2);
  });

  await test.step("fields win over headers, and MaxRows of 0 or less is no limit", async () => {
    const headers = { SQL: "SELECT qty FROM sales", MaxRows: "1" };
    const count = async (query: string) =>
      thinReader(await (await send(`/kettle/sql${query}`, { headers })).bytes()).result().rows.length;
    assert.deepEqual(await Promise.all(["", "?MaxRows=2", "?MaxRows=0", "?MaxRows=-1"].map(count)), [1, 2, 3, 3]);
  });

  await test.step("a connection's parameter goes to the services that declare it, as a value", async () => {
    const fields = { PARAMETER_WHO: "O'Neil ${X}" };
    assert.deepEqual(await rows("SELECT who FROM greeting", fields), [["O'Neil ${X}"]]);
    assert.deepEqual(await rows("SELECT who FROM greeting WHERE PARAMETER('WHO') = 'me'", fields), [["me"]]);
    assert.deepEqual(await rows("SELECT COUNT(*) FROM sales", fields), [[3n]]);
    assert.match(await refusal("SELECT 1", { PARAMETER_WHOO: "" }), /did you mean "WHO"/i);
    assert.doesNotMatch(await refusal("SELECT 1", { PARAMETER_WHOO: "" }, "ann"), /"WHO"/);
  });

  await test.step("window fields cut a stream, and leave a regular service alone", async () => {
    const headers = { "content-type": "application/x-ndjson" }, body = [..."1234567"].join("\n");
    await (await send("/api/ingest/ticks", { method: "POST", headers, body })).text();
    const seen = async (fields: object) => (await rows("SELECT message FROM ticks", fields)).join("");
    await until("the rows", async () => await seen({}) === "1234567");
    assert.equal(await seen({ WindowSize: 3, WindowEvery: -1, WindowLimit: 0 }), "456");
    assert.equal(await seen({ WindowMode: "ROW_BASED", WindowSize: 3, WindowEvery: 1 }), "567");
    assert.equal(await seen({ WindowMode: "row_based" }), "12345");
    await until("an empty window", async () => await seen({ WindowMode: "TIME_BASED", WindowSize: 10 }) === "");
    assert.equal((await rows("SELECT * FROM sales", { WindowSize: 1 })).length, 3);
    assert.match(await refusal("SELECT * FROM ticks", { WindowMode: "TIME_BASED" }), /no timeLimit/);
    assert.match(await refusal("SELECT * FROM ticks", { WindowMode: "TIME" }), /ROW_BASED or TIME_BASED/);
    assert.match(await refusal("SELECT * FROM ticks", { WindowSize: 6 }), /rowsLimit of 5/);
  });

  await test.step("a fault is a 400 with its text, and a hidden service is a missing one", async () => {
    assert.match(await refusal(""), /SQL not specified/);
    assert.match(await refusal("SELECT qyt FROM sales"), /"qyt".*line 1, column 8/);
    assert.match(await refusal("SELECT 1 / (qty - 3) FROM sales"), /zero/);
    assert.match(await refusal("SELECT 1", { MaxRows: "ten" }), /whole number/);
    assert.match(await refusal("[ pause 1 ]"), /control statement/);
    for (const start of ["SELECT *", "show annotations"]) {
      const [hidden, missing] = [
        await refusal(`${start} from payroll`, {}, "ann"),
        await refusal(`${start} from nothing`),
      ];
      assert.equal(hidden.replace("payroll", "nothing"), missing);
    }
    assert.deepEqual(await rows("show annotations from sales"), [["<annotations></annotations>"]]);
  });

  await test.step("a result that fails after it has begun is cut off, and has errors", async () => {
    const { id, rest } = await begin("SELECT 1 / (row_number - 400000) FROM many");
    await assert.rejects(rest());
    assert.deepEqual([await control(`errors ${id}`), await control(`errors ${id}`, "ann")], ["true", "false"]);
  });

  await test.step("stopping a result, or hanging up, ends its query and is no error", async () => {
    const [stopped, left] = [await begin("SELECT * FROM many"), await begin("SELECT * FROM many")];
    assert.equal(await control(`stop ${stopped.id}`), "true");
    await assert.rejects(stopped.rest());
    await left.body.cancel();
    await until("both to end", async () => /^samovar_queries_running 0$/m.test(await get("/metrics")));
    assert.equal(await control(`errors ${left.id}`), "false");
  });

  await test.step("debugtrans writes no file", async () => {
    const debugtrans = served.project.path("debug.ktr");
    assert.deepEqual(await rows("SELECT MAX(qty) FROM sales", { debugtrans }), [[3n]]);
    await assert.rejects(Deno.stat(debugtrans), Deno.errors.NotFound);
  });

  await test.step("listServices filters by name and kind", async () => {
    const xml = await get("/kettle/listServices?serviceName=sales&serviceName=payroll", "ann");
    assert.deepEqual(["name", "streaming", "type"].map((tag) => texts(xml, tag)), [
      ["sales", "qty", "sold_at"],
      ["N"],
      ["Integer", "Date"],
    ]);
    assert.deepEqual(texts(await get("/kettle/listServices?streaming=true"), "streaming"), ["Y"]);
    assert.doesNotMatch(await get("/kettle/listServices?streaming=false"), /ticks/);
  });

  await test.step("documents keep names as text, and name no hidden service", async () => {
    for (const path of ["/kettle/listServices", "/kettle/status", "/kettle/status/?xml=Y"]) {
      const text = await get(path, "ann");
      assert.match(text, /(&lt;|&#60;)script/);
      assert.doesNotMatch(text, /<script|]]>|payroll|ticks/);
      assert.ok(!text.includes("\u0001"));
    }
    const xml = await get("/pentaho/kettle/status?xml=y");
    assert.deepEqual(texts(xml, "statusdesc"), ["Online"]);
    assert.equal(texts(xml, "status_desc")[texts(xml, "transname").indexOf("ticks")], "Running");
  });

  await test.step("clearDataServiceCache clears what the caller may read", async () => {
    const cacheOf = async (name: string) => (await served.project.query(`SELECT * FROM ${name}`)).cache;
    for (const name of ["sales", "payroll"]) await cacheOf(name);
    const clear = (query: string) => get(`/kettle/clearDataServiceCache${query}`, "ann");
    assert.equal(await clear("?name=sales&name=payroll"), "Cleared cache: sales\nDone\n");
    assert.deepEqual([await cacheOf("sales"), await cacheOf("payroll")], ["miss", "hit"]);
    assert.equal(await clear("?name=payroll"), "No matching caches to flush.\nDone\n");
    assert.equal(await clear(""), "name not specified");
  });

  await test.step("metrics agree with system.services, count queries, and name no hidden service", async () => {
    async function scrape(user?: string) {
      const lines = (await get("/metrics", user)).trimEnd().split("\n").filter((line) => !line.startsWith("# "));
      for (const line of lines) assert.match(line, /^\w+(\{(\w+="([^"\\]|\\["\\n])*",?)+\})? [\d.e+-]+$/);
      return new Map(lines.map((line) => [line.replace(/ \S+$/, ""), Number(line.split(" ").at(-1))]));
    }
    const before = await scrape();
    const [stream] = await served.project.rows(
      "SELECT messages_in, rows_out FROM system.services WHERE name = 'ticks'",
    );
    await rows("SELECT * FROM sales");
    await refusal("SELECT 1 / (qty - 3) FROM sales");
    await refusal("SELECT nothing");
    using _socket = await Deno.connect({ hostname: "127.0.0.1", port: served.port });
    await until("the socket", async () => (await scrape()).get('samovar_sockets{protocol="postgresql"}') === 1);
    const after = await scrape(), rise = (name: string) => after.get(name)! - before.get(name)!;
    const ofStream = (name: string) => after.get(`samovar_stream_${name}_total{service="ticks"}`);
    assert.deepEqual([stream, ["messages_in", "rows_out"].map(ofStream)], [[7, 7], [7, 7]]);
    assert.equal(after.get('samovar_service_status{service="ticks",kind="streaming",status="running"}'), 1);
    assert.equal(rise('samovar_queries_total{outcome="ok"}'), 2);
    assert.equal(rise('samovar_queries_total{outcome="failed"}'), 2);
    assert.equal(after.get('samovar_queries_total{outcome="cancelled"}'), 2);
    assert.equal(rise('samovar_query_duration_seconds_bucket{le="+Inf"}'), 2);
    assert.equal(rise('samovar_cache_queries_total{cache="hit"}'), 1);
    for (const name of ["samovar_cache_bytes", "process_cpu_seconds_total"]) assert.ok(after.get(name)! > 0);
    assert.doesNotMatch([...(await scrape("ann")).keys()].join(), /payroll|ticks/);
  });

  assert.deepEqual(served.logged, []);
});
