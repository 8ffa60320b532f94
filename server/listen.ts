import { once } from "node:events";
import type { AddressInfo, Server } from "node:net";
import { messageOf, SamovarError } from "../engine/errors.ts";
import type { Log } from "../engine/log.ts";

export interface ListenOptions {
  readonly host: string;
  /** 0 takes any free port. */
  readonly port: number;
  /** The command-line option that chooses the port. */
  readonly flag: string;
  readonly log: Log;
}

/** Resolves to the port, once it is open. */
export async function listen(server: Server, { host, port, flag, log }: ListenOptions): Promise<number> {
  try {
    await once(server.listen(port, host), "listening");
  } catch (cause) {
    const isTaken = (cause as NodeJS.ErrnoException).code === "EADDRINUSE";
    const reason = isTaken ? `the port is in use; choose another with ${flag}` : messageOf(cause);
    throw new SamovarError("unavailable", `Cannot listen on ${host}:${port}: ${reason}`, { cause });
  }
  server.on("error", (error) => log("error", `Cannot accept a connection: ${error.message}`));
  return (server.address() as AddressInfo).port;
}
