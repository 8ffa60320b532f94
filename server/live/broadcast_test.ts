import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { Writable } from "node:stream";
// @ts-types="@types/ws"
import * as ws from "ws";
import { settle } from "../../tests/support/manual_clock.ts";
import { range } from "../../tests/support/project.ts";
import { seeded } from "../../tests/support/seeded.ts";
import { Broadcast, BUNDLE_BYTES } from "./broadcast.ts";

/** The library's own framing, which its types leave out. */
const { Sender } = ws as unknown as { Sender: { frame(text: Uint8Array, options: object): Buffer[] } };
const framed = (text: Uint8Array) => Buffer.concat(Sender.frame(text, { fin: true, opcode: 1 }));

function viewerOf(broadcast: Broadcast) {
  const writes: Buffer[] = [];
  const socket = { OPEN: 1 as const, readyState: 1 as 1 | 2, send: (text: Buffer) => void writes.push(framed(text)) };
  const stream = new Writable({ write: (bytes, _, done) => (writes.push(bytes), done()) });
  return { writes, socket, outbox: broadcast.outbox(socket, stream), given: [] as Buffer[] };
}

Deno.test("each socket gets the bytes that the library would send, in order", async () => {
  for (let seed = 0; seed < 50; seed++) {
    const { int, pick } = seeded(seed), broadcast = new Broadcast();
    const viewers = range(0, 4).map(() => viewerOf(broadcast));
    const texts = range(0, 8).map((i) =>
      Buffer.alloc(pick([int(0, 3), int(124, 128), int(0, 40_000), BUNDLE_BYTES + int(-1, 1)]), 97 + i)
    );
    for (let step = 0; step < 30; step++) {
      const text = pick(texts);
      for (const { outbox, given } of viewers.filter(() => int(0, 3))) (outbox.add(text), given.push(text));
      if (!int(0, 5)) pick(viewers).outbox.flush();
      if (!int(0, 5)) await settle();
    }
    await settle();
    for (const { writes, given } of viewers) {
      assert.ok(Buffer.concat(writes).equals(Buffer.concat(given.map(framed))), `seed ${seed}`);
    }
  }
});

Deno.test("a turn's messages are one write of the very same bytes, and none follows a socket's close", async () => {
  const broadcast = new Broadcast(), viewers = range(0, 3).map(() => viewerOf(broadcast));
  for (const text of [Buffer.from("one"), Buffer.from("two")]) for (const { outbox } of viewers) outbox.add(text);
  viewers[2].socket.readyState = 2;
  await settle();
  assert.deepEqual(viewers.map(({ writes }) => writes.length), [1, 1, 0]);
  assert.equal(viewers[0].writes[0], viewers[1].writes[0]);
});
