import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { findProgram } from "../../tests/support/programs.ts";
import { freePort, startProcess } from "../../tests/support/project.ts";
import { type Contender, type Job, TOPIC, withoutViewer, withViewer } from "../mqtt/contender.ts";

const HOME = join(Deno.env.get("XDG_CACHE_HOME") ?? join(homedir(), ".cache"), "samovar-bench", "node-red");
const PACKAGE = join(HOME, "node_modules", "node-red");

/** One function node, which costs less than a chain of switch, batch and join nodes. */
const grouping = (window: number): string => `
  const state = context.get("state"), { machine, temp } = msg.payload;
  if (temp > 20) {
    const totals = state.machines.get(machine);
    if (totals) totals.count++, totals.sum += temp, totals.max = Math.max(totals.max, temp);
    else state.machines.set(machine, { count: 1, sum: temp, max: temp });
  }
  if (++state.received % ${window} > 0) return null;
  const payload = Array.from(state.machines, ([machine, { count, sum, max }]) => [machine, count, sum / count, max]);
  state.machines.clear();
  return { payload };`;

function nodesFor(job: Job): object[] {
  if (job.kind === "file") {
    const rules = [{ t: "gt", v: "50", vt: "num" }];
    return [
      { id: "work", z: "flow", type: "switch", property: "payload.temperature", rules, wires: [["out"]] },
      {
        id: "out",
        z: "flow",
        type: "file",
        filename: job.file,
        appendNewline: true,
        overwriteFile: "false",
        wires: [],
      },
    ];
  }
  const initialize = 'context.set("state", { machines: new Map(), received: 0 });';
  return [
    { id: "work", z: "flow", type: "function", initialize, func: grouping(job.window), outputs: 1, wires: [["out"]] },
    { id: "out", z: "flow", type: "websocket out", server: "listener", wires: [] },
    { id: "listener", type: "websocket-listener", path: "/live", wholemsg: "false" },
  ];
}

/** The newest Node-RED that this Node.js can run, installed into the user's cache folder on first use. */
export function nodeRed(): Contender | undefined {
  const node = findProgram("node"), npm = findProgram("npm");
  if (!node || !npm) return void console.error("Node-RED is left out: it needs node and npm on the PATH.");
  if (!existsSync(PACKAGE)) {
    console.error(`Installing Node-RED into ${HOME}`);
    execFileSync(npm, ["install", "--prefix", HOME, "--no-audit", "--no-fund", "--ignore-scripts", "node-red"]);
  }
  const { version } = JSON.parse(Deno.readTextFileSync(join(PACKAGE, "package.json")));
  return {
    name: `Node-RED ${version} on Node.js ${execFileSync(node, ["--version"], { encoding: "utf8" }).trim()}`,
    start(job, brokerPort, folder) {
      const port = freePort(), settings = join(folder, "settings.json");
      Deno.writeTextFileSync(
        settings,
        JSON.stringify({
          uiHost: "127.0.0.1",
          uiPort: port,
          flowFile: "flows.json",
          credentialSecret: false,
          telemetry: { enabled: false },
          externalModules: { palette: { allowInstall: false } },
          runtimeSyncDelivery: true,
        }),
      );
      const broker = { broker: "127.0.0.1", port: brokerPort, protocolVersion: 5, receiveMaximum: 65_535 };
      const input = { broker: "broker", topic: TOPIC, qos: "1", datatype: "json", wires: [["work"]] };
      Deno.writeTextFileSync(
        join(folder, "flows.json"),
        JSON.stringify([
          { id: "flow", type: "tab" },
          { id: "broker", type: "mqtt-broker", ...broker },
          { id: "in", z: "flow", type: "mqtt in", ...input },
          ...nodesFor(job),
        ]),
      );
      const process = startProcess(node, [join(PACKAGE, "red.js"), "--no-telemetry", "-u", folder, "-s", settings]);
      if (job.kind === "file") return withoutViewer(process);
      return withViewer(process, { url: `ws://127.0.0.1:${port}/live`, groupsOf: JSON.parse });
    },
  };
}
