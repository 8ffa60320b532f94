import type { Clock } from "../../engine/clock.ts";
import { openAccounts, type ServerOptions, startServer } from "../../server/mod.ts";
import { openHost } from "./host.ts";
import { PASSWORD } from "./project.ts";

/** A project with all its ports, within the test's own process. `clock` times only the ports. */
export async function wireServer(files: Record<string, unknown>, clock?: Clock) {
  const project = await openHost(files), logged: string[] = [];
  const accounts = await openAccounts({ dataDirectory: project.path(".samovar"), adminPassword: PASSWORD });
  const log = (level: string, text: string) => void (level === "error" && logged.push(text));
  const start = (options: Partial<ServerOptions> = {}) =>
    startServer({ services: project.host, accounts, host: "127.0.0.1", port: 0, pgPort: 0, log, clock, ...options });
  const server = await start();
  return {
    project,
    accounts,
    server,
    port: server.pgPort!,
    /** The errors, each of which is a bug. */
    logged,
    start,
    async [Symbol.asyncDispose]() {
      await server.close();
      accounts.close();
      await project[Symbol.asyncDispose]();
    },
  };
}
