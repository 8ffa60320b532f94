import { randomInt } from "node:crypto";

/** A free port below those that the system gives to outgoing connections, which could take it during a restart. */
export function lastingPort() {
  while (true) {
    try {
      using listener = Deno.listen({ hostname: "127.0.0.1", port: randomInt(20_000, 32_000) });
      return listener.addr.port;
    } catch (error) {
      if (!(error instanceof Deno.errors.AddrInUse)) throw error;
    }
  }
}
