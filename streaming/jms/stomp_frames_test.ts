import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { FrameImpl } from "@stomp/stompjs";
import * as fc from "fast-check";
import { FrameReader } from "./stomp_frames.ts";

const awkward = fc.string({ unit: fc.constantFrom(..."\\nc: \n\r\0é😀") });
const message = fc.record({
  value: awkward,
  body: fc.oneof(awkward.filter((text) => !text.includes("\0\n")), fc.uint8Array({ max: 10 })),
});

Deno.test("ActiveMQ's frames are read whole, however the bytes are cut", () => {
  fc.assert(
    fc.property(fc.array(message), fc.array(fc.integer({ min: 1, max: 90 }), { minLength: 1 }), (messages, cuts) => {
      const frames = messages.map(({ value, body }) =>
        FrameImpl.marshall({
          command: "MESSAGE",
          headers: { value },
          escapeHeaderValues: true,
          ...typeof body === "string" ? { body, skipContentLengthHeader: true } : { binaryBody: body },
        })
      );
      const bytes = Buffer.concat(
        ["CONNECTED\nserver:ActiveMQ/5\n\n\0", ...frames]
          .flatMap((frame) => [typeof frame === "string" ? Buffer.from(frame) : new Uint8Array(frame), Buffer.of(10)]),
      );
      const reader = new FrameReader(), read = [];
      for (let at = 0, i = 0; at < bytes.length; i++) {
        read.push(...reader.read(bytes.subarray(at, at += cuts[i % cuts.length])));
      }
      assert.deepEqual(
        read.slice(1).map(({ headers, body }) => [headers.get("value"), body]),
        messages.map(({ value, body }) => [value, Buffer.from(body)]),
      );
    }),
    { seed: 1, numRuns: 500 },
  );
});

Deno.test("another protocol, or a wrong length, is named", () => {
  const read = (text: string) => [...new FrameReader().read(Buffer.from(text))];
  assert.throws(() => read("HTTP/1.1 400 Bad Request\r\n"), /not STOMP/);
  assert.throws(() => read("MESSAGE\ncontent-length:1\n\nab\0"), /content-length/);
  assert.throws(() => read("MESSAGE\ncontent-length:-40\n\nab\0"), /content-length/);
});
