import type { QueryStats } from "../wire/http.ts";
import type { WindowJson } from "../wire/live.ts";
import type { ColumnJson, ErrorJson } from "../wire/values.ts";

/**
 * A client of one server. It holds no connection until it is used.
 *
 * ```js
 * const samovar = connect({ url: "http://127.0.0.1:8080", token });
 * const { rows } = await samovar.query("SELECT COUNT(*) FROM readings");
 * ```
 */
export function connect(options?: ClientOptions): Client;

/** The rows as objects, by column name. Throws if two columns have one name. */
export function toObjects(table: Table): Record<string, Value>[];

/** What the server refused, or with the code `unavailable`, that it could not be reached. */
export class SamovarError extends Error {
  constructor(error: ErrorJson, options?: { cause?: unknown });
  readonly code: string;
  /** Where in the SQL, from 1. */
  readonly line?: number;
  readonly column?: number;
}

/** With neither a token nor a user name, a page uses the console's cookie. */
export interface ClientOptions {
  /** By default, the page's origin. */
  url?: string | URL;
  /** An API token or a session's. */
  token?: string;
  username?: string;
  password?: string;
  /** A socket that is silent this long is pinged, and after as long again, replaced. Default: 20,000. */
  heartbeatMs?: number;
  /** For a runtime that has none of its own, such as Node 20. */
  WebSocket?: new (url: string) => unknown;
}

export interface Client {
  query(sql: string, options?: QueryOptions): Promise<Result>;
  /** Calls back with each event. The next waits for a promise that the callback returns. */
  subscribe(sql: string, options: CallbackOptions, callback: (event: LiveEvent) => unknown): Subscription;
  /** Leaving the loop closes the subscription, and a failure is thrown from it. */
  subscribe(sql: string, options: SubscribeOptions): Subscription & AsyncIterable<LiveEvent>;
  /** Calls any JSON route, such as `GET /api/services`. */
  request<Answer>(method: string, path: string, options?: RequestOptions): Promise<Answer>;
}

/** `integer` is a bigint, `timestamp` a Date and `binary` bytes. `decimal` and `date` stay text, and so exact. */
export type Value = string | number | bigint | boolean | Date | Uint8Array | null;

export interface Table {
  columns: ColumnJson[];
  rows: Value[][];
}

export interface Result extends Table {
  stats: QueryStats;
}

export interface RequestOptions {
  body?: unknown;
  signal?: AbortSignal;
}

export interface CommonOptions {
  /** A list gives `$1`, `$2` and so on; an object gives services' parameters by name. */
  parameters?: readonly Value[] | Readonly<Record<string, Value>>;
  /** Leaves cells in their JSON form, in which a timestamp keeps its microseconds. */
  raw?: boolean;
  /** Cancels the query, or closes the subscription. */
  signal?: AbortSignal;
}

export interface QueryOptions extends CommonOptions {
  /** Answer with the latest window. */
  window?: WindowJson;
  maxRows?: number;
}

export interface SubscribeOptions extends CommonOptions {
  window: WindowJson;
  /** The cursor of the last window that an earlier subscription handled. */
  after?: string;
  /** Without `after`: begins up to this many retained windows before the latest. */
  backfill?: number;
  /** Told each time that the server accepts the subscription, and each time that an attempt ends, with why. */
  onState?(state: "subscribed" | "reconnecting", reason?: SamovarError): void;
}

export interface CallbackOptions extends SubscribeOptions {
  /** Told what ended the subscription, which may be the callback's own error. Without it, that goes unhandled. */
  onError?(error: Error): void;
}

export interface Subscription {
  close(): void;
  /** Replaces a connection that is known to be dead, without waiting for the heartbeat. */
  reconnect(): void;
}

/** A row number or an instant. */
export type Bound = number | Date;

export interface LiveWindow extends Table {
  type: "window";
  start: Bound;
  end: Bound;
  /** False if the window lacks rows of its range. */
  complete: boolean;
  /** The result so far of a window that has not closed, which `emit` asks for. */
  open: boolean;
  cursor: string;
}

/** Windows that this subscription will not get. */
export interface Gap {
  type: "gap";
  /** Null if the connection broke before the first window, so that there was no cursor to resume from. */
  start: Bound | null;
  end: Bound;
}

export type LiveEvent = LiveWindow | Gap;
