// The group job on mqtt.js.
import mqtt from "mqtt";
import { grouping } from "./grouping.ts";

const [port, topic, window] = Deno.args, take = grouping(Number(window));
const client = await mqtt.connectAsync(`mqtt://127.0.0.1:${port}`, {
  protocolVersion: 5,
  properties: { receiveMaximum: 65_535 },
});
client.on("message", (_topic, payload) => take(payload.toString()));
await client.subscribeAsync(topic, { qos: 1 });
