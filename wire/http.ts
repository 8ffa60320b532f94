import type { WindowJson } from "./live.ts";
import type { ColumnJson, ErrorJson, ParametersJson, ResultJson } from "./values.ts";

/** The body of `POST /api/sql`. */
export interface SqlRequest {
  sql: string;
  parameters?: ParametersJson;
  /** Answer with the latest closed window. */
  window?: WindowJson;
  maxRows?: number;
}

export interface QueryStats {
  cache: "hit" | "miss" | "off";
  /** Rows that input steps read for this query. */
  sourceRows: number;
  ms: number;
}

export interface SqlResponse extends ResultJson {
  stats: QueryStats;
}

export interface ErrorResponse {
  error: ErrorJson;
}

export type ServiceStatus = "ready" | "starting" | "running" | "paused" | "degraded" | "stopped" | "failed";

export interface ServiceJson {
  name: string;
  kind: "regular" | "streaming";
  status: ServiceStatus;
  reason?: string;
  columns: ColumnJson[];
  /** Those that a caller may set, if there are any. */
  parameters?: readonly string[];
}

/** The body of `GET /api/postgres`. */
export interface PostgresResponse {
  /** Null if the server does not speak PostgreSQL's protocol. */
  port: number | null;
}

/** The body of `GET /api/functions`. */
export interface FunctionsResponse {
  functions: { name: string; description: string }[];
}

/** The body of `GET /api/services`. */
export interface ServicesResponse {
  services: ServiceJson[];
}

/** The body of `POST /api/session`. `link` is the secret of a sign-in link. */
export type SignInRequest = { username: string; password: string } | { link: string };

/** The body of `GET /api/session`. */
export interface UserJson {
  name: string;
  roles: readonly string[];
}

export interface SignInResponse {
  user: UserJson;
  /** For `Authorization: Bearer` and the WebSocket's `auth` frame. */
  token: string;
  expiresAt: string;
}

/** The answer to `POST /api/services/NAME/replay`. */
export interface ReplayResponse {
  /** Messages that were spooled again. */
  replayed: number;
  /** Entries that stay listed, since they are not messages that could be sent again. */
  left: number;
}
