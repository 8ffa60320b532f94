import { type Buffer, isUtf8 } from "node:buffer";
import { PostgresError, violation } from "./errors.ts";

/** The fields of one message from a client, in order. */
export class MessageReader {
  #at = 0;

  constructor(private readonly body: Buffer) {}

  bytes(length: number): Buffer {
    if (length < 0 || this.#at + length > this.body.length) throw violation("The message is shorter than its fields");
    return this.body.subarray(this.#at, this.#at += length);
  }

  rest(): Buffer {
    return this.bytes(this.body.length - this.#at);
  }

  character(): string {
    return this.bytes(1).toString("latin1");
  }

  uint16(): number {
    return this.bytes(2).readUInt16BE();
  }

  int32(): number {
    return this.bytes(4).readInt32BE();
  }

  string(): string {
    const length = this.body.indexOf(0, this.#at) - this.#at;
    if (length < 0) throw violation("A string in the message has no end");
    return textOf(this.bytes(length + 1).subarray(0, length));
  }

  /** Bytes after their length, which is -1 for NULL. */
  value(): Buffer | null {
    const length = this.int32();
    return length === -1 ? null : this.bytes(length);
  }

  /** Items after their count. */
  list<Item>(item: () => Item): Item[] {
    return Array.from({ length: this.uint16() }, item);
  }

  end(): void {
    if (this.#at < this.body.length) throw violation("The message is longer than its fields");
  }
}

export function textOf(bytes: Buffer): string {
  if (!isUtf8(bytes)) throw new PostgresError("character_not_in_repertoire", "The text is not valid UTF-8");
  return bytes.toString();
}
