// The ingest benchmark's job as one would write it without an engine. It keeps no rows and serves nobody.
import mqtt from "mqtt";

const WINDOW = 10_000;
const machines = new Map<string, { count: number; sum: number; max: number }>();
let received = 0, passed = 0;

const client = await mqtt.connectAsync(Deno.args[0], { protocolVersion: 5, properties: { receiveMaximum: 65_535 } });
client.on("message", (_topic, payload) => {
  const { machine, temp } = JSON.parse(payload.toString());
  if (temp > 20) {
    const totals = machines.get(machine);
    if (totals) {
      totals.count++;
      totals.sum += temp;
      totals.max = Math.max(totals.max, temp);
    } else machines.set(machine, { count: 1, sum: temp, max: temp });
    passed++;
  }
  if (++received % WINDOW > 0) return;
  JSON.stringify(Array.from(machines, ([machine, { count, sum, max }]) => [machine, count, sum / count, max]));
  console.log(String(passed));
  machines.clear();
  passed = 0;
});
await client.subscribeAsync("plant/#", { qos: 1 });
console.log("subscribed");
