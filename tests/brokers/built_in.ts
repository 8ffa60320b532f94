import type { BrokerKind, Channel } from "./broker.ts";

/** The kind of a door of the engine itself, where there is no broker to start or kill. */
export function builtInKind(channel: () => Channel, skips: Record<string, string> = {}): BrokerKind {
  const nothing = () => Promise.resolve();
  return {
    available: true,
    builtIn: true,
    skips: { "broker down at the start": "it starts and stops with the engine", ...skips },
    start: () =>
      Promise.resolve({
        channel: () => Promise.resolve(channel()),
        kill: nothing,
        restart: nothing,
        [Symbol.asyncDispose]: nothing,
      }),
  };
}
