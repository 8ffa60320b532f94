// What the JMS connector must do over both of its protocols.
import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { connect, createServer, type Socket } from "node:net";
import { setTimeout as delay } from "node:timers/promises";
import { freePort, range, samovar, serve, startSamovar, tempProject, until } from "../../support/project.ts";
import { numbered, numbersOf, projectFor, statusIs } from "../broker.ts";
import { type JmsBroker, LOGIN } from "./broker.ts";

type Server = Awaited<ReturnType<typeof serve>>;

/** A project with a service for each of these consumers, which has its messages as they come. */
function rawProject(consumers: Record<string, object>, settings = {}) {
  const files = Object.entries(consumers).map(([name, consumer]) => [`${name}.yaml`, {
    transformation: name,
    steps: [{ name: "in", batch: { duration: "20ms" }, ...consumer }],
    services: [{ name, step: "in", streaming: {} }],
  }]);
  return tempProject({ ...Object.fromEntries(files), "samovar.yaml": settings });
}

async function rowsOnce(server: Server, count: number, sql: string) {
  await until(`${count} rows of ${sql}`, async () => (await server.rows(sql)).length >= count);
  return await server.rows(sql);
}

function stateMatches(server: Server, name: string, pattern: RegExp) {
  return until(`${name} to match ${pattern}`, async () => {
    const { status, reason } = (await server.services()).find((each: { name: string }) => each.name === name);
    assert.match(`${status}: ${reason}`, pattern);
    return true;
  });
}

/** Stands before the broker. Once silenced, the connections that it has stay open and carry nothing, until the client hangs up. */
function relay(target: number) {
  const port = freePort(), sockets: Socket[] = [];
  const server = createServer((near) => {
    const far = connect(target, "127.0.0.1");
    for (const socket of [near, far]) sockets.push(socket.on("error", () => {}));
    near.on("close", () => far.destroy()).pipe(far).pipe(near);
  }).listen(port, "127.0.0.1");
  return {
    port,
    connections: () => sockets.length / 2,
    silence: () => sockets.forEach((socket) => socket.unpipe().resume()),
    [Symbol.dispose]() {
      for (const socket of sockets) socket.destroy();
      server.close();
    },
  };
}

