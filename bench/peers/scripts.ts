import assert from "node:assert/strict";
import { startProcess } from "../../tests/support/project.ts";
import { type Contender, type Group, TOPIC } from "../mqtt/contender.ts";

function script(name: string, file: string): Contender {
  return {
    name: `${name} on Deno ${Deno.version.deno}`,
    start(job, brokerPort) {
      assert.equal(job.kind, "group");
      const args = ["run", "-A", `bench/peers/${file}`, `${brokerPort}`, TOPIC, `${job.window}`];
      const process = startProcess(Deno.execPath(), args), { output } = process, results: (() => Group[])[] = [];
      return {
        process,
        watching: Promise.resolve(),
        get results() {
          const lines = output.stdout.split("\n");
          output.stdout = lines.pop()!;
          results.push(...lines.map((line) => () => JSON.parse(line)));
          return results;
        },
      };
    },
  };
}

export const mqttScript: Contender = script("a hand-written mqtt.js script", "mqtt_script.ts");
export const rawSocket: Contender = script("a raw-socket reader", "raw_socket.ts");
