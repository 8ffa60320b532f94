import assert from "node:assert/strict";
import type { IncomingMessage } from "node:http";
import { addressOf } from "./authentication.ts";
import type { ServerContext } from "./context.ts";

Deno.test("only a declared proxy is believed about an address, and only for the entry that it added", () => {
  const address = (behindTlsProxy: boolean, forwarded?: string) => {
    const request = { headers: { "x-forwarded-for": forwarded }, socket: { remoteAddress: "127.0.0.1" } };
    return addressOf(request as unknown as IncomingMessage, { behindTlsProxy } as ServerContext);
  };
  assert.equal(address(true, "10.0.0.1, 10.0.0.2"), "10.0.0.2");
  assert.equal(address(true), "127.0.0.1");
  assert.equal(address(false, "10.0.0.2"), "127.0.0.1");
});