export const JMS_SCENARIOS: Record<string, (broker: JmsBroker) => Promise<void>> = {
  async "each kind of Java message, its properties, and a selector"(broker) {
    const [texts, bytes, others, selected] = await Promise.all(range(0, 4).map(() => broker.channel()));
    using project = rawProject({
      texts: texts.consumer,
      bytes: { ...bytes.consumer, payload: "binary" },
      others: others.consumer,
      selected: { ...selected.consumer, selector: "line = 'a:b' AND size > 2" },
    });
    await using server = await serve(project.directory);

    const sentTexts = ["héllo 😀\n\n", "a\0b", "é".repeat(700_000)], path = " C:\\new\\cat ", before = Date.now();
    await texts.publish(sentTexts.slice(0, 1), [`path=${path}`, "constructor=x", "JMSCorrelationID=c1"]);
    await texts.publish(sentTexts.slice(1));
    const rows = await rowsOnce(server, 3, "SELECT * FROM texts");
    assert.ok(rows.every(([message]: string[], i: number) => message === sentTexts[i]));
    const [, destination, id, time, redelivered, headers] = rows[0];
    assert.deepEqual([destination, redelivered, rows[1][5]], [texts.name, false, null]);
    assert.deepEqual(JSON.parse(headers), { path, constructor: "x", JMSCorrelationID: "c1" });
    assert.match(id, /^ID:/);
    assert.ok(Date.parse(time) >= before && Date.parse(time) <= Date.now(), time);

    const sentBytes = [Buffer.from(range(0, 300_000)), Buffer.of(0, 10, 0), Buffer.of()];
    await bytes.publish(sentBytes, ["big#9007199254740993"]);
    const got = await rowsOnce(server, 3, "SELECT message, headers ->> 'big' FROM bytes");
    assert.deepEqual(got, sentBytes.map((each) => [each.toString("base64"), "9007199254740993"]));

    await others.publish([{ map: "m" }, { object: "o" }, "last"]);
    const overStomp = broker.scheme === "stomp";
    const messages = (await rowsOnce(server, overStomp ? 1 : 2, "SELECT message FROM others")).flat();
    const reasons = (await rowsOnce(server, overStomp ? 2 : 1, "SELECT reason FROM system.rejected")).flat();
    assert.equal(messages.pop(), "last");
    for (const reason of reasons) assert.match(reason, overStomp ? /without a body.*MapMessage/ : /not UTF-8/);
    if (overStomp) {
      assert.deepEqual(messages, []);
      assert.deepEqual((await broker.receive("ActiveMQ.DLQ", 2)).map(({ type }) => type), ["other", "other"]);
    } else {
      assert.match(messages[0], /"long":9007199254740993\b/);
      const { long: _, ...map } = JSON.parse(messages[0]);
      assert.deepEqual(map, { text: "m", double: 1.5, boolean: true, bytes: "AQI=" });
    }

    await selected.publish(["no"], ["line=a:b", "size#2"]);
    await selected.publish(["yes"], ["line=a:b", "size#3"]);
    assert.deepEqual(await rowsOnce(server, 1, "SELECT message FROM selected"), [["yes"]]);
  },

  async "a Java consumer reads the producer's messages, and a bad row is rejected alone"(broker) {
    const { name, producer } = await broker.channel();
    const fields = {
      n: "row_number",
      text: "'é😀 ' || row_number",
      queue: `CASE row_number WHEN 2 THEN 'a,b' ELSE '${name}' END`,
    };
    const headers = { expression: "json_build_object('n', n, 'path', 'a\\nb', 'JMSCorrelationID', 'c' || n)" };
    const steps = [
      { name: "rows", type: "generate-rows", count: 3, fields },
      { name: "text", ...producer, queue: { field: "queue" }, message: { field: "text" }, headers },
      { name: "bytes", ...producer, queue: `${name}.bytes`, message: { expression: "'\\x00ff'::bytea" } },
    ];
    const bad = { name: "bad", type: "filter", from: { step: "text", port: "rejected" }, where: "true" };
    using project = tempProject({ "send.yaml": { transformation: "send", steps: [...steps, bad] } });
    const run = await samovar(["run", project.path("send.yaml")]);
    assert.equal(run.code, 0, run.stderr);
    assert.deepEqual(
      await broker.receive(name, 2, ["n", "path"]),
      [1, 3].map((n) => ({
        type: "text",
        persistent: true,
        body: Buffer.from(`é😀 ${n}`),
        values: [`c${n}`, `${n}`, "a\\nb"],
      })),
    );
    const bytes = { type: "bytes", persistent: true, body: Buffer.of(0, 255), values: ["null"] };
    assert.deepEqual(await broker.receive(`${name}.bytes`, 2), [bytes, bytes]);
  },

  async "a durable topic keeps messages across a stop and a kill"(broker) {
    const channel = await broker.channel("topic");
    using project = projectFor(channel);
    const rows = { name: "rows", type: "generate-rows", count: 300, fields: { n: "row_number - 1" } };
    using sender = tempProject({
      "send.yaml": { transformation: "send", steps: [rows, { name: "to", ...channel.producer }] },
    });
    await using first = await project.serve();
    assert.equal(await first.kill("SIGTERM"), 0);
    assert.equal((await samovar(["run", sender.path("send.yaml")])).code, 0);
    await using second = await project.serve();
    assert.deepEqual(await numbersOf(second, 300), range(0, 300));
    await second.kill();
    await channel.publish(numbered(300, 600));
    await using third = await project.serve();
    assert.deepEqual([...new Set(await numbersOf(third, 600))], range(0, 600));
  },

  async "a passing reader refuses a queue, and leaves a topic's subscription alone"(broker) {
    const queue = await broker.channel(), topic = await broker.channel("topic");
    using queued = projectFor(queue);
    const refused = await samovar(["run", queued.path("readings.yaml")]);
    assert.notEqual(refused.code, 0);
    assert.match(refused.stderr, /would take its messages away/);

    using project = projectFor(topic, { clientId: "edge", subscription: "all" });
    await using server = await project.serve();
    await using passing = startSamovar(["run", project.path("readings.yaml"), "--print", "in"]);
    let sent = 0;
    await until("a message", () => topic.publish(numbered(sent, ++sent)).then(() => /\d/.test(passing.output.stdout)));
    assert.deepEqual(await numbersOf(server, sent), range(0, sent));
  },

  async "TLS, a named connection, and reasons that hold no password"(broker) {
    const channel = await broker.channel(), { pem, tlsUrl: url } = broker;
    const elsewhere = { ...channel.consumer, queue: "missing.queue" };
    using project = rawProject({
      secure: { type: "jms-consumer", connection: "plant", queue: channel.name },
      stranger: { ...elsewhere, url, tls: { ca: pem.stranger, ...pem.client } },
      nameless: { ...elsewhere, url, tls: { ca: pem.ca } },
      login: { ...elsewhere, password: "wrong-s3cret" },
      selector: { ...channel.consumer, selector: "a = = 1" },
      missing: elsewhere,
    }, { connections: { plant: { type: "jms", url, ...LOGIN, tls: { ca: pem.ca, ...pem.client } } } });
    await using server = await serve(project.directory, { settle: false });
    await stateMatches(server, "secure", /^running/);
    await channel.publish(["secret"]);
    assert.deepEqual(await rowsOnce(server, 1, "SELECT message FROM secure"), [["secret"]]);
    await stateMatches(server, "stranger", /^degraded.*(certificate|issuer)/i);
    await stateMatches(server, "nameless", /^degraded.*Cannot connect/);
    await stateMatches(server, "login", /^degraded.*(password is invalid|authenticate)/);
    await stateMatches(server, "selector", /^degraded.*(a = = 1|filter)/i);
    // ActiveMQ Classic makes any queue that is asked for.
    if (broker.scheme === "amqp") await stateMatches(server, "missing", /^degraded.*missing\.queue/);
    assert.doesNotMatch(JSON.stringify([await server.services(), server.output]), /s3cret/);
  },

  async "heartbeats keep an idle connection, and a silent broker is given up"(broker) {
    const channel = await broker.channel();
    using between = relay(broker.port);
    using project = projectFor(channel, { url: `${broker.scheme}://127.0.0.1:${between.port}`, keepAlive: "1s" });
    await using server = await project.serve();
    await delay(3500);
    assert.equal(between.connections(), 1);
    between.silence();
    await until("a second connection", () => between.connections() > 1);
    await statusIs(server, "running");
    await channel.publish(numbered(0, 10));
    assert.deepEqual((await numbersOf(server, 10)).sort(), range(0, 10));
  },

  async "kills during a pause send nothing to the dead-letter queue"(broker) {
    const channel = await broker.channel();
    using project = projectFor({ ...channel, settings: { limits: { spoolSize: "20KB" } } }, { prefetch: 100 });
    const parent = project.files["readings.yaml"];
    const down = { name: "call", type: "rest-client", url: `http://127.0.0.1:${freePort()}/`, retries: 0 };
    project.write("readings.yaml", { ...parent, steps: [...parent.steps, down] });
    await channel.publish(numbered(0, 2000));
    // Artemis gives a message 10 attempts, and ActiveMQ's own client 7.
    for (let kills = 0; kills < 12; kills++) {
      await using server = await project.serve({ settle: false });
      await stateMatches(server, "readings", /spool is full/);
      await delay(300);
    }
    project.write("readings.yaml", parent);
    await using server = await project.serve();
    assert.equal(new Set(await numbersOf(server, 2000)).size, 2000);
  },

  async "two hosts divide a queue, and one takes over"(broker) {
    const channel = await broker.channel();
    using one = projectFor(channel, { prefetch: 10 });
    using two = projectFor(channel, { prefetch: 10 });
    await using first = await one.serve();
    await using second = await two.serve();
    await channel.publish(numbered(0, 200));
    const shares = () => Promise.all([first, second].map((server) => numbersOf(server, 1)));
    await until("both shares", async () => (await shares()).flat().length === 200);
    assert.deepEqual((await shares()).flat().sort((a, b) => a - b), range(0, 200));
    await first.kill();
    await channel.publish(numbered(200, 400));
    await until("the rest", async () => (await numbersOf(second, 1)).filter((n) => n >= 200).length === 200);
  },
};
