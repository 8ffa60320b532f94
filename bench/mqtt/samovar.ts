import { join } from "node:path";
import { stringify } from "yaml";
import { basic, freePort, startSamovar } from "../../tests/support/project.ts";
import { readings } from "../../tests/support/readings.ts";
import { type Contender, type Job, TOPIC, withoutViewer, withViewer } from "./contender.ts";

export const FIELDS = { machine: "string", line: "string", temp: "number", load: "integer", at: "timestamp" };
export const QUERY = "SELECT machine, COUNT(*), AVG(temp), MAX(temp) FROM readings WHERE temp > 20 GROUP BY machine";

function filesFor(job: Job, url: string): Record<string, object> {
  if (job.kind === "group") {
    // The default batch, unless that would hold a smaller window back.
    return readings({ url, batch: job.window < 1000 ? { rows: job.window } : undefined }, FIELDS);
  }
  const steps = [
    { name: "in", type: "mqtt-consumer", url, topics: [TOPIC] },
    { name: "json", type: "parse-json", fields: { temperature: "integer", humidity: "integer" } },
    { name: "hot", type: "filter", where: "temperature > 50" },
    { name: "both", type: "select", fields: ["temperature", "humidity"] },
    { name: "out", type: "json-output", file: job.file },
  ];
  return { "hot.yaml": { transformation: "hot", steps } };
}

/** A real server with its default settings: it stores each message before acknowledging it, and keeps a mart. */
export const samovar: Contender = {
  name: "Samovar",
  start(job, brokerPort, folder) {
    for (const [name, content] of Object.entries(filesFor(job, `mqtt://127.0.0.1:${brokerPort}`))) {
      Deno.writeTextFileSync(join(folder, name), stringify(content));
    }
    const port = freePort(),
      process = startSamovar(["serve", folder, "--port", `${port}`, "--pg-port", `${freePort()}`]);
    if (job.kind === "file") return withoutViewer(process);
    return withViewer(process, {
      url: `ws://127.0.0.1:${port}/api/live`,
      headers: { authorization: basic() },
      greeting: { type: "subscribe", id: "a", sql: QUERY, window: { mode: "rows", size: job.window } },
      isResult: (frame) => frame.startsWith('{"type":"window"'),
      groupsOf: (frame) => JSON.parse(frame).rows,
    });
  },
};
