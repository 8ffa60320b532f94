import { connect, createServer } from "node:net";
import { join } from "node:path";
import { pipeline } from "node:stream";
import { stringify } from "yaml";
import { basic, freePort, startSamovar } from "../../tests/support/project.ts";
import { readings } from "../../tests/support/readings.ts";
import { withViewer } from "../mqtt/contender.ts";
import { QUERY } from "../mqtt/samovar.ts";
import { EVERY, type KafkaContender, LATENESS, SIZE } from "./workload.ts";

const FIELDS = { machine: "string", temp: "number", at: "timestamp" };

/** A real server with its default settings: it stores each record with its position, and keeps a mart. */
export const samovar: KafkaContender = {
  name: "Samovar",
  start(brokerPort, topic, folder) {
    const port = freePort(), gatePort = freePort(), ends: string[] = [];
    const consumer = { type: "kafka-consumer", brokers: `127.0.0.1:${gatePort}`, topics: [topic], batch: undefined };
    const files = readings(consumer, FIELDS, { eventTime: { field: "at", lateness: `${LATENESS}ms` } });
    for (const [name, content] of Object.entries(files)) Deno.writeTextFileSync(join(folder, name), stringify(content));
    const process = startSamovar(["serve", folder, "--port", `${port}`, "--pg-port", `${freePort()}`]);
    const { results, watching } = withViewer(process, {
      url: `ws://127.0.0.1:${port}/api/live`,
      headers: { authorization: basic() },
      greeting: { type: "subscribe", id: "a", sql: QUERY, window: { mode: "event", size: SIZE, every: EVERY } },
      isResult: (frame) => frame.startsWith('{"type":"window"') && ends.push(/"end":"(.*?)"/.exec(frame)![1]) > 0,
      groupsOf: (frame) => JSON.parse(frame).rows,
    });
    // The topic is full already, so the broker's address is withheld until the viewer is there to see the first window.
    const gate = createServer((client) => {
      client.on("error", () => {});
      watching.then(() => pipeline(client, connect(brokerPort, "127.0.0.1"), client, () => {}));
    }).listen(gatePort, "127.0.0.1");
    process.exited.then(() => gate.close());
    return {
      process,
      count: () => results.length,
      windows: () => results.map((groups, index) => ({ end: Date.parse(ends[index]), groups: groups() })),
    };
  },
};
