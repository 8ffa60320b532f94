import assert from "node:assert/strict";
import { numbered, numbersOf, projectFor, statusIs } from "./brokers/broker.ts";
import { brokerContract } from "./brokers/contract.ts";
import { embeddedChannel, kind } from "./brokers/embedded_kind.ts";
import { mqttPublisher } from "./support/mosquitto.ts";
import { range, until } from "./support/project.ts";

brokerContract("the embedded broker", kind, {
  async "a device waits for a consumer that cannot start yet, and other devices do not"() {
    const channel = embeddedChannel();
    using project = projectFor(channel);
    const parent = project.files["readings.yaml"], table = { name: "table", type: "csv-input", file: "later.csv" };
    project.write("readings.yaml", { ...parent, steps: [table, ...parent.steps] });
    await using server = await project.serve({ settle: false });
    await statusIs(server, "degraded");
    await using device = await mqttPublisher(channel.url);
    let acknowledged = 0;
    device.client.on("packetreceive", ({ cmd }) => acknowledged += Number(cmd === "puback"));
    const publishing = device.publish(numbered(0, 2000));
    await channel.publish(numbered(0, 1000), { topic: "unwanted" });
    assert.equal(acknowledged, 0);
    project.write("later.csv", "a\n1\n");
    await publishing;
    await server.kill();
    await using restarted = await project.serve();
    assert.deepEqual(await numbersOf(restarted, 2000), range(0, 2000));
  },

  async "an edit brings only a new filter's retained messages, and other subscribers are served"() {
    const channel = embeddedChannel();
    using project = projectFor(channel);
    await using server = await project.serve();
    await using other = await mqttPublisher(channel.url);
    const seen: string[] = [], parent = project.files["readings.yaml"];
    await other.client.on("message", (topic) => seen.push(topic)).subscribeAsync("#");
    await channel.publish(numbered(0, 1), { retain: true });
    await channel.publish(numbered(1, 2), { topic: "more", retain: true });
    project.write("readings.yaml", { ...parent, steps: [{ ...parent.steps[0], topics: ["plant/#", "more"] }] });
    assert.deepEqual(await numbersOf(server, 2), [0, 1]);
    await until("the other subscriber", () => seen.join() === "plant/a,more");
  },

  async "each QoS keeps its order, and a QoS 2 message that is sent again is taken once"() {
    const channel = embeddedChannel();
    using project = projectFor(channel);
    await using server = await project.serve();
    await channel.publish(numbered(0, 5000), { qos: 0 });
    await numbersOf(server, 5000);
    await channel.publish(numbered(5000, 5100), { qos: 2 });
    await using device = await mqttPublisher(channel.url);
    const { generate } = await import("mqtt-packet");
    const packet = {
      cmd: "publish",
      topic: "plant/a",
      payload: '{"n":5100}',
      qos: 2,
      messageId: 9,
      retain: false,
    } as const;
    for (const dup of [false, true]) {
      device.client.stream.write(generate({ ...packet, dup }));
      await numbersOf(server, 5101);
    }
    await device.publish(numbered(5101, 5102));
    assert.deepEqual(await numbersOf(server, 5102), range(0, 5102));
  },

  async "a packet over the limit ends its connection alone"() {
    const channel = embeddedChannel();
    using project = projectFor(channel);
    await using server = await project.serve();
    await assert.rejects(channel.publish(["x".repeat(17 * 2 ** 20)]));
    await channel.publish([{ n: 0, padding: "x".repeat(15 * 2 ** 20) }, { n: 1 }]);
    assert.deepEqual(await numbersOf(server, 2), [0, 1]);
    assert.match(server.output.stderr, /a packet is too large/);
  },
});
