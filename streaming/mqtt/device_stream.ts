import { Buffer } from "node:buffer";
import { Duplex } from "node:stream";
import { MAX_MESSAGE_BYTES } from "../intake/payloads.ts";
import type { Device } from "./hand_over.ts";

/** The largest message, with room for the longest topic. */
const MAX_PACKET_BYTES = MAX_MESSAGE_BYTES + 2 ** 17;
/** The first packet is CONNECT, which comes before any password is checked. */
const MAX_FIRST_PACKET_BYTES = 2 ** 18;

/** A device's socket as aedes sees it. aedes alone would read on while messages wait, and take a packet of any size. */
export function deviceStream(socket: Duplex, device: Device, onTooLarge: () => void): Duplex {
  const fits = packetSizeCheck();
  let wanted = true;
  const flow = (): void => void (wanted && !device.full ? socket.resume() : socket.pause());
  const stream = new Duplex({
    // aedes reads one chunk for each `readable` event, so a second one in the buffer could stay there for ever.
    readableHighWaterMark: 1,
    read() {
      wanted = true;
      flow();
    },
    // A device that has left may still have messages to be read, so failing to answer it is no error.
    writev: (chunks, done) =>
      void socket.write(Buffer.concat(chunks.map(({ chunk }) => Buffer.from(chunk))), () => done()),
    destroy(error, done) {
      socket.destroy();
      done(error);
    },
  });
  device.onRoom = flow;
  socket.on("error", () => {}).on("close", () => stream.push(null)).on("data", (chunk: Buffer) => {
    if (!fits(chunk)) {
      onTooLarge();
      return void stream.destroy();
    }
    wanted = stream.push(chunk);
    flow();
  });
  return stream;
}

/** Follows the lengths of a connection's packets from chunk to chunk. */
function packetSizeCheck(): (chunk: Uint8Array) => boolean {
  // `skip` counts the bytes before the next length, the packet's first byte among them.
  let skip = 1, length = 0, shift = 0, limit = MAX_FIRST_PACKET_BYTES;
  return (chunk) => {
    let at = skip;
    while (at < chunk.length) {
      const byte = chunk[at++];
      length |= (byte & 0x7f) << shift;
      if (length > limit || shift > 21) return false;
      shift += 7;
      if (byte & 0x80) continue;
      at += length + 1;
      length = shift = 0;
      limit = MAX_PACKET_BYTES;
    }
    skip = at - chunk.length;
    return true;
  };
}
