import type { ServerFrame, SubscribeFrame } from "../wire/live.ts";

export type Query = Pick<SubscribeFrame, "sql" | "window">;

export interface LiveListener {
  frame(frame: ServerFrame): void;
  /** The connection is gone, and is being tried again. */
  lost(): void;
}

const FIRST_RETRY_MS = 500;
const LONGEST_RETRY_MS = 5000;

/** One subscription, on a socket of its own, that reconnects and resumes after the last window that it saw. */
export class LiveQuery {
  readonly #query: Query;
  readonly #listener: LiveListener;
  #socket?: WebSocket;
  #cursor?: string;
  #retryMs = FIRST_RETRY_MS;
  #retry?: ReturnType<typeof setTimeout>;

  constructor(query: Query, listener: LiveListener) {
    this.#query = query;
    this.#listener = listener;
    this.#connect();
  }

  /** Also for a connection that is known to be dead, which a browser can take minutes to notice. */
  reconnect(): void {
    this.stop();
    this.#listener.lost();
    this.#retry = setTimeout(() => this.#connect(), this.#retryMs * (0.5 + Math.random() / 2));
    this.#retryMs = Math.min(this.#retryMs * 2, LONGEST_RETRY_MS);
  }

  stop(): void {
    clearTimeout(this.#retry);
    if (!this.#socket) return;
    this.#socket.onclose = null;
    this.#socket.close();
  }

  #connect(): void {
    const socket = this.#socket = new WebSocket(`${location.origin.replace("http", "ws")}/api/live`);
    socket.onopen = () =>
      socket.send(
        JSON.stringify({ type: "subscribe", id: 1, ...this.#query, after: this.#cursor } satisfies SubscribeFrame),
      );
    socket.onclose = () => this.reconnect();
    socket.onmessage = ({ data }) => {
      const frame: ServerFrame = JSON.parse(data);
      // A feed that ends because its service restarts or reloads can be had again.
      if (frame.type === "error" && frame.error.code === "unavailable") return this.reconnect();
      if (frame.type === "subscribed") this.#retryMs = FIRST_RETRY_MS;
      if (frame.type === "window") this.#cursor = frame.cursor;
      this.#listener.frame(frame);
    };
  }
}
