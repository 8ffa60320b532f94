// The group job with no client library: it reads in bulk, acknowledges in bulk, and copes with nothing else.
import { Buffer } from "node:buffer";
import { setTimeout as sleep } from "node:timers/promises";
import { generate } from "mqtt-packet";
import { grouping } from "./grouping.ts";

const PUBLISH = 3, PUBACK = 0x4002_0000;
/** A wait after a small read lets the next one carry more. It is as long as Samovar's under its default batch. */
const SMALL_READ_BYTES = 32 * 1024, PAUSE_MS = 25;

const [port, topic, window] = Deno.args, take = grouping(Number(window));
const socket = await Deno.connect({ hostname: "127.0.0.1", port: Number(port) });
const send = async (bytes: Uint8Array): Promise<void> => {
  for (let sent = 0; sent < bytes.length;) sent += await socket.write(bytes.subarray(sent));
};
socket.setNoDelay(true);
await send(generate({ cmd: "connect", protocolVersion: 5, clientId: "raw", properties: { receiveMaximum: 65_535 } }));
await send(generate({ cmd: "subscribe", messageId: 1, subscriptions: [{ topic, qos: 1 }] }, { protocolVersion: 5 }));

const buffer = Buffer.alloc(2 ** 20), acks = Buffer.alloc(buffer.length);
for (let filled = 0, count; (count = await socket.read(buffer.subarray(filled))) !== null;) {
  let at = 0, ackBytes = 0;
  // Every packet here is shorter than 128 bytes, so its length takes one.
  for (filled += count; at + 2 <= filled && at + 2 + buffer[at + 1] <= filled; at += 2 + buffer[at + 1]) {
    if (buffer[at] >> 4 !== PUBLISH) continue;
    const id = at + 4 + buffer.readUInt16BE(at + 2);
    take(buffer.toString("utf8", id + 3, at + 2 + buffer[at + 1]));
    ackBytes = acks.writeUInt32BE(PUBACK + buffer.readUInt16BE(id), ackBytes);
  }
  filled = buffer.copy(buffer, 0, at, filled);
  await send(acks.subarray(0, ackBytes));
  if (count < SMALL_READ_BYTES) await sleep(PAUSE_MS);
}
