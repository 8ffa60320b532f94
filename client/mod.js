// @ts-check
// One file of plain JavaScript, so that browsers and Node load it as it is. It is checked against types.d.ts.

/** @import * as Api from "./types.d.ts" */
/** @import { SignInResponse, SqlResponse } from "../wire/http.ts" */
/** @import { ClientFrame, ServerFrame, WindowBound } from "../wire/live.ts" */
/** @import { ColumnJson, ErrorJson, JsonCell, ParametersJson, TypeName } from "../wire/values.ts" */

const FIRST_RETRY_MS = 250;
const LONGEST_RETRY_MS = 5000;
/** With this many events unread, a subscription hangs up, and resumes once they are read. */
const BACKLOG_EVENTS = 256;
/** The errors that a later attempt may not meet. */
const PASSING_CODES = ["unavailable", "cancelled", "too_many_queries"];

/** @implements {Api.SamovarError} */
export class SamovarError extends Error {
  /** @param {ErrorJson} error @param {ErrorOptions} [options] */
  constructor({ code, message, line, column }, options) {
    super(message, options);
    this.name = "SamovarError";
    this.code = code;
    this.line = line;
    this.column = column;
  }
}

/** @type {typeof Api.connect} */
export function connect(options = {}) {
  const server = new Server(options);
  return {
    request: (method, path, request) => server.request(method, path, request),

    async query(sql, { parameters, window, maxRows, raw, signal } = {}) {
      const body = { sql, parameters: parametersJson(parameters), window, maxRows };
      /** @type {SqlResponse} */
      const { columns, rows, stats } = await server.request("POST", "/api/sql", { body, signal });
      return { columns, rows: raw ? rows : typedRows(columns, rows), stats };
    },

    /** @param {string} sql @param {Api.CallbackOptions} options @param {(event: Api.LiveEvent) => unknown} [callback] */
    subscribe(sql, options, callback) {
      const subscription = new Subscription(server, sql, options);
      const deliver = async () => {
        for await (const event of subscription) await callback?.(event);
      };
      if (callback) deliver().catch(options.onError);
      return subscription;
    },
  };
}

/** @type {typeof Api.toObjects} */
export function toObjects({ columns, rows }) {
  const names = columns.map(({ name }) => name);
  const twice = names.find((name, i) => names.indexOf(name) < i);
  if (twice !== undefined) throw new TypeError(`Two columns are named ${JSON.stringify(twice)}; rename one with AS`);
  return rows.map((row) => Object.fromEntries(row.map((value, i) => [names[i], value])));
}

/** Where a server is, and how to get in. */
class Server {
  #base;
  #options;
  /** @type {Promise<SignInResponse> | undefined} */
  #session;

  /** @param {Api.ClientOptions} options */
  constructor(options) {
    const { url = globalThis.location?.origin, token, username, password, heartbeatMs = 20_000 } = options;
    // The runtime's own refusal of a URL or a header would repeat the secret in it.
    if (!/^https?:\/\/[^@?#]+$/i.test(String(url))) {
      throw new TypeError("The url must be like http://127.0.0.1:8080, with no credentials or query in it");
    }
    if (token !== undefined && !/^[!-~]+$/.test(token)) {
      throw new TypeError("The token is empty or has stray characters");
    }
    if ((username === undefined) !== (password === undefined) || (token && username)) {
      throw new TypeError("Give either a token, or a username and a password");
    }
    if (!(heartbeatMs > 0 && heartbeatMs < 2 ** 31)) throw new TypeError("heartbeatMs must be from 1 ms to 24 days");
    this.#base = new URL(url).href.replace(/\/$/, "");
    this.#options = options;
    this.heartbeatMs = heartbeatMs;
  }

  /** @template Answer @param {string} method @param {string} path @param {Api.RequestOptions} [options] @returns {Promise<Answer>} */
  async request(method, path, { body, signal } = {}) {
    if (!path.startsWith("/")) throw new TypeError(`The path must start with a slash: ${path}`);
    const init = { method, headers: this.#headers(), body: JSON.stringify(body), signal };
    const response = await fetch(this.#base + path, init).catch((cause) => {
      signal?.throwIfAborted();
      throw unavailable(`Cannot reach ${this.#base}`, cause);
    });
    if (response.status === 204) return /** @type {Answer} */ (undefined);
    const answer = await response.json().catch((cause) => {
      signal?.throwIfAborted();
      throw unavailable(`${this.#base} answered with status ${response.status} but no whole JSON body`, cause);
    });
    if (response.ok) return answer;
    throw answer?.error?.code
      ? new SamovarError(answer.error)
      : unavailable(`${this.#base} answered ${response.status}`);
  }

  /** @returns {() => WebSocket} */
  socketOpener() {
    const Socket = /** @type {typeof WebSocket | undefined} */ (this.#options.WebSocket ?? globalThis.WebSocket);
    if (!Socket) throw new TypeError("This runtime has no WebSocket; use Node 22, or give connect() that of `ws`");
    return () => new Socket(`${this.#base.replace(/^http/, "ws")}/api/live`);
  }

  /** A browser's socket cannot send a password, so all of this client's sockets share one session. */
  async socketToken() {
    const { token, username, password } = this.#options;
    if (username === undefined) return token;
    this.#session ??= this.request("POST", "/api/session", {
      body: { username, password },
      signal: AbortSignal.timeout(this.heartbeatMs),
    });
    try {
      return (await this.#session).token;
    } catch (error) {
      this.#session = undefined;
      throw error instanceof SamovarError ? error : unavailable(`${this.#base} did not answer a sign-in`, error);
    }
  }

  /** Forgets a session that has ended, and says whether signing in could give another. */
  dropSession() {
    this.#session = undefined;
    return this.#options.username !== undefined;
  }

  /** @returns {Record<string, string>} */
  #headers() {
    const { token, username, password } = this.#options;
    if (token) return { "content-type": "application/json", authorization: `Bearer ${token}` };
    return {
      "content-type": "application/json",
      // This keeps a browser from laying its own password dialog over the page.
      "x-requested-with": "client",
      ...(username && { authorization: `Basic ${base64(`${username}:${password}`)}` }),
    };
  }
}

