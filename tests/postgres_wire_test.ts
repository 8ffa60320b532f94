// What PostgreSQL cannot be the oracle for. tests/services/wire_postgres_test.ts has the rest.
import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import { createSecureContext } from "node:tls";
// @ts-types="@types/pg"
import pg from "pg";
import { batchOf } from "../engine/batch.ts";
import { Channel } from "../server/postgres/channel.ts";
import { POSTGRES_LIMITS } from "../server/postgres/limits.ts";
import { readStartup } from "../server/postgres/startup.ts";
import { OID } from "../services/catalog/type_ids.ts";
import type { Services } from "../services/api.ts";
import { certificates } from "./support/certificates.ts";
import { grid, numbers } from "./support/host.ts";
import { ManualClock, settle } from "./support/manual_clock.ts";
import { PASSWORD, range, until } from "./support/project.ts";
import {
  bind,
  describe,
  execute,
  fieldsOf,
  int32,
  message,
  parse,
  query,
  rawClient,
  signedIn,
  startup,
  summary,
  SYNC,
} from "./support/wire_client.ts";
import { wireServer } from "./support/wire_server.ts";

const FILES = {
  "samovar.yaml": { timeZone: "Europe/Berlin" },
  "events.yaml": grid("events", { at: "timestamp" }, [["2026-01-01T23:30:00Z"]], { access: ["viewers"] }),
  "many.yaml": numbers("many", 1e12, { cache: false }),
  "site.yaml": {
    transformation: "site",
    parameters: { SITE: { default: "north" } },
    steps: [{ name: "name", type: "data-grid", fields: { site: "string" }, rows: [["${SITE}"]] }],
    services: [{ name: "site", step: "name" }],
  },
};
const ENDLESS = "SELECT max(row_number) FROM many";
const TLS_REQUEST = message("", int32(80_877_103));

type Client = Awaited<ReturnType<typeof rawClient>>;
/** The rows and errors of a simple query. */
const answer = async (client: Client, sql: string) =>
  (await client.say(query(sql))).filter((line) => /^[DEF]/.test(line));

async function driver(port: number, options: pg.ClientConfig = {}) {
  const client = new pg.Client({ host: "127.0.0.1", port, user: "admin", password: PASSWORD, ...options });
  await client.connect();
  return { client, [Symbol.asyncDispose]: () => client.end() };
}

