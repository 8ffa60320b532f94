import assert from "node:assert/strict";
import { BROKER_KINDS } from "../../wire/sampling.ts";
import { ADMIN, openHost } from "../../tests/support/host.ts";
import { publishOnce } from "../../tests/support/mosquitto.ts";
import { freePort, range, until } from "../../tests/support/project.ts";
import { SAMPLE_LIMITS } from "./sample.ts";
import { streamFile } from "./stream_file.ts";

const SECRET = "hunter2-of-the-broker";

Deno.test("from a topic to a streaming service", async (test) => {
  const port = freePort(), address = `mqtt://127.0.0.1:${port}`, url = `mqtt://ann:${SECRET}@127.0.0.1:${port}`;
  Deno.env.set("SAMPLED_PASSWORD", SECRET);
  await using served = await openHost({
    "samovar.yaml": {
      broker: { port, users: { ann: SECRET } },
      connections: { plant: { type: "mqtt", url }, stock: { type: "sqlite", file: "a.db" }, bad: { type: "kafka" } },
    },
  });
  const { newStreams } = served.host, { signal } = new AbortController();
  const login = { kind: "mqtt", address, username: "ann", passwordVariable: "SAMPLED_PASSWORD" } as const;

  /** Samples a topic on which the message keeps coming, creates what is proposed, and gives a row of it. */
  async function roundTrip(name: string, filter: string, topic: string, message: string) {
    const source = { ...login, topic: filter };
    let sampled = false;
    const sampling = newStreams.sample(source, ADMIN, signal).finally(() => sampled = true);
    while (!sampled) await publishOnce(url, range(0, 150).map(() => message), { topic });
    const { messages, fields } = await sampling;
    assert.equal(messages.length, SAMPLE_LIMITS.messages);
    await newStreams.create({ name, source, fields: fields.map(({ examples: _, ...field }) => field) }, ADMIN);
    await publishOnce(url, [message], { topic });
    await until("a row", async () => (await served.rows(`SELECT * FROM ${name}`)).length > 0);
    return (await served.rows(`SELECT * FROM ${name}`))[0].slice(0, -1);
  }

  await test.step("only working connections to brokers are listed, and only to admin", async () => {
    assert.deepEqual(newStreams.brokers(ADMIN), { connections: [{ name: "plant", kind: "mqtt" }] });
    const operator = { name: "op", roles: ["operations"] };
    await assert.rejects(newStreams.sample({ ...login, topic: "a" }, operator, signal), { code: "forbidden" });
  });

  await test.step("the proposed fields read the messages, whatever their keys and topic hold", async () => {
    const topic = "x: ${env:HOME} 'y/pump";
    const message = '{"m":{"ts":1767225600},"${env:HOME}":1.5,"__proto__":"p","a: b\\n#":true,"id":9007199254740993}';
    assert.deepEqual(
      await roundTrip("odd", topic.replace("pump", "+"), topic, message),
      ["pump", "2026-01-01T00:00:00.000Z", 1.5, "p", true, "9007199254740993", topic],
    );
    const written = Deno.readTextFileSync(served.path("odd.yaml"));
    assert.ok(written.includes("${env:SAMPLED_PASSWORD}") && !written.includes(SECRET), written);
  });

  await test.step("so they do for bare numbers, arrays and plain text", async () => {
    assert.deepEqual(await roundTrip("bare", "bare", "bare", "21.5"), [21.5, "bare"]);
    assert.deepEqual(await roundTrip("list", "list", "list", '[{"v":1.5}]'), [1.5, "list"]);
    assert.deepEqual(await roundTrip("plain", "plain", "plain", "ON"), ["ON", "plain"]);
  });

  await test.step("a source that cannot be sampled is explained, without its password", async () => {
    for (
      const [change, expected] of [
        [{ address: url }, /out of the address/],
        [{ passwordVariable: SECRET }, /not the password/],
        [{ username: "bob" }, /password|authori/i],
        [{ address: "http://127.0.0.1" }, /mqtt:\/\/host/],
        [{ topic: "a/#/b" }, /not a topic filter/],
        [{ topic: "%%env:HOME%%" }, /as a variable/],
      ] as const
    ) {
      await assert.rejects(newStreams.sample({ ...login, topic: "a", ...change }, ADMIN, signal), (error: Error) => {
        assert.match(error.message, expected);
        return !error.message.includes(SECRET);
      });
    }
  });

  await test.step("each kind of broker gets a valid file", async () => {
    const addresses = { mqtt: address, kafka: `127.0.0.1:${port}`, amqp: `amqp://127.0.0.1:${port}` };
    for (const kind of BROKER_KINDS.filter((kind) => kind !== "kinesis")) {
      const exchange = kind === "amqp" ? "plant" : undefined;
      const source = { kind, address: addresses[kind === "jms" ? "amqp" : kind], exchange, topic: "a" };
      const text = streamFile({ name: "any", source, fields: [{ name: "v", type: "number" }] });
      assert.deepEqual((await served.host.files.check({ path: "any.yaml", text }, ADMIN)).problems, [], kind);
    }
  });

  await test.step("a bad or taken name writes nothing", async () => {
    const source = { kind: "mqtt", connection: "plant", topic: "a" } as const;
    const create = (name: string, ...names: string[]) =>
      newStreams.create({ name, source, fields: names.map((name) => ({ name, type: "number", path: "v" })) }, ADMIN);
    const before = Deno.readTextFileSync(served.path("odd.yaml"));
    await assert.rejects(create("../up", "v"), /cannot name a stream/);
    await assert.rejects(create("fresh", "v", "V"), /already has a field/);
    await assert.rejects(create("ODD", "v"), /already a/);
    await assert.rejects(create("odd", "v"), /exists already/);
    assert.equal(Deno.readTextFileSync(served.path("odd.yaml")), before);
  });
});
