import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { once } from "node:events";
import * as fc from "fast-check";
import { OID } from "../services/catalog/type_ids.ts";
import { basic } from "./support/project.ts";
import {
  bind,
  close,
  describe,
  execute,
  message,
  parse,
  query,
  rawClient,
  startup,
  SYNC,
} from "./support/wire_client.ts";
import { wireServer } from "./support/wire_server.ts";

/** Random bytes, or good ones with a few changed and perhaps cut short. */
function damaged(good: Uint8Array) {
  const at = fc.nat(good.length - 1);
  const changed = fc.tuple(fc.array(fc.tuple(at, fc.nat(255)), { maxLength: 3 }), fc.option(at, { freq: 2 }))
    .map(([changes, end]) => {
      const bytes = Uint8Array.from(good);
      for (const [index, byte] of changes) bytes[index] = byte;
      return bytes.subarray(0, end ?? good.length);
    });
  return fc.oneof(fc.uint8Array({ size: "medium" }), changed, changed);
}

/** Masked with zeros, which change nothing. */
const frame = (json: unknown, text = JSON.stringify(json)) =>
  Buffer.concat([Buffer.of(0x81, 0x80 | text.length, 0, 0, 0, 0), Buffer.from(text)]);

Deno.test("random and truncated bytes close their own connection only", async (t) => {
  await using world = await wireServer({});
  const { token } = world.accounts.tokens.create({ name: "test", user: "admin" });
  const signIn = [startup({ user: ".token", options: "-c TimeZone=UTC" }), message("p", token)];
  const httpPort = Number(new URL(world.server.url).port);
  await using bystander = await rawClient(world.port);
  await bystander.exchange(...signIn);
  const viewer = new WebSocket(`ws://127.0.0.1:${httpPort}/api/live`, { headers: { authorization: basic() } });
  await once(viewer, "open");

  type Client = Awaited<ReturnType<typeof rawClient>>;
  const survives = (name: string, port: number, bytes: fc.Arbitrary<Uint8Array>, begin?: (client: Client) => unknown) =>
    t.step(name, async () => {
      const property = fc.asyncProperty(bytes, async (sent) => {
        await using client = await rawClient(port);
        await begin?.(client);
        client.socket.end(sent);
        await client.closed;
        assert.deepEqual(world.logged, []);
      });
      await fc.assert(property, { numRuns: 150, seed: 11 });
      assert.ok((await bystander.say(query("SELECT 1"))).includes("D 1"));
      viewer.send("{}");
      assert.equal(JSON.parse((await once(viewer, "message"))[0].data).type, "error");
    });

  await survives("PostgreSQL, at start-up", world.port, damaged(Buffer.concat(signIn)));

  const scram = [
    message("p", "SCRAM-SHA-256", Buffer.from("\0\0\0\x09n,,n=,r=a")),
    message("p", Buffer.from("c=biws,r=a,p=")),
  ];
  await survives("PostgreSQL, signing in", world.port, damaged(Buffer.concat(scram)), (client) => {
    client.socket.write(startup({ user: "admin" }));
    return client.next();
  });

  const session = Buffer.concat([
    query("BEGIN; SET TIME ZONE -3; DECLARE c CURSOR FOR SELECT now(); FETCH 1 c"),
    parse("SELECT $1 + 1", { name: "s", types: [OID.int8] }),
    bind([Buffer.alloc(8)], { name: "s", formats: [1], results: [1] }),
    ...[describe("P"), execute("", 1), close("S", "s"), SYNC],
  ]);
  await survives("PostgreSQL, signed in", world.port, damaged(session), (client) => client.exchange(...signIn));

  await t.step("PostgreSQL, as a value of any type", async () => {
    const bytes = fc.constantFrom(0, 1, 2, 4, 8, 10, 16).chain((length) =>
      fc.uint8Array({ minLength: length, maxLength: length })
    );
    const property = fc.asyncProperty(
      fc.constantFrom(...Object.values(OID)),
      bytes,
      fc.nat(1),
      async (type, value, format) => {
        const bound = bind([value], { formats: [format], results: [0, 1] });
        const said = await bystander.say(parse("SELECT $1, $1", { types: [type] }), bound, execute(), SYNC);
        assert.deepEqual([said.at(-1), world.logged], ["Z I", []]);
      },
    );
    await fc.assert(property, { numRuns: 500, seed: 11 });
  });

  const upgrade = Buffer.from(
    "GET /api/live HTTP/1.1\r\nHost: localhost\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n" +
      "Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n",
  );
  await survives("WebSocket, at the upgrade", httpPort, damaged(upgrade));

  const frames = [{ type: "auth", token }, {
    type: "subscribe",
    id: "a",
    sql: "SELECT 1",
    window: { mode: "rows", size: 1 },
  }];
  await survives(
    "WebSocket, in frames",
    httpPort,
    damaged(Buffer.concat(frames.map((json) => frame(json)))),
    async (client) => {
      client.socket.write(upgrade);
      assert.match(`${await once(client.socket, "data")}`, /^HTTP\/1.1 101/);
    },
  );
  viewer.close();
  await once(viewer, "close");
});
