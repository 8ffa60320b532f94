import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { connect, createServer, type Socket } from "node:net";
import { kind, MAX_MESSAGE_BYTES, SECRET, USER } from "../brokers/amqp_kind.ts";
import { numbered, numbersOf, projectFor, statusIs } from "../brokers/broker.ts";
import { brokerContract } from "../brokers/contract.ts";
import { freePort, range, samovar, serve, startSamovar, tempProject, until } from "../support/project.ts";

type Rabbit = Awaited<ReturnType<typeof kind.start>>;
type Server = Awaited<ReturnType<typeof serve>>;

/** The file of a service with the raw messages of one consumer, after any further steps. */
const stream = (name: string, consumer: object, ...more: { name: string; [option: string]: unknown }[]) => ({
  [`${name}.yaml`]: {
    transformation: name,
    steps: [{ name: "in", type: "amqp-consumer", batch: { duration: "20ms" }, ...consumer }, ...more],
    services: [{ name, step: more.at(-1)?.name ?? "in", streaming: {} }],
  },
});

async function messagesAre(server: Server, service: string, expected: string[]) {
  const messages = async () => (await server.rows(`SELECT message FROM ${service}`)).flat();
  await until(`messages in ${service}`, async () => (await messages()).length >= expected.length);
  assert.deepEqual(await messages(), expected);
}

const reasonIs = (server: Server, service: string, reason: RegExp) =>
  until(`${service} to say ${reason}`, async () => {
    assert.match((await server.services()).find(({ name }: { name: string }) => name === service).reason, reason);
    return true;
  });

const depthOf = async (broker: Rabbit, queue: string) =>
  (await broker.admin((channel) => channel.checkQueue(queue))).messageCount;

/** A loopback relay that can lose what its clients send, or everything, while TCP stays open. */
async function relay(broker: Rabbit) {
  const links: { sockets: Socket[]; loses?: "acknowledgements" | "everything" }[] = [], port = freePort();
  const server = createServer((near) => {
    const far = connect(broker.port, "127.0.0.1"), link: typeof links[number] = { sockets: [near, far] };
    links.push(link);
    near.on("data", (bytes) => link.loses || far.write(bytes)).on("close", () => far.destroy());
    far.on("data", (bytes) => link.loses === "everything" || near.write(bytes));
    for (const socket of link.sockets) socket.on("error", () => {});
  });
  await new Promise<void>((done) => server.listen(port, "127.0.0.1", done));
  const cut = () => links.forEach(({ sockets }) => sockets.forEach((socket) => socket.destroy()));
  return {
    url: broker.url.replace(`:${broker.port}`, `:${port}`),
    links,
    cut,
    [Symbol.asyncDispose]: () => new Promise<void>((done) => (server.close(() => done()), cut())),
  };
}

