import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { generate, type Packet } from "mqtt-packet";
import { rowsOf } from "../../engine/batch.ts";
import { seeded } from "../../tests/support/seeded.ts";
import { PublishReader } from "./publish_reader.ts";
import { covers, isTopicFilter, withoutCovered } from "./topics.ts";

Deno.test("lifting agrees with the packets that mqtt-packet wrote, wherever the reads fall", () => {
  for (let seed = 0; seed < 200; seed++) {
    const { int, pick } = seeded(seed);
    const version = pick([4, 5] as const), options = { protocolVersion: version };
    const want = { rows: [] as unknown[], acks: [] as number[], others: [] as string[] };
    const unreleased = new Set<number>();
    const packets = Array.from({ length: int(1, 60) }, () => {
      const messageId = pick([int(1, 4), int(1, 65_535)]), id = [messageId >> 8, messageId & 255];
      const kind = int(0, 9);
      if (kind === 0) {
        unreleased.delete(messageId);
        want.acks.push(0x70, 2, ...id);
        return generate({ cmd: "pubrel", messageId }, options);
      }
      if (kind === 1) {
        const suback = generate({ cmd: "suback", messageId, granted: [1] }, options);
        want.others.push(suback.toString("hex"));
        return suback;
      }
      const qos = pick([0, 1, 1, 2] as const), retain = !int(0, 3), topic = pick(["plant/a", "plant/é/b", "old/x"]);
      const payload = pick([
        Buffer.from("é".repeat(int(0, 90))),
        Buffer.alloc(seed % 20 ? 3 : int(100_000, 300_000), "x"),
        Buffer.from(pick([[0xc3], [0xa9], [0xff], []])),
      ]);
      const userProperties = pick([undefined, { key: "é".repeat(int(1, 200)) }, { twice: ["a", "b"], k: "v" }]);
      const more = { contentType: "a/b", messageExpiryInterval: 38, subscriptionIdentifier: 300 };
      const properties = { ...pick([{}, more]), ...userProperties && { userProperties } };
      const headers = version === 5 && userProperties ? JSON.stringify(userProperties) : null;
      if (topic !== "old/x" && !(qos === 2 && unreleased.has(messageId))) {
        want.rows.push([new Uint8Array(payload), topic, retain, headers]);
      }
      if (qos === 2) unreleased.add(messageId);
      if (qos) want.acks.push(qos === 1 ? 0x40 : 0x50, 2, ...id);
      return generate(
        { cmd: "publish", topic, payload, qos, retain, dup: false, messageId, properties } as Packet,
        options,
      );
    });

    const reader = new PublishReader({ version, filters: ["plant/#"], unreleased: new Set() });
    const got: typeof want = { rows: [], acks: [], others: [] };
    for (let bytes = Buffer.concat(packets); bytes.length;) {
      const count = Math.min(pick([1, int(1, 50), int(1, 400_000)]), bytes.length, reader.space().length);
      reader.space().set(bytes.subarray(0, count));
      bytes = bytes.subarray(count);
      const lifted = reader.lift(count);
      got.rows.push(...rowsOf(lifted.messages));
      got.acks.push(...lifted.acknowledgements);
      got.others.push(...lifted.others.map((packet) => Buffer.from(packet).toString("hex")));
    }
    assert.deepEqual(got, want, `seed ${seed}`);
  }
});

Deno.test("topic filters match as the MQTT standard's examples do", () => {
  const yes = ["a/# a", "a/# a/b/c", "a/+ a/", "+/+ /a", "$SYS/# $SYS/x", "$share/g/a/+ a/b", "# a"];
  const no = ["a/+ a", "a/+ a/b/c", "+ /a", "# $SYS/x", "+/x $SYS/x", "a A"];
  for (const pair of [...yes, ...no]) {
    assert.equal(covers(...pair.split(" ") as [string, string]), yes.includes(pair), pair);
  }
  assert.deepEqual(["a/#", "a#", "a/#/b", "+a", "", "+/b"].map(isTopicFilter), [
    true,
    false,
    false,
    false,
    false,
    true,
  ]);
  assert.deepEqual(withoutCovered(["a/b", "a/+", "a/#", "a/#", "b/+"]), ["a/#", "b/+"]);
});
