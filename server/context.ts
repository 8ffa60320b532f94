import type { HttpBindings } from "@hono/node-server";
import type { Clock } from "../engine/clock.ts";
import type { Log } from "../engine/log.ts";
import type { Caller, Services } from "../services/api.ts";
import type { Accounts } from "./accounts/accounts.ts";

/** What the routes and sockets work with. */
export interface ServerContext {
  readonly services: Services;
  readonly accounts: Accounts;
  readonly log: Log;
  readonly clock: Clock;
}

export interface Identity {
  readonly caller: Caller;
  /** The session's token, unless a password was given. */
  readonly token?: string;
}

export type HonoEnvironment = { Bindings: HttpBindings; Variables: { identity: Identity } };
