import { Buffer } from "node:buffer";
import { type Column, flatten } from "../../engine/column.ts";
import { BYTES } from "./json_syntax.ts";
import { Scratch } from "./scratch.ts";

const { BACKSLASH, QUOTE } = BYTES;

/** Room after the last message for its zero byte, and for reading four bytes at a time. */
const PADDING = 8;

const scratch = new Scratch();

/**
 * A private copy of a column's messages as UTF-8, so that the scanner may mark where each ends. It lasts until the
 * next one is made.
 */
export class JsonText {
  readonly bytes: Uint8Array;
  readonly view: DataView;
  /** Message `i` is `bytes[offsets[i]..offsets[i + 1]]`. */
  readonly offsets: Int32Array;
  readonly #buffer: Buffer;

  constructor(column: Column) {
    if (column.encoding === "bytes") {
      const from = column.offsets, first = from[0];
      this.offsets = new Int32Array(from.length);
      for (let i = 0; i < from.length; i++) this.offsets[i] = from[i] - first;
      const size = from[from.length - 1] - first + PADDING;
      this.#buffer = Buffer.from(scratch.borrow(size), 0, size).fill(0, size - PADDING);
      this.#buffer.set(column.bytes.subarray(first, from[from.length - 1]));
    } else {
      const cells = flatten(column).values as (string | Uint8Array)[];
      const messages = cells.map((cell, row) => Buffer.from(column.nulls?.[row] ? "" : cell));
      this.offsets = new Int32Array(messages.length + 1);
      messages.forEach((message, row) => this.offsets[row + 1] = this.offsets[row] + message.length);
      this.#buffer = Buffer.concat([...messages, Buffer.alloc(PADDING)]);
    }
    const { buffer, byteOffset, length } = this.#buffer;
    this.bytes = new Uint8Array(buffer, byteOffset, length);
    this.view = new DataView(buffer, byteOffset, length);
  }

  /** The content of the JSON string in that range; for any other value, its text as written. */
  decode(start: number, end: number): string {
    if (this.bytes[start] !== QUOTE) return this.#buffer.toString("utf8", start, end);
    return this.hasEscape(start, end)
      ? JSON.parse(this.#buffer.toString("utf8", start, end))
      : this.#buffer.toString("utf8", start + 1, end - 1);
  }

  hasEscape(start: number, end: number): boolean {
    const { bytes } = this;
    for (let at = start; at < end; at++) if (bytes[at] === BACKSLASH) return true;
    return false;
  }
}