Deno.test("the PostgreSQL port", async (t) => {
  const clock = new ManualClock();
  await using world = await wireServer(FILES, clock);
  const { port, accounts, project } = world;
  await using admin = await signedIn(port);

  /** Resolves once the query's service is running. */
  async function begin(client: Client, sql: string) {
    const runs = project.runs();
    client.socket.write(query(sql));
    await until("the run", () => project.runs() > runs);
  }

  await t.step("treats an unknown user as it does a wrong password", async () => {
    const attempt = async (user: string) => {
      await using client = await rawClient(port);
      const { challenge, replies } = await client.signIn({ user }, "wrong");
      return { salt: challenge.split(",")[1], seen: [challenge.length, ...replies.map(fieldsOf)] };
    };
    const [known, unknown, again] = [await attempt("admin"), await attempt("nobody"), await attempt("nobody")];
    assert.deepEqual(unknown.seen, known.seen);
    assert.equal(unknown.salt, again.salt);
    await assert.rejects(driver(port, { password: "wrong" }), { code: "28P01" });
  });

  await t.step("ends a connection when its role, user or token goes, even in a query", async () => {
    await accounts.users.add({ name: "ann", password: PASSWORD, roles: ["viewers"] });
    const { id, token } = accounts.tokens.create({ name: "wall", user: "admin", read: ["many"] });
    await using ann = await signedIn(port, { user: "ann" });
    assert.deepEqual(await answer(ann, "SELECT count(*) FROM events; SELECT * FROM site"), ["D 1", "ERROR 42P01 44"]);
    assert.deepEqual(await answer(ann, "SET samovar.parameter.SITE = 'x'"), ["ERROR 42P02"]);
    accounts.users.revoke("ann", "viewers");
    assert.deepEqual(await ann.say(), ["FATAL 57P01"]);

    await using again = await signedIn(port, { user: "ann" });
    accounts.users.remove("ann");
    assert.deepEqual(await again.say(), ["FATAL 57P01"]);

    await using wall = await driver(port, { user: ".token", password: token });
    wall.client.on("error", () => {});
    await assert.rejects(wall.client.query("SELECT * FROM events"), { code: "42P01" });
    const runs = project.runs(), ended = assert.rejects(wall.client.query(ENDLESS), { code: "57P01" });
    await until("the run", () => project.runs() > runs);
    accounts.tokens.revoke(id);
    await ended;
    await assert.rejects(driver(port, { user: ".token", password: token }), { code: "28P01" });
  });

  await t.step("sets parameters for the services that declare them", async () => {
    await using client = await signedIn(port, { options: "-c samovar.parameter.SITE=far\\ east" });
    assert.deepEqual(await answer(client, "SELECT * FROM site; SELECT count(*) FROM events"), ["D far east", "D 1"]);
    assert.deepEqual(await answer(client, "SET samovar.parameter.SITE = 'South'; SELECT * FROM site"), ["D South"]);
    const own = parse("SELECT * FROM site WHERE PARAMETER('SITE') = $1", { name: "own" });
    const said = await client.say(own, describe("S", "own"), bind(["west"], { name: "own" }), execute(), SYNC);
    assert.deepEqual(said, ["1", "t 25", "T site:25:-1:0", "2", "D west", "C SELECT 1", "Z I"]);
    assert.deepEqual(await answer(client, "RESET samovar.parameter.site; SELECT * FROM site"), ["D far east"]);
    assert.deepEqual(await answer(admin, "SELECT * FROM site"), ["D north"]);
    const [typo] = await client.exchange(query("SET samovar.parameter.SIT = 'x'"));
    assert.match(fieldsOf(typo).M, /did you mean "SITE"/);
  });

  await t.step("begins in the project's time zone, and follows search_path", async () => {
    await using client = await signedIn(port, { TimeZone: "GMT+05:00" });
    const sql = "SELECT at FROM events WHERE at::date = '2026-01-02'";
    assert.deepEqual(await answer(admin, sql), ["D 2026-01-02 00:30:00+01"]);
    assert.deepEqual(await answer(client, `${sql}; SELECT at FROM events`), ["D 2026-01-01 18:30:00-05"]);
    const counted = await answer(client, "SET search_path = system, public; SELECT count(*) FROM services, events");
    assert.deepEqual(counted, ["D 3"]);
  });

  await t.step("refuses what it cannot do", async () => {
    for (const sql of ["INSERT INTO events VALUES (now())", "create table t (a int)", "DROP TABLE events"]) {
      assert.deepEqual(await answer(admin, sql), ["ERROR 25006"]);
    }
    assert.deepEqual(await answer(admin, "COPY events TO STDOUT"), ["ERROR 0A000"]);
    for (const setting of ["client_encoding = LATIN1", "DateStyle = German", "standard_conforming_strings = off"]) {
      assert.deepEqual(await answer(admin, `SET ${setting}`), ["ERROR 22023"]);
    }
    assert.equal((await admin.say(query("BEGIN ISOLATION LEVEL SERIALIZABLE; END")))[0], "WARNING 01000");
    const huge = await admin.say(parse("SELECT $1", { types: [OID.numeric] }), bind(["1e100000"]), SYNC);
    assert.deepEqual(huge, ["1", "ERROR 54000", "Z I"]);
  });

  await t.step("offers version 3.0 to a newer client, and says so to an older one", async () => {
    await using newer = await rawClient(port), older = await rawClient(port);
    newer.socket.write(startup({ user: "admin", "_pq_.x": "1" }, (3 << 16) + 2));
    assert.deepEqual(await newer.next(), {
      type: "v",
      body: Buffer.concat([int32(3 << 16), int32(1), Buffer.from("_pq_.x\0")]),
    });
    assert.deepEqual(await older.say(startup({ user: "admin" }, 2 << 16)), ["FATAL 0A000"]);
  });

  await t.step("will not send rows of other types than it described", async () => {
    await admin.say(parse("SELECT * FROM events", { name: "s" }), describe("S", "s"), SYNC);
    project.write("events.yaml", grid("events", { at: "integer" }, [[1]]));
    await until("the reload", async () => (await answer(admin, "SELECT * FROM events"))[0] === "D 1");
    assert.deepEqual(await admin.say(bind([], { name: "s" }), execute(), SYNC), ["2", "ERROR 0A000", "Z I"]);
    assert.ok((await admin.say(bind([], { name: "s" }), describe("P"), execute(), SYNC)).includes("D 1"));
  });

  await t.step("cancels a query for the right key only, and at statement_timeout", async () => {
    await using client = await signedIn(port);
    const cancel = async (key: Uint8Array) => {
      await using other = await rawClient(port);
      assert.deepEqual(await other.say(message("", int32(80_877_102), key)), []);
    };
    await begin(client, ENDLESS);
    await cancel(client.cancelKey);
    assert.deepEqual((await client.say()).slice(1), ["ERROR 57014", "Z I"]);

    await cancel(client.cancelKey);
    await begin(client, `SET statement_timeout = '1s'; ${ENDLESS}`);
    await cancel(client.cancelKey.map((byte, i) => i === 7 ? ~byte : byte));
    await clock.advance(1000);
    assert.match(fieldsOf((await client.exchange()).at(-2)!).M, /statement_timeout/);
    assert.deepEqual(await answer(client, "SELECT 1"), ["D 1"]);
  });

  await t.step("holds a connection to its limits", async () => {
    await using client = await signedIn(port);
    const { statements, portals, savepoints, messageBytes } = POSTGRES_LIMITS;
    const isRefusedAfter = async (limit: number, each: (name: string) => Uint8Array) => {
      const said = await client.say(parse("SELECT 1"), ...range(0, limit + 1).map((i) => each(`n${i}`)), SYNC);
      assert.deepEqual(said.slice(limit + 1), ["ERROR 54000", "Z I"]);
    };
    await isRefusedAfter(portals, (portal) => bind([], { portal }));
    await isRefusedAfter(statements, (name) => parse("", { name }));
    assert.deepEqual((await client.say(parse("DEALLOCATE ALL"), bind(), execute(), SYNC))[2], "C DEALLOCATE ALL");
    assert.deepEqual(await answer(client, `BEGIN; ${"SAVEPOINT a;".repeat(savepoints + 1)}`), ["ERROR 54000"]);
    assert.deepEqual(await client.say(message("Q", Buffer.alloc(messageBytes + 1))), ["FATAL 08P01"]);
  });

  await t.step("ends a start-up that takes too long, and the oldest of too many", async () => {
    const idle: Client[] = [];
    while (idle.length < POSTGRES_LIMITS.startingConnections) idle.push(await rawClient(port));
    await using client = await signedIn(port);
    assert.deepEqual(await idle[0].say(), []);
    await clock.advance(POSTGRES_LIMITS.startupMs);
    for (const each of idle.slice(1)) assert.deepEqual(await each.say(), ["FATAL 08P01"]);
    assert.deepEqual(await answer(client, "SELECT 1"), ["D 1"]);
  });

  await t.step("turns away a connection past the limit", async () => {
    const { token } = accounts.tokens.create({ name: "pool", user: "admin" });
    await using other = disposable(await world.start());
    const said: string[] = [];
    for (let i = 0; i <= POSTGRES_LIMITS.connections; i++) {
      const client = await rawClient(other.pgPort!);
      said.push((await client.say(startup({ user: ".token" }), message("p", token))).at(-1)!);
    }
    assert.deepEqual(said.slice(-2), ["Z I", "FATAL 53300"]);
  });

  await t.step("reads a result no faster than the client, and stops it when the client goes or idles", async () => {
    const fields = [{ name: "text", type: "string" }] as const, batch = batchOf(fields, [["x".repeat(100_000)]]);
    let made = 0, running = 0;
    async function* endless() {
      try {
        for (running++;; made++) yield batch;
      } finally {
        running--;
      }
    }
    const services = {
      sessionDefaults: () => ({ timeZone: "UTC", parameterNames: [] }),
      query: () => Promise.resolve({ fields, batches: endless() }),
    } as unknown as Services;
    await using other = disposable(await world.start({ services }));
    await using stalled = await signedIn(other.pgPort!), paging = await signedIn(other.pgPort!);
    stalled.socket.pause().write(query("SELECT"));
    let before = 0;
    await until("a stall", () => made > 0 && before === (before = made));
    assert.ok(made < 500, `${made} batches`);
    stalled.socket.destroy();
    await until("the query's end", () => running === 0);

    made = 0;
    await paging.say(query("BEGIN"));
    assert.equal((await paging.say(parse("SELECT"), bind(), execute("", 3), SYNC)).at(-2), "s");
    assert.deepEqual([made, running], [2, 1]);
    await clock.advance(POSTGRES_LIMITS.stalledMs);
    assert.deepEqual([await paging.say(), running], [["FATAL 25P03"], 0]);
  });

  await t.step("encrypts, and takes plain connections only from loopback", async () => {
    using files = certificates();
    const [cert, key, ca] = [files.server.cert, files.server.key, files.ca].map((path) => Deno.readTextFileSync(path));
    await using other = disposable(await world.start({ tls: { cert, key } }));
    await using secure = await driver(other.pgPort!, { ssl: { ca } }), plain = await driver(other.pgPort!);
    for (const { client } of [secure, plain]) {
      assert.equal((await client.query("SELECT * FROM many LIMIT 50000")).rowCount, 50_000);
    }
    await assert.rejects(driver(port, { ssl: { ca } }), /does not support SSL/);

    await using eager = await rawClient(other.pgPort!), garbled = await rawClient(other.pgPort!);
    assert.deepEqual(await eager.say(TLS_REQUEST, startup({ user: "admin" })), ["FATAL 08P01"]);
    garbled.socket.write(TLS_REQUEST);
    await once(garbled.socket, "data");
    garbled.socket.write("This is not a TLS handshake");
    await garbled.closed;

    const server = createServer().listen(0, "127.0.0.1");
    await once(server, "listening");
    const accepted = once(server, "connection");
    await using far = await rawClient((server.address() as AddressInfo).port);
    const channel = new Channel(
      Object.defineProperty((await accepted)[0], "remoteAddress", { value: "192.0.2.1" }),
      clock,
    );
    far.socket.write(startup({ user: "admin" }));
    await assert.rejects(readStartup(channel, createSecureContext({ cert, key })), /needs TLS/);
    channel.destroy();
    server.close();
  });

  await t.step("tells every client when it stops", async () => {
    await using busy = await signedIn(port);
    await begin(busy, ENDLESS);
    await world.server.close();
    for (const client of [busy, admin]) assert.equal(summary((await client.exchange()).at(-1)!), "FATAL 57P01");
    await settle();
    assert.deepEqual(world.logged, []);
  });
});

function disposable<Server extends { close(): Promise<void> }>(server: Server) {
  return { ...server, [Symbol.asyncDispose]: () => server.close() };
}
