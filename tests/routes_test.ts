import assert from "node:assert/strict";
import { Ajv2020 } from "ajv/dist/2020.js";
import { allRoutes } from "../server/routes.ts";
import { guardedServer, SITE } from "./support/guarded_server.ts";
import { PASSWORD } from "./support/project.ts";

const ADMIN = ["admin"];
const OPERATORS = [...ADMIN, "operations"];
const USERS = [...OPERATORS, "plain"];
const READERS = [...USERS, "display"];
const SIGNED_IN = [...READERS, "device"];
const EVERYONE = [...SIGNED_IN, "stranger"];

/** Who gets in, stated apart from the routes' own declarations. A new route needs its line here. */
const RULES: Record<string, string[]> = {
  "GET /healthz": EVERYONE,
  "GET /": EVERYONE,
  "GET /console/*": EVERYONE,
  "GET /client.js": EVERYONE,
  "GET /api/openapi.json": SIGNED_IN,
  "GET /api/schema.json": SIGNED_IN,
  "GET /metrics": READERS,
  "POST /api/session": EVERYONE,
  "GET /api/session": SIGNED_IN,
  "DELETE /api/session": SIGNED_IN,
  "PUT /api/session/password": USERS,
  "GET /api/services": READERS,
  "GET /api/overview": READERS,
  "GET /api/functions": READERS,
  "GET /api/postgres": READERS,
  "POST /api/sql": READERS,
  "GET /api/live": READERS,
  "DELETE /api/services/:name/cache": USERS,
  "POST /api/services/:name/test": ADMIN,
  "POST /api/services/:name/replay": ADMIN,
  "POST /api/ingest/:name": [...USERS, "device"],
  "GET /api/dashboards": READERS,
  "GET /api/dashboards/:name": READERS,
  "GET /api/dashboards/:name/source": USERS,
  "PUT /api/dashboards/:name": USERS,
  "DELETE /api/dashboards/:name": USERS,
  "POST /api/dashboard/check": USERS,
  "GET /api/files": ADMIN,
  "GET /api/file": ADMIN,
  "PUT /api/file": ADMIN,
  "DELETE /api/file": ADMIN,
  "POST /api/file/check": ADMIN,
  "GET /api/file/kettle": ADMIN,
  "POST /api/file/step": ADMIN,
  "POST /api/file/preview": ADMIN,
  "GET /api/brokers": ADMIN,
  "POST /api/brokers/sample": ADMIN,
  "POST /api/streams": ADMIN,
  "GET /api/runs": OPERATORS,
  "GET /api/runs/:id": OPERATORS,
  "GET /api/runs/:id/log": OPERATORS,
  "POST /api/runs": ADMIN,
  "POST /api/runs/:id/pause": ADMIN,
  "POST /api/runs/:id/resume": ADMIN,
  "POST /api/runs/:id/stop": ADMIN,
  "GET /api/users": ADMIN,
  "POST /api/users": ADMIN,
  "DELETE /api/users/:name": ADMIN,
  "PUT /api/users/:name/password": ADMIN,
  "PUT /api/users/:name/roles/:role": ADMIN,
  "DELETE /api/users/:name/roles/:role": ADMIN,
  "GET /api/roles": ADMIN,
  "DELETE /api/roles/:role": ADMIN,
  "GET /api/tokens": USERS,
  "POST /api/tokens": USERS,
  "DELETE /api/tokens/:id": USERS,
  "GET /kettle/listServices": READERS,
  "POST /kettle/listServices": READERS,
  "GET /kettle/status": READERS,
  "POST /kettle/status": READERS,
  "GET /kettle/sql": READERS,
  "POST /kettle/sql": READERS,
  "GET /kettle/clearDataServiceCache": USERS,
  "POST /kettle/clearDataServiceCache": USERS,
};

/** Other spellings of a route share its rule. */
function ruleNameOf({ method, path }: { method: string; path: string }) {
  const plain = path.replace(/^(?:\/pentaho)?(\/kettle\/\w+)\/?$/, "$1").replace(/^\/console\/.*/, "/console/*")
    .replace(/^\/(dashboards|workbench|files|runs|rejected|admin|account|new-stream)\/\*$/, "/");
  return `${method} ${plain}`;
}

