import type { HttpBindings } from "@hono/node-server";
import type { Clock } from "../engine/clock.ts";
import type { Log } from "../engine/log.ts";
import type { Services } from "../services/api.ts";
import type { Exposure } from "../services/exposure.ts";
import type { Accounts } from "./accounts/accounts.ts";
import type { SignIns } from "./accounts/sign_ins.ts";

/** What the routes and sockets work with. */
export interface ServerContext extends Exposure {
  readonly services: Services;
  readonly accounts: Accounts;
  /** Where every door checks a password. */
  readonly signIns: SignIns;
  readonly log: Log;
  readonly clock: Clock;
  /** How many there are, by protocol. */
  openSockets(): Record<string, number>;
  /** Where PostgreSQL's protocol is spoken, if it is. */
  postgresPort(): number | undefined;
  /** Other sites whose pages may call the API. */
  readonly corsOrigins?: readonly string[];
}

export type HonoEnvironment = { Bindings: HttpBindings };
