import { Buffer } from "node:buffer";
import { connect as connectTcp, type Socket } from "node:net";
import { connect as connectTls } from "node:tls";
import { messageOf, SamovarError } from "../../engine/errors.ts";
import { tlsSettings } from "../tls.ts";
import type { Broker } from "./settings.ts";
import { type Session, transportFor } from "./transport.ts";

const CONNECT_TIMEOUT_MS = 15_000;
const GOODBYE_TIMEOUT_MS = 5000;
/** Silence is counted in ticks, so that a stall of our own is not held against the broker. */
const SILENT_TICKS = 4;

/** One network connection, and the one place where it ends, whatever the cause. */
export class Wire {
  readonly #broker: Broker;
  readonly #socket: Socket;
  readonly #ending = new AbortController();
  #unsent: Uint8Array[] = [];
  #established = false;

  constructor(broker: Broker) {
    const { host, port, tls } = this.#broker = broker;
    this.#socket = tls ? connectTls({ host, port, ...tlsSettings(tls, host) }) : connectTcp({ host, port });
    this.#socket.setNoDelay(true).on("error", (error) => this.end(error))
      .on("close", () => this.end("the broker closed the connection"));
  }

  /** Aborts with an `unavailable` error. */
  get ended(): AbortSignal {
    return this.#ending.signal;
  }

  /** Logs in. */
  async open(signal: AbortSignal, clientId?: string): Promise<Session> {
    const timer = setTimeout(() => this.end(`no answer in ${CONNECT_TIMEOUT_MS / 1000}s`), CONNECT_TIMEOUT_MS);
    const connected = new Promise((resolve) =>
      this.#socket.once(this.#broker.tls ? "secureConnect" : "connect", resolve)
    );
    const opening = Promise.all([transportFor(this.#broker.protocol), connected])
      .then(([transport]) => (this.ended.throwIfAborted(), transport.open(this, this.#broker, clientId)));
    const session = await this.during(opening, signal).finally(() => clearTimeout(timer));
    this.#established = true;
    return session;
  }

  /** Waits for the work while the wire lasts. If the work fails or the signal aborts, the wire ends. */
  during<T>(work: Promise<T>, signal?: AbortSignal): Promise<T> {
    const { promise, resolve, reject } = Promise.withResolvers<T>();
    const lost = (): void => reject(this.ended.reason), cancel = (): void => this.end("cancelled");
    this.ended.addEventListener("abort", lost);
    signal?.addEventListener("abort", cancel);
    if (this.ended.aborted) lost();
    if (signal?.aborted) cancel();
    work.then(resolve, (error) => this.end(error));
    return promise.finally(() => {
      this.ended.removeEventListener("abort", lost);
      signal?.removeEventListener("abort", cancel);
    });
  }

  listen(take: (bytes: Buffer) => void): void {
    this.#socket.on("data", (bytes: Buffer) => {
      try {
        take(bytes);
      } catch (error) {
        this.end(error);
      }
    });
  }

  /** What is written in one turn goes out together. */
  write(bytes: Uint8Array): void {
    if (this.ended.aborted || this.#unsent.push(bytes) > 1) return;
    queueMicrotask(() => this.ended.aborted || this.#socket.write(Buffer.concat(this.#unsent.splice(0))));
  }

  every(ms: number, tick: () => void): void {
    if (this.ended.aborted) return;
    const timer = setInterval(tick, ms);
    this.ended.addEventListener("abort", () => clearInterval(timer));
  }

  /** Ends the wire when nothing has come for this long. */
  limitSilence(ms: number): void {
    let ticks = 0;
    this.listen(() => ticks = 0);
    this.every(ms / SILENT_TICKS, () => ++ticks > SILENT_TICKS && this.end(`it was silent for ${ms / 1000}s`));
  }

  /** Closing before the broker answers, with input unread, could reset the last acknowledgements. */
  async close(session: Session): Promise<void> {
    const timer = setTimeout(() => this.end("no answer"), GOODBYE_TIMEOUT_MS);
    if (!this.ended.aborted) await this.during(session.goodbye()).catch(() => {});
    clearTimeout(timer);
    this.end("closed");
  }

  end(cause: unknown): void {
    if (this.ended.aborted) return;
    const { label, password } = this.#broker;
    const reason = password ? messageOf(cause).replaceAll(password, "***") : messageOf(cause);
    const what = this.#established ? "Lost the connection to" : "Cannot connect to";
    this.#ending.abort(new SamovarError("unavailable", `${what} ${label}: ${reason}`));
    this.#socket.destroy();
  }
}