/** It has a socket of its own, since subscriptions that share one cannot resume from different cursors. */
class Subscription {
  #server;
  #options;
  #request;
  #openSocket;
  /** Of the last window that was queued. @type {string | undefined} */
  #cursor;
  /** @type {ColumnJson[] | undefined} */
  #columns;
  /** It was accepted a second time before it had any cursor. */
  #mayHaveMissed = false;
  /** @type {Api.LiveEvent[]} */
  #queue = [];
  #wakeReader = () => {};
  #hasReader = false;
  /** @type {{ error: unknown } | undefined} */
  #failure;
  /** @type {"active" | "paused" | "ended"} */
  #state = "active";
  /** Stands for the current attempt; whatever an earlier one still does is ignored. @type {{ socket?: WebSocket }} */
  #attempt = {};
  /** The wait before a retry, or the heartbeat. @type {ReturnType<typeof setTimeout> | undefined} */
  #timer;
  #retryMs = FIRST_RETRY_MS;

  /** @param {Server} server @param {string} sql @param {Api.SubscribeOptions} options */
  constructor(server, sql, options) {
    this.#server = server;
    this.#options = options;
    const { window, backfill, parameters } = options;
    this.#request = { sql, window, backfill, parameters: parametersJson(parameters) };
    this.#openSocket = server.socketOpener();
    this.#cursor = options.after;
    options.signal?.addEventListener("abort", this.close);
    if (options.signal?.aborted) this.close();
    else this.#connect();
  }

  close = () => {
    this.#queue.length = 0;
    this.#end(undefined);
  };

