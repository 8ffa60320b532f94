import { Buffer } from "node:buffer";
import type { Int64 } from "../../engine/types.ts";
import type { PostgresError } from "./errors.ts";

const SMALLEST_BUFFER = 8192;
/** Up to this length, copying a string by hand beats a call into the runtime. */
const SHORT_TEXT = 48;

/** Messages for a client, gathered until they are sent. */
export class MessageWriter {
  #bytes = Buffer.alloc(0);
  #view = new DataView(this.#bytes.buffer);
  #at = 0;
  /** Where the message that is being written starts, which is where the whole ones end. */
  #start = 0;

  get length(): number {
    return this.#start;
  }

  /** Hands over the whole messages. */
  take(): Buffer {
    const taken = this.#bytes.subarray(0, this.#start);
    this.#use(this.#bytes.subarray(this.#start));
    this.#at = this.#start = 0;
    return taken;
  }

  /** Drops a message that was begun and never ended. */
  begin(type: string): this {
    this.#at = this.#start;
    return this.byte(type.charCodeAt(0)).int32(0);
  }

  end(): void {
    this.#view.setInt32(this.#start + 1, this.#at - this.#start - 1);
    this.#start = this.#at;
  }

  byte(value: number): this {
    const at = this.#claim(1);
    this.#bytes[at] = value;
    return this;
  }

  int16(value: number): this {
    const at = this.#claim(2);
    this.#view.setInt16(at, value);
    return this;
  }

  int32(value: number): this {
    const at = this.#claim(4);
    this.#view.setInt32(at, value);
    return this;
  }

  int64(value: Int64): this {
    const at = this.#claim(8);
    this.#view.setBigInt64(at, BigInt(value));
    return this;
  }

  float64(value: number): this {
    const at = this.#claim(8);
    this.#view.setFloat64(at, value);
    return this;
  }

  bytes(value: Uint8Array): this {
    const at = this.#claim(value.length);
    this.#bytes.set(value, at);
    return this;
  }

  /** Ended by a zero, so it can hold none. */
  string(text: string): this {
    return this.bytes(Buffer.from(text.replaceAll("\0", "\uFFFD"))).byte(0);
  }

  /** After its length in bytes. */
  text(text: string): this {
    if (text.length <= SHORT_TEXT) {
      const start = this.#claim(4 + text.length), bytes = this.#bytes;
      let bits = 0;
      for (let i = 0; i < text.length; i++) bits |= bytes[start + 4 + i] = text.charCodeAt(i);
      this.#view.setInt32(start, text.length);
      if (bits < 0x80) return this;
      this.#at = start;
    }
    const length = Buffer.byteLength(text), at = this.int32(length).#claim(length);
    this.#bytes.write(text, at);
    return this;
  }

  /** An ErrorResponse or a NoticeResponse. */
  report(severity: "FATAL" | "ERROR" | "WARNING", { sqlstate, message, position, routine }: PostgresError): void {
    this.begin(severity === "WARNING" ? "N" : "E");
    const fields = { S: severity, V: severity, C: sqlstate, M: message, P: position, R: routine };
    for (const [key, value] of Object.entries(fields)) if (value !== undefined) this.string(key + value);
    this.byte(0).end();
  }

  /** Makes room, and gives its offset. */
  #claim(length: number): number {
    const at = this.#at;
    if ((this.#at += length) > this.#bytes.length) {
      const larger = Buffer.allocUnsafeSlow(Math.max(SMALLEST_BUFFER, 2 * at + length));
      larger.set(this.#bytes.subarray(0, at));
      this.#use(larger);
    }
    return at;
  }

  #use(bytes: Buffer<ArrayBuffer>): void {
    this.#bytes = bytes;
    this.#view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  }
}
