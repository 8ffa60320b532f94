import assert from "node:assert/strict";
import { Session } from "./session.ts";

for (const tls of [undefined, {}]) {
  Deno.test(`an attempt on a mute ${tls ? "TLS" : "plain"} peer ends on the signal, and frees its socket`, async () => {
    using listener = Deno.listen({ hostname: "127.0.0.1", port: 0 });
    const stop = new AbortController();
    const broker = { ...listener.addr, vhost: "", tls, heartbeatSeconds: 1, label: "mute" };
    const opening = Session.open(broker, stop.signal);
    using peer = await listener.accept();
    const buffer = new Uint8Array(4096);
    await peer.read(buffer);
    stop.abort();
    await assert.rejects(opening, { code: "unavailable" });
    while (await peer.read(buffer).catch(() => null) !== null);
  });
}
