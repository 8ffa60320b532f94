import { Buffer } from "node:buffer";
import { setTimeout as sleep } from "node:timers/promises";
import { basic, freePort } from "../support/project.ts";
import { builtInKind } from "./built_in.ts";

export function httpChannel() {
  const port = freePort(), url = `http://127.0.0.1:${port}/api/ingest/`;
  async function post(body: string | Uint8Array, headers: Record<string, string> = {}, name = "readings") {
    const request = { method: "POST", headers: { authorization: basic(), ...headers }, body: body as BodyInit };
    const response = await fetch(url + name, request);
    return { status: response.status, retryAfter: response.headers.get("retry-after"), ...await response.json() };
  }
  return {
    port,
    post,
    consumer: { type: "http-consumer" },
    producer: {},
    async publish(payloads: (string | Uint8Array)[]) {
      const body = Buffer.concat(payloads.flatMap((payload) => [Buffer.from(payload), Buffer.from("\n")]));
      for (;; await sleep(100)) {
        const { status } = await post(body, { "content-type": "application/x-ndjson" });
        if (status === 200) return;
        if (status !== 503) throw new Error(`The server answered ${status}`);
      }
    },
  };
}

export const kind = builtInKind(httpChannel, {
  "the producer's messages reach the consumer": "HTTP has no producer step; rest-client has tests of its own",
});
