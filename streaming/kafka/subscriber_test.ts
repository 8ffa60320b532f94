import assert from "node:assert/strict";
import { systemClock } from "../../engine/clock.ts";
import type { Inbox } from "../intake/consumer.ts";
import { Positions } from "./positions.ts";
import { Subscriber } from "./subscriber.ts";

Deno.test("a stop does not wait for a broker that says nothing", async () => {
  using silent = Deno.listen({ hostname: "127.0.0.1", port: 0 });
  for (const sasl of [undefined, { mechanism: "PLAIN", username: "a", password: "b" } as const]) {
    const cluster = { brokers: [{ host: "127.0.0.1", port: silent.addr.port }], sasl }, stop = new AbortController();
    const inbox = { identity: { id: "test", lasting: true }, clock: systemClock } as Inbox;
    const reading = new Subscriber(
      { cluster, topics: ["t"], start: "earliest", sessionMs: 6000, prefetch: 1000, keyType: "text" },
      inbox,
    ).read(stop.signal);
    using peer = await silent.accept();
    await peer.read(new Uint8Array(1000));
    stop.abort();
    await reading;
    assert.equal(await peer.read(new Uint8Array(1000)), null);
  }
});

Deno.test("a stored offset holds for one cluster and one life of a topic", () => {
  const cursor = { topic: "t", topicId: "first", partition: 0, next: 7 }, positions = new Positions("here");
  const stored = new Map(Object.entries(positions.of(cursor)) as [string, string][]);
  assert.equal(positions.offsetIn(stored, cursor), 7);
  assert.equal(positions.offsetIn(stored, { ...cursor, topicId: "second" }), undefined);
  assert.equal(new Positions("elsewhere").offsetIn(stored, cursor), undefined);
});