Deno.test("routes and doors", async (test) => {
  await using server = await guardedServer();
  const { as, send } = server, routes = allRoutes();

  await test.step("every route has a rule, and every rule a route", () => {
    assert.deepEqual([...new Set(routes.map(ruleNameOf))].sort(), Object.keys(RULES).sort());
  });

  await test.step("each route lets in just whom its rule names", async () => {
    for (const route of routes) {
      for (const [who, authorization] of Object.entries(as)) {
        const { status, text } = await send(authorization, route.method, route.path.replace(/:\w+/g, "nothing"));
        const what = `${route.method} ${route.path} as ${who} gave ${status} ${text.slice(0, 200)}`;
        if (RULES[ruleNameOf(route)].includes(who)) assert.ok(status !== 401 && status !== 403 && status < 500, what);
        else assert.equal(status, who === "stranger" ? 401 : 403, what);
      }
    }
  });

  await test.step("the WebSocket takes readers, with the upgrade or a first frame, to their own services", async () => {
    const outcome = (authorization: string, inFrame = false) =>
      server.socket(authorization, { inFrame }).then((socket) => socket.subscribe("SELECT n FROM readings"))
        .then(({ type, error }) => error?.code ?? type, ({ message }) => message.match(/\d+/)[0]);
    const expected = {
      stranger: "unauthenticated",
      plain: "subscribed",
      operations: "undefined_table",
      admin: "subscribed",
      display: "subscribed",
      device: "403",
    };
    for (const [who, code] of Object.entries(expected)) assert.equal(await outcome(as[who as "admin"]), code, who);
    assert.deepEqual([await outcome(as.display, true), await outcome(as.device, true)], ["subscribed", "forbidden"]);
  });

  await test.step("the PostgreSQL port takes users, to their own services", async () => {
    await assert.rejects(server.postgres("stranger"), { code: "28P01" });
    for (const [user, readable] of Object.entries({ plain: ["sales"], operations: [], admin: ["sales", "payroll"] })) {
      const { query } = await server.postgres(user);
      for (const table of ["sales", "payroll"]) {
        const code = await query(`SELECT * FROM ${table}`).then(() => "ok", ({ code }) => code);
        assert.equal(code, (readable as string[]).includes(table) ? "ok" : "42P01", `${table} as ${user}`);
      }
    }
  });

  await test.step("OpenAPI lists the routes, and real requests and answers fit its schemas", async () => {
    const { paths } = (await send(as.plain, "GET", "/api/openapi.json")).json;
    const operations = Object.values<Record<string, { operationId: string }>>(paths).flatMap(Object.values);
    assert.equal(new Set(operations.map((each) => each.operationId)).size, routes.filter((r) => !r.unlisted).length);
    const ajv = new Ajv2020({ allowUnionTypes: true, validateFormats: false });
    const fits = (part: { content: Record<string, { schema: object }> }, value: unknown) =>
      assert.ok(ajv.validate(part.content["application/json"].schema, value), ajv.errorsText());
    for (
      const [method, path, body] of [
        ["POST", "/api/sql", { sql: "SELECT $1, qty FROM sales", parameters: ["a"] }],
        ["POST", "/api/sql", { sql: "SELECT n FROM readings", window: { mode: "rows", size: 1 } }],
        ["GET", "/api/services"],
        ["POST", "/api/services/{name}/test", {}],
        ["POST", "/api/session", { username: "plain", password: PASSWORD }],
        ["POST", "/api/users", { name: "sales", password: PASSWORD, roles: ["a"] }],
        ["POST", "/api/runs", { name: "sales", wait: true }],
        ["GET", "/api/runs"],
        ["GET", "/api/users"],
        ["GET", "/api/roles"],
        ["POST", "/api/tokens", { name: "t", read: ["sales"], expiresIn: "1d" }],
        ["GET", "/api/tokens"],
      ] as const
    ) {
      const { requestBody, responses } = paths[path][method.toLowerCase()];
      const { status, json, text } = await send(as.admin, method, path.replace("{name}", "sales"), body);
      assert.ok(responses[status], text);
      if (body) fits(requestBody, body);
      fits(responses[status], json);
    }
  });

  await test.step("only a listed site's pages may read answers, and never with the cookie", async () => {
    const allowed = async (authorization: string, method: string, headers: object) => {
      const answer = await send(authorization, method, "/api/services", undefined, headers);
      return [answer.status, answer.headers.get("access-control-allow-origin")];
    };
    const preflight = { "access-control-request-method": "GET" }, other = `${SITE}.other.example`;
    assert.deepEqual(await allowed("", "OPTIONS", { origin: SITE, ...preflight }), [204, SITE]);
    assert.deepEqual(await allowed("", "OPTIONS", { origin: other, ...preflight }), [401, null]);
    assert.deepEqual(await allowed(as.display, "GET", { origin: other }), [200, null]);
    assert.deepEqual(await allowed(as.plain, "GET", { origin: other }), [403, null]);
    assert.deepEqual(await allowed(as.plain, "GET", { origin: SITE }), [200, SITE]);
    const { headers } = await send("", "POST", "/api/session", { username: "admin", password: PASSWORD });
    const cookie = headers.get("set-cookie")!.split(";")[0];
    assert.deepEqual(await allowed("", "GET", { cookie }), [200, null]);
    assert.deepEqual(await allowed("", "GET", { cookie, origin: SITE }), [401, SITE]);
  });
});
