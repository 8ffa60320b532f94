import assert from "node:assert/strict";
import { guardedServer, streams, WINDOW } from "./support/guarded_server.ts";
import { basic, PASSWORD, until } from "./support/project.ts";

const HIDDEN = /classified|payroll|salary|badge/i;

Deno.test("access", async (test) => {
  await using server = await guardedServer();
  const { as, send, project, accounts } = server, readers = [as.plain, as.display];
  const query = (who: string, sql: string, more = {}) => send(who, "POST", "/api/sql", { sql, ...more });
  const post = (who: string, body: unknown, name = "gate") => send(who, "POST", `/api/ingest/${name}`, body);

  await test.step("a hidden table answers as a missing one, wherever it stands and though it is cached", async () => {
    for (
      const sql of [
        "SELECT * FROM @",
        "SELECT * FROM Kettle.@",
        "SELECT nope FROM @",
        "SELECT * FROM sales JOIN @ ON false",
        "SELECT (SELECT 1 FROM @ LIMIT 1) FROM sales",
        "SELECT * FROM sales WHERE false AND EXISTS (SELECT 1 FROM public.@)",
        "WITH hidden AS (SELECT 1 FROM @) SELECT 1 UNION SELECT * FROM hidden",
        "EXPLAIN SELECT * FROM @",
        "SELECT * FROM readings, @",
      ]
    ) {
      await query(as.admin, sql.replace("@", "payroll"));
      for (const who of readers) {
        const [hidden, missing] = await Promise.all(["payroll", "zzzzzzz"].map((n) => query(who, sql.replace("@", n))));
        assert.equal(hidden.status, 400, sql);
        assert.equal(hidden.text.replaceAll("payroll", "zzzzzzz"), missing.text);
      }
    }
    assert.equal((await send(as.plain, "DELETE", "/api/services/payroll/cache")).status, 404);
  });

  await test.step("a token reaches what it names, and no further than its user", async () => {
    const narrow = server.bearer("narrow", { read: ["sales", "payroll"], ingest: ["gate"] }, "plain");
    const { services } = (await send(narrow, "GET", "/api/services")).json;
    assert.deepEqual(services.map(({ name }: { name: string }) => name), ["sales"]);
    assert.equal((await post(narrow, {})).status, 404);
    assert.equal((await post(server.bearer("elsewhere", { ingest: ["other"] }), {})).status, 404);
  });

  await test.step("the mart is for admin and operations, and not for their limited tokens", async () => {
    const limited = server.bearer("mart", { read: ["mart.fact_execution"] });
    const statuses = [as.admin, as.operations, as.plain, as.display, limited]
      .map(async (who) => (await query(who, "EXPLAIN SELECT * FROM mart.fact_execution")).json.error?.code);
    assert.deepEqual(await Promise.all(statuses), [undefined, undefined, ...Array(3).fill("undefined_table")]);
    assert.doesNotMatch((await query(as.plain, "SELECT * FROM information_schema.tables")).text, /fact_/);
  });

  await test.step("users manage their own tokens and password, and nobody else's", async () => {
    const create = (who: string, body: object) => send(who, "POST", "/api/tokens", body);
    assert.equal((await create(as.plain, { name: "x", user: "admin" })).status, 403);
    const { token, id } = (await create(as.plain, { name: "mine" })).json;
    assert.equal((await create(as.plain, { name: "mine" })).status, 409);
    assert.equal((await create(`Bearer ${token}`, { name: "heir" })).status, 403);
    assert.deepEqual((await send(as.operations, "GET", "/api/tokens")).json, { tokens: [] });
    assert.ok(!(await send(as.admin, "GET", "/api/tokens")).text.includes(token));
    assert.equal((await send(as.operations, "DELETE", `/api/tokens/${id}`)).status, 404);
    const change = (current: string) =>
      send(`Bearer ${token}`, "PUT", "/api/session/password", { current, password: PASSWORD });
    assert.deepEqual([(await change("a guess")).status, (await change(PASSWORD)).status], [401, 204]);
    assert.equal((await send(as.admin, "DELETE", "/api/users/admin")).status, 409);
  });

  await test.step("lists, catalogs, system tables, suggestions and failures tell nothing hidden", async () => {
    for (const [n, at] of [[1, "2020-01-02"], [2, "2020-01-01"], ["classified", "2020-01-02"]]) {
      assert.equal((await post(as.device, { n, at: `${at}T00:00:00Z`, badge: "classified" })).status, 200);
    }
    const rejects = "SELECT reason, message, payload FROM system.rejected WHERE service = 'readings'";
    await until("the rejects", async () => (await query(as.plain, rejects)).json.rows.length === 2);
    for (
      const sql of [
        "SELECT * FROM payrol",
        "SELECT * FROM system.services",
        "SELECT * FROM system.rejected",
        "SELECT * FROM information_schema.tables",
        "SELECT * FROM information_schema.columns",
        "SELECT * FROM pg_catalog.pg_class",
        "SELECT * FROM pg_catalog.pg_attribute",
        "SELECT * FROM shares WHERE PARAMETER('BY') = '0'",
        rejects,
      ]
    ) {
      assert.match((await query(as.admin, sql)).text, HIDDEN, sql);
      for (const who of readers) assert.doesNotMatch((await query(who, sql)).text, HIDDEN, sql);
    }
    assert.deepEqual((await query(as.plain, "SELECT * FROM shares")).json.rows, [[10]]);
    const asked = await query(as.plain, "SELECT * FROM shares", { parameters: { BY: "${env:PATH}" } });
    assert.ok(asked.status >= 400 && !asked.text.includes(Deno.env.get("PATH")!));
    const failing = encodeURIComponent("SELECT * FROM shares WHERE PARAMETER('BY') = '0'");
    for (
      const path of [
        "/api/services",
        "/metrics",
        "/kettle/listServices",
        "/kettle/status",
        `/kettle/sql?SQL=${failing}`,
      ]
    ) {
      assert.match((await send(as.admin, "GET", path)).text, HIDDEN, path);
      for (const who of readers) assert.doesNotMatch((await send(who, "GET", path)).text, HIDDEN, path);
    }
  });

  await test.step("a feed that admin has open is no way in, and a shared one tells each viewer their own", async () => {
    const [admin, plain] = [await server.socket(as.admin), await server.socket(as.plain)];
    for (const sql of ["SELECT * FROM badges", "SELECT n, salary FROM readings, payroll"]) {
      assert.equal((await admin.subscribe(sql)).type, "subscribed");
      assert.equal((await plain.subscribe(sql)).error.code, "undefined_table");
      assert.equal((await query(as.plain, sql, { window: WINDOW })).json.error.code, "undefined_table");
    }
    plain.frames.length = 0;
    for (const socket of [admin, plain]) {
      await socket.subscribe("SELECT n, share FROM readings, shares", { parameters: { BY: "0" } });
      await until("the failure", () => socket.frames.some(({ error }) => /failed/.test(error?.message)));
    }
    assert.match(admin.frames.findLast(({ error }) => error).error.message, HIDDEN);
    assert.doesNotMatch(JSON.stringify(plain.frames), HIDDEN);
  });

  await test.step("removing a token, a role or a user ends their sockets, and nobody else's", async () => {
    const bystander = await server.socket(as.plain), ana = basic("ana");
    await accounts.users.add({ name: "ana", password: PASSWORD, roles: ["analysts"] });
    const { token, id } = accounts.tokens.create({ name: "wall", user: "ana", read: ["readings"] });
    const wall = await server.socket(`Bearer ${token}`, { inFrame: true });
    assert.equal((await wall.subscribe("SELECT n FROM readings")).type, "subscribed");
    await send(as.admin, "DELETE", `/api/tokens/${id}`);
    assert.equal(await wall.closed, 1008);
    for (const path of ["/api/users/ana/roles/analysts", "/api/users/ana"]) {
      const open = [await server.socket(ana), await server.postgres("ana")];
      assert.ok((await send(as.admin, "DELETE", path)).status < 300);
      await Promise.all(open.map(({ closed }) => closed));
    }
    assert.equal((await query(ana, "SELECT 1")).status, 401);
    assert.equal((await bystander.subscribe("SELECT n FROM readings")).type, "subscribed");
  });

  await test.step("taking a role out of a service's file ends its subscriptions", async () => {
    const plain = await server.socket(as.plain);
    await plain.subscribe("SELECT n FROM readings");
    project.write("gate.yaml", streams([]));
    await until("the end of the feed", () => plain.frames.some(({ error }) => error));
    assert.equal((await plain.subscribe("SELECT n FROM readings")).error.code, "undefined_table");
  });
});
