import type { ColumnJson, ErrorJson, JsonCell, ParametersJson } from "./values.ts";

/** Lengths are row counts, or durations such as `"10s"` or a number of milliseconds. */
export interface WindowJson {
  mode: "rows" | "time" | "event";
  size: number | string;
  every?: number | string;
  /** In the other unit: rows for a `time` or `event` window, a duration for a `rows` window. */
  limit?: number | string;
  /** The zone that whole days follow. By default, the project's. */
  timeZone?: string;
  /** Also sends the open window's result so far, this often. */
  emit?: number | string;
}

export type SubscriptionId = string | number;

export interface SubscribeFrame {
  type: "subscribe";
  id: SubscriptionId;
  sql: string;
  window: WindowJson;
  parameters?: ParametersJson;
  /** The cursor of the last window that the client saw. */
  after?: string;
  /** Without `after`: begins up to this many retained windows before the latest. */
  backfill?: number;
}

export type ClientFrame =
  | { type: "auth"; token: string }
  | SubscribeFrame
  | { type: "unsubscribe"; id: SubscriptionId }
  | { type: "ping" };

/** A row number or a timestamp. */
export type WindowBound = number | string;

export interface WindowFrame {
  type: "window";
  feed: string;
  start: WindowBound;
  end: WindowBound;
  complete: boolean;
  /** Set on the result so far of a window that has not closed. Its cursor is that of the last closed one. */
  open?: true;
  cursor: string;
  rows: JsonCell[][];
}

/** Windows that this client will not get. */
export interface GapFrame {
  type: "gap";
  feed: string;
  start: WindowBound;
  end: WindowBound;
}

export type ServerFrame =
  | { type: "subscribed"; id: SubscriptionId; feed: string; columns: ColumnJson[] }
  | WindowFrame
  | GapFrame
  | { type: "pong" }
  | { type: "error"; id?: SubscriptionId; error: ErrorJson };