brokerContract<Rabbit>("RabbitMQ", kind, {
  async "four kinds of exchange, existing settings, a cancelled consumer and an edited binding"(broker) {
    const { url, publish } = broker;
    await broker.admin(async (channel) => {
      await channel.assertQueue("quorum", { durable: true, arguments: { "x-queue-type": "quorum" } });
      await channel.assertExchange("f", "fanout", { durable: false });
    });
    const direct = { url, queue: "made", exchange: "d", exchangeType: "direct" };
    const matching = { url, exchange: "h", exchangeType: "headers", headers: { site: "a", line: 1 } };
    using project = tempProject({
      ...stream("direct", { ...direct, routingKeys: ["a", "b"] }),
      ...stream("fanout", { url, queue: "quorum", exchange: "f", exchangeType: "fanout" }),
      ...stream("topic", { url, exchange: "t", exchangeType: "topic", routingKeys: ["a.*", "*.x"] }),
      ...stream("both_match", matching),
      ...stream("one_matches", { ...matching, match: "any" }),
    });
    await using server = await serve(project.directory);
    await broker.admin((channel) => channel.assertQueue("made", { durable: true }));
    for (const key of ["c", "a", "b"]) await publish("d", key, [key], { messageId: `id-${key}` });
    for (const key of ["b.y", "a.x", "b.x"]) await publish("t", key, [key]);
    await publish("f", "", ["all"]);
    await publish("h", "", ["one"], { headers: { site: "a", line: 2 } });
    await publish("h", "", ["two"], { headers: { site: "a", line: 1, raw: Buffer.of(255) } });
    await messagesAre(server, "direct", ["a", "b"]);
    await messagesAre(server, "topic", ["a.x", "b.x"]);
    await messagesAre(server, "fanout", ["all"]);
    await messagesAre(server, "one_matches", ["one", "two"]);
    await messagesAre(server, "both_match", ["two"]);
    assert.deepEqual(await server.rows("SELECT headers FROM both_match"), [['{"site":"a","line":1,"raw":"/w=="}']]);
    assert.deepEqual(
      await server.rows("SELECT queue_name, routing_key, exchange_name, message_id, headers FROM direct LIMIT 1"),
      [["made", "a", "d", "id-a", null]],
    );

    const consumed = () => broker.admin(async (channel) => (await channel.checkQueue("made")).consumerCount);
    await broker.admin((channel) => channel.deleteQueue("made"));
    await until("the queue to be made again", consumed);
    await publish("d", "a", ["again"]);
    await messagesAre(server, "direct", ["a", "b", "again"]);

    assert.equal(await server.kill("SIGTERM"), 0);
    project.write("direct.yaml", stream("direct", { ...direct, routingKeys: ["b"] })["direct.yaml"]);
    await using edited = await serve(project.directory);
    for (const key of ["a", "b"]) await publish("d", key, [`new ${key}`]);
    await messagesAre(edited, "direct", ["a", "b", "again", "new b"]);
  },

  async "a cut with unacknowledged messages, and a silent broker"(broker) {
    const channel = await broker.channel(), other = await broker.channel();
    await using path = await relay(broker);
    using project = tempProject({
      ...stream("relayed", { url: path.url, queue: channel.queue, heartbeat: "2s" }),
      ...stream("other", { url: broker.url, queue: other.queue }),
    });
    await using server = await serve(project.directory);
    const first = numbered(0, 50);
    path.links.at(-1)!.loses = "acknowledgements";
    await channel.publish(first);
    await messagesAre(server, "relayed", first);
    path.cut();
    await messagesAre(server, "relayed", [...first, ...first]);
    // An unknown delivery tag would have closed the second connection, and brought the messages a third time.
    await channel.publish(["next"]);
    await messagesAre(server, "relayed", [...first, ...first, "next"]);

    const silent = path.links.at(-1)!;
    silent.loses = "everything";
    await other.publish(["meanwhile"]);
    await messagesAre(server, "other", ["meanwhile"]);
    await until("the silent socket to be closed", () => silent.sockets[0].destroyed);
    await channel.publish(["last"]);
    await until("the last", async () => (await server.rows("SELECT 1 FROM relayed WHERE message = 'last'")).length);
    assert.equal(await server.kill("SIGTERM"), 0);
    assert.equal(await depthOf(broker, channel.queue), 0);
  },

  async "TLS and credentials"(broker) {
    const { ca, stranger, client } = broker.pem, { queue, publish } = await broker.channel();
    const url = `amqps://localhost:${broker.tlsPort}`, plain = `amqp://127.0.0.1:${broker.port}`;
    using project = tempProject({
      ...stream("certified", { url, queue, tls: { ca, ...client } }),
      ...stream("password", { url, queue: "tls", username: USER, password: SECRET, tls: { ca, ...client } }),
      ...stream("stranger", { url, queue, tls: { ca: stranger, ...client } }),
      ...stream("refused", { url: plain, queue, username: USER, password: "wrong-secret" }),
      ...stream("vhost", { url: `${broker.url}/nowhere`, queue }),
    });
    await using server = await serve(project.directory, { settle: false });
    await publish(["hello"]);
    await messagesAre(server, "certified", ["hello"]);
    await until("the second", async () => await depthOf(broker, "tls") === 0);
    await reasonIs(server, "stranger", /certificate|issuer/i);
    await reasonIs(server, "refused", /ACCESS.REFUSED/);
    await reasonIs(server, "vhost", /nowhere: the virtual host is missing/);
    assert.doesNotMatch(JSON.stringify([await server.services(), server.output]), /wrong-secret|word-9/);
  },

  async "two servers divide a queue and take over"(broker) {
    const channel = await broker.channel();
    using one = projectFor(channel), two = projectFor(channel);
    await using first = await one.serve(), second = await two.serve();
    const numbers = async (server: Server): Promise<number[]> => (await server.rows("SELECT n FROM readings")).flat();
    await channel.publish(numbered(0, 200));
    await until("all", async () => (await numbers(first)).length + (await numbers(second)).length === 200);
    const shares = [await numbers(first), await numbers(second)];
    assert(shares.every((share) => share.length > 0));
    assert.deepEqual(shares.flat().sort((a, b) => a - b), range(0, 200));
    await first.kill();
    await channel.publish(numbered(200, 400));
    await until("the rest", async () => new Set((await numbersOf(second, 200)).filter((n) => n >= 200)).size === 200);
  },

  async "outside serve, a queue is left alone"(broker) {
    const { url } = broker, { queue, publish } = await broker.channel();
    await publish(["kept"]);
    using project = tempProject({
      ...stream("taking", { url, queue }),
      ...stream("looking", { url, queue, exchange: "amq.topic", exchangeType: "topic" }),
    });
    const refused = await samovar(["run", project.path("taking.yaml")]);
    assert.notEqual(refused.code, 0);
    assert.match(refused.stderr, /would take its messages away/);
    await using looking = startSamovar([
      "sql",
      "--dir",
      project.directory,
      "--size",
      "1",
      "--follow",
      "SELECT message FROM looking",
    ]);
    await until(
      "a copy",
      async () => (await broker.publish("amq.topic", "a", ["seen"]), /seen/.test(looking.output.stdout)),
    );
    assert.doesNotMatch(looking.output.stdout, /kept/);
    assert.equal(await depthOf(broker, queue), 1);
  },

  async "the producer rejects alone what cannot be delivered, and waits out a block"(broker) {
    const { url } = broker, input = await broker.channel(), output = await broker.channel();
    await broker.admin((channel) => channel.bindQueue(output.queue, "amq.direct", "ok"));
    using project = tempProject(stream("sent", { url, queue: input.queue }, {
      name: "out",
      type: "amqp-producer",
      url,
      exchange: { expression: "CASE message WHEN 'lost' THEN 'nowhere' ELSE 'amq.direct' END" },
      routingKey: { expression: "CASE message WHEN 'stray' THEN 'no' WHEN 'long' THEN repeat('k', 256) ELSE 'ok' END" },
      message: { expression: `CASE message WHEN 'huge' THEN repeat('x', ${MAX_MESSAGE_BYTES + 1}) ELSE message END` },
      headers: { field: "headers" },
    }));
    const sent = { text: "é", count: 3, list: [1.5, true, null], nested: { "!": "table", value: { "!": "int8" } } };
    await broker.publish("", input.queue, ["huge", "a", "stray", "lost", "long", "b"], { headers: sent });
    await using server = await serve(project.directory);
    await messagesAre(server, "sent", ["a", "b"]);
    const reasons = (await server.rows("SELECT reason FROM system.rejected")).flat().sort().join("\n");
    assert.match(reasons, /^No queue takes.*"no"\n.*limit of 100000 bytes\n.*over 255 bytes\n.*exchange "nowhere"$/);
    const got = await broker.admin((channel) => channel.get(output.queue, { noAck: true }));
    assert(got);
    const { headers, deliveryMode } = got.properties;
    assert.deepEqual([`${got.content}`, headers, deliveryMode], ["a", sent, 2]);
    assert.equal(await depthOf(broker, output.queue), 1);

    // The alarm would block this test's publishing too, so the message is queued first.
    assert.equal(await server.kill("SIGTERM"), 0);
    await input.publish(["c"]);
    await broker.control("set_vm_memory_high_watermark", "0");
    await using blocked = await serve(project.directory, { settle: false });
    await reasonIs(blocked, "sent", /blocked publishing: low on memory/)
      .finally(() => broker.control("set_vm_memory_high_watermark", "0.4"));
    await messagesAre(blocked, "sent", ["a", "b", "c"]);
    await statusIs(blocked, "running");
  },
});
