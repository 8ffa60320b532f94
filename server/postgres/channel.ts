import { Buffer } from "node:buffer";
import type { Socket } from "node:net";
import { type SecureContext, TLSSocket } from "node:tls";
import type { Clock } from "../../engine/clock.ts";
import { pause } from "../../engine/pacer.ts";
import { LIMITS } from "../limits.ts";
import { FatalError, type PostgresError } from "./errors.ts";
import { POSTGRES_LIMITS } from "./limits.ts";
import { MessageReader } from "./message_reader.ts";
import { MessageWriter } from "./message_writer.ts";

/** How much is read ahead of need, and how much is gathered before it is sent. */
const BUFFER_BYTES = 65_536;

/** A client's socket, as messages. Once it has ended, reading and sending throw. */
export class Channel {
  readonly out = new MessageWriter();
  readonly address: string;
  readonly closed: Promise<void>;
  readonly #ended = new AbortController();
  #socket: Socket;
  #chunks: Buffer[] = [];
  #buffered = 0;
  #wanted = 0;
  #wake = (): void => {};

  constructor(socket: Socket, private readonly clock: Clock) {
    const { promise, resolve } = Promise.withResolvers<void>();
    this.closed = promise;
    this.#onClose = () => (this.#abort(), resolve());
    this.address = socket.remoteAddress ?? "";
    this.#socket = this.#listenTo(socket.setNoDelay().setKeepAlive(true, LIMITS.pingMs));
  }

  /** Aborts when either side ends the connection. */
  get ended(): AbortSignal {
    return this.#ended.signal;
  }

  get isEncrypted(): boolean {
    return this.#socket instanceof TLSSocket;
  }

  /** Whether enough has been written that it is time to send. */
  get isFull(): boolean {
    return this.out.length >= BUFFER_BYTES;
  }

  async readMessage(maxBytes: number): Promise<{ type: string; body: MessageReader }> {
    const type = (await this.#read(1)).toString("latin1");
    return { type, body: await this.readPacket(maxBytes) };
  }

  /** A message without a type, as those of start-up are. */
  async readPacket(maxBytes: number): Promise<MessageReader> {
    const length = (await this.#read(4)).readUInt32BE() - 4;
    if (length < 0 || length > maxBytes) {
      throw new FatalError("protocol_violation", `A message may be 0 to ${maxBytes} bytes long, not ${length}`);
    }
    return new MessageReader(await this.#read(length));
  }

  /** Sends what has been written, and waits while the client is behind. */
  async flush(): Promise<void> {
    this.ended.throwIfAborted();
    if (this.out.length > 0 && !this.#socket.write(this.out.take())) {
      const cancel = this.clock.after(POSTGRES_LIMITS.stalledMs, () => this.destroy());
      await this.#until(() => !this.#socket.writableNeedDrain).finally(cancel);
    }
    await pause();
  }

  /** Answers a request for encryption, and takes it up if there is a context. */
  async answerEncryption(secureContext?: SecureContext): Promise<void> {
    // Anyone on the way could have added these, and they would pass for encrypted.
    if (this.#buffered > 0) throw new FatalError("protocol_violation", "Data came before encryption was agreed on");
    if (!secureContext) return void this.#socket.write("N");
    const plain = this.#socket.off("data", this.#receive).pause();
    await new Promise((resolve) => plain.write("S", resolve));
    this.ended.throwIfAborted();
    this.#socket = this.#listenTo(new TLSSocket(plain, { isServer: true, secureContext }));
  }

  /** Stops all work at once, and closes when the client has been told why. */
  end(reason?: PostgresError): void {
    if (this.ended.aborted) return;
    if (reason) this.out.report("FATAL", reason);
    this.#abort();
    this.closed.then(this.clock.after(LIMITS.drainMs, () => this.destroy()));
    // A client at fault may still be sending, and closing on unread data would discard the reason too.
    const lingers = reason?.condition === "protocol_violation";
    if (this.out.length > 0) this.#socket.write(this.out.take());
    this.#socket.off("data", this.#receive).resume().end(() => lingers || this.destroy());
  }

  destroy(): void {
    this.#abort();
    this.#socket.destroy();
  }

  #listenTo(socket: Socket): Socket {
    return socket.on("data", this.#receive).on("drain", () => this.#wake()).on("error", () => this.destroy())
      .on("close", this.#onClose);
  }

  readonly #onClose: () => void;

  readonly #receive = (chunk: Buffer): void => {
    this.#chunks.push(chunk);
    this.#buffered += chunk.length;
    if (this.#buffered >= this.#wanted + BUFFER_BYTES) this.#socket.pause();
    if (this.#buffered >= this.#wanted) this.#wake();
  };

  async #read(length: number): Promise<Buffer> {
    this.ended.throwIfAborted();
    if (this.#buffered < length) {
      this.#wanted = length;
      this.#socket.resume();
      await this.#until(() => this.#buffered >= length);
      this.#wanted = 0;
    }
    if (!(this.#chunks[0]?.length >= length)) this.#chunks = [Buffer.concat(this.#chunks)];
    const [first] = this.#chunks;
    if (first.length === length) this.#chunks.shift();
    else this.#chunks[0] = first.subarray(length);
    this.#buffered -= length;
    return first.subarray(0, length);
  }

  async #until(holds: () => boolean): Promise<void> {
    while (!this.ended.aborted && !holds()) await new Promise<void>((resolve) => this.#wake = resolve);
    this.ended.throwIfAborted();
  }

  #abort(): void {
    this.#ended.abort(new FatalError("query_canceled", "The connection has ended"));
    this.#wake();
  }
}