  reconnect() {
    if (this.#attempt.socket) this.#lose(unavailable("The connection was given up"));
  }

  async *[Symbol.asyncIterator]() {
    if (this.#hasReader) throw new TypeError("A subscription has one reader; subscribe again for another");
    this.#hasReader = true;
    try {
      while (this.#queue.length > 0 || this.#state !== "ended") {
        const event = this.#queue.shift();
        if (event) yield event;
        else if (this.#state === "paused") this.#connect();
        else await new Promise((resolve) => this.#wakeReader = () => resolve(undefined));
      }
      if (this.#failure) throw this.#failure.error;
    } finally {
      this.close();
    }
  }

  #connect() {
    this.#state = "active";
    const attempt = this.#attempt;
    /** @template T @param {(value: T) => void} action @returns {(value: T) => void} */
    const ifCurrent = (action) => (value) => {
      try {
        if (attempt === this.#attempt) action(value);
      } catch (error) {
        this.#end({ error });
      }
    };
    const open = ifCurrent((/** @type {string | undefined} */ token) => {
      const socket = attempt.socket = this.#openSocket();
      socket.onopen = ifCurrent(() => {
        if (token) this.#send({ type: "auth", token });
        this.#send({ type: "subscribe", id: 1, ...this.#request, after: this.#cursor });
      });
      socket.onmessage = ifCurrent(({ data }) => {
        this.#listen();
        this.#receive(JSON.parse(data));
      });
      // Node reports a refused connection by an error alone.
      socket.onclose = socket.onerror = ifCurrent(() => this.#lose(unavailable("The connection failed or was closed")));
      this.#listen();
    });
    this.#server.socketToken().then(open, ifCurrent((error) => this.#refused(error)));
  }

  /** @param {ClientFrame} frame */
  #send(frame) {
    const { socket } = this.#attempt;
    if (socket && socket.readyState === socket.OPEN) socket.send(JSON.stringify(frame));
  }

  /** A cut cable closes no socket, and a page cannot see the server's own pings. */
  #listen() {
    const { heartbeatMs } = this.#server;
    this.#after(heartbeatMs, () => {
      this.#send({ type: "ping" });
      this.#after(heartbeatMs, () => this.#lose(unavailable("The server has stopped answering")));
    });
  }

  /** @param {ServerFrame} frame */
  #receive(frame) {
    if (frame.type === "subscribed") {
      this.#mayHaveMissed = this.#columns !== undefined && this.#cursor === undefined;
      this.#columns = frame.columns;
      this.#retryMs = FIRST_RETRY_MS;
      this.#options.onState?.("subscribed");
    } else if (frame.type === "window") {
      const { complete, open = false, cursor } = frame, columns = this.#columns ?? [];
      const start = typedBound(frame.start), end = typedBound(frame.end);
      const rows = this.#options.raw ? frame.rows : typedRows(columns, frame.rows);
      if (this.#mayHaveMissed) this.#push({ type: "gap", start: null, end: start });
      this.#mayHaveMissed = false;
      this.#cursor = cursor;
      this.#push({ type: "window", start, end, complete, open, cursor, columns, rows });
      if (this.#queue.length < BACKLOG_EVENTS) return;
      this.#hangUp();
      this.#state = "paused";
    } else if (frame.type === "gap") {
      this.#push({ type: "gap", start: typedBound(frame.start), end: typedBound(frame.end) });
    } else if (frame.type === "error") {
      const error = new SamovarError(frame.error);
      if (error.code === "unauthenticated" && this.#server.dropSession()) this.#lose(error);
      else this.#refused(error);
    }
  }

  /** @param {Api.LiveEvent} event */
  #push(event) {
    this.#queue.push(event);
    this.#wakeReader();
  }

  /** @param {SamovarError} error */
  #refused(error) {
    if (PASSING_CODES.includes(error.code)) this.#lose(error);
    else this.#end({ error });
  }

  /** @param {SamovarError} reason */
  #lose(reason) {
    this.#hangUp();
    // The chance part keeps a server's viewers from all coming back at once.
    this.#after(this.#retryMs * (0.5 + Math.random() / 2), () => this.#connect());
    this.#retryMs = Math.min(this.#retryMs * 2, LONGEST_RETRY_MS);
    this.#options.onState?.("reconnecting", reason);
  }

  /** @param {{ error: unknown } | undefined} failure */
  #end(failure) {
    this.#hangUp();
    this.#state = "ended";
    this.#failure = failure;
    this.#options.signal?.removeEventListener("abort", this.close);
    this.#wakeReader();
  }

  #hangUp() {
    const { socket } = this.#attempt;
    this.#attempt = {};
    clearTimeout(this.#timer);
    socket?.close();
  }

  /** @param {number} ms @param {() => void} action */
  #after(ms, action) {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(action, ms);
  }
}

/** @param {string} message @param {unknown} [cause] */
function unavailable(message, cause) {
  return new SamovarError({ code: "unavailable", message }, { cause });
}

/** @type {Partial<Record<TypeName, (cell: string | number | boolean) => Api.Value>>} */
const READERS = {
  integer: BigInt,
  number: Number,
  timestamp: (cell) => new Date(String(cell)),
  binary: (cell) => Uint8Array.from(atob(String(cell)), (char) => char.charCodeAt(0)),
};

/** @param {ColumnJson[]} columns @param {JsonCell[][]} rows @returns {Api.Value[][]} */
function typedRows(columns, rows) {
  const readers = columns.map(({ type }) => READERS[type]);
  return rows.map((row) => row.map((cell, i) => cell === null ? null : readers[i]?.(cell) ?? cell));
}

/** @param {WindowBound} bound @returns {Api.Bound} */
function typedBound(bound) {
  return typeof bound === "number" ? bound : new Date(bound);
}

/** @param {Api.CommonOptions["parameters"]} parameters @returns {ParametersJson | undefined} */
function parametersJson(parameters) {
  if (Array.isArray(parameters)) return parameters.map(cellJson);
  return parameters && Object.fromEntries(Object.entries(parameters).map(([name, value]) => [name, cellJson(value)]));
}

/** @param {Api.Value} value @returns {JsonCell} */
function cellJson(value) {
  if (value instanceof Date) return value.toISOString();
  if (value instanceof Uint8Array) return `\\x${Array.from(value, hexDigits).join("")}`;
  if (typeof value === "bigint") return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
  return typeof value === "number" && !Number.isFinite(value) ? String(value) : value;
}

/** @param {number} byte */
function hexDigits(byte) {
  return byte.toString(16).padStart(2, "0");
}

/** @param {string} text */
function base64(text) {
  return btoa(String.fromCharCode(...new TextEncoder().encode(text)));
}
