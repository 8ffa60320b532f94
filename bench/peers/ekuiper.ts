import { join } from "node:path";
import { stringify } from "yaml";
import { freePort, startProcess } from "../../tests/support/project.ts";
import { type Contender, type Group, type Job, TOPIC, withoutViewer, withViewer } from "../mqtt/contender.ts";

const LOOPBACK = "127.0.0.1";
const FOLDERS = [
  "etc",
  "data",
  "log",
  ...["sources", "sinks", "functions", "portable"].map((kind) => `plugins/${kind}`),
];

function ruleFor(job: Job): { fields: string; sql: string; actions: object[] } {
  if (job.kind === "file") {
    return {
      fields: "temperature BIGINT, humidity BIGINT",
      sql: "SELECT * FROM demo WHERE temperature > 50",
      actions: [{ file: { path: job.file, fileType: "lines", sendSingle: true, rollingNamePattern: "none" } }],
    };
  }
  return {
    fields: "machine STRING, line STRING, temp FLOAT, load BIGINT, at BIGINT",
    sql: "SELECT machine, count(*) AS n, avg(temp) AS mean, max(temp) AS most FROM demo WHERE temp > 20 " +
      `GROUP BY machine, CountWindow(${job.window})`,
    actions: [{ websocket: { path: "/live" } }],
  };
}

/** The `kuiperd` that the variable EKUIPER names. Every port that it opens is on loopback. */
export function ekuiper(): Contender | undefined {
  const binary = Deno.env.get("EKUIPER");
  if (!binary) return void console.error("eKuiper is left out: set EKUIPER to the path of its kuiperd.");
  let version = "";
  return {
    get name() {
      return `eKuiper ${version}`.trim();
    },
    start(job, brokerPort, folder) {
      const port = freePort(), { fields, ...rule } = ruleFor(job);
      const write = (name: string, text: string): void => Deno.writeTextFileSync(join(folder, name), text);
      for (const name of FOLDERS) Deno.mkdirSync(join(folder, name), { recursive: true });
      const addresses = { ip: LOOPBACK, port: freePort(), restIp: LOOPBACK, restPort: freePort() };
      write(
        "etc/kuiper.yaml",
        stringify({
          basic: { ...addresses, logLevel: "warn", consoleLog: true, fileLog: false, pprof: false, prometheus: false },
          source: { httpServerIp: LOOPBACK, httpServerPort: port },
          store: { type: "sqlite", extStateType: "sqlite" },
        }),
      );
      const server = `tcp://${LOOPBACK}:${brokerPort}`;
      write("etc/mqtt_source.yaml", stringify({ default: { server, qos: 1, protocolVersion: "3.1.1" } }));
      // By default it drops messages when it falls behind. Long buffers save it a tenth; MQTT 5 and a batching sink
      // save nothing, and incremental windows cost it far more.
      const options = { disableBufferFullDiscard: true, bufferLength: 32_000 };
      write(
        "data/init.json",
        JSON.stringify({
          streams: { demo: `CREATE STREAM demo (${fields}) WITH (DATASOURCE = "${TOPIC}", FORMAT = "json")` },
          rules: { rule: JSON.stringify({ id: "rule", ...rule, options }) },
        }),
      );
      const process = startProcess(binary, [], { KuiperBaseKey: folder });
      process.exited.then(() => version = /version - (\S*)\)/.exec(process.output.stdout)?.[1] ?? version);
      if (job.kind === "file") return withoutViewer(process);
      return withViewer(process, {
        url: `ws://${LOOPBACK}:${port}/live`,
        groupsOf: (frame): Group[] =>
          JSON.parse(frame).map(({ machine, n, mean, most }: Record<string, unknown>) => [machine, n, mean, most]),
      });
    },
  };
}
