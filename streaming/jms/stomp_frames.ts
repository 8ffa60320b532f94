import { Buffer } from "node:buffer";

/** Above ActiveMQ's own limit of 100 MB, so that an oversized message is rejected alone. */
const MAX_FRAME_BYTES = 128 * 2 ** 20;
const NUL = 0, LF = 10, CR = 13;
const UNESCAPED: Record<string, string> = { "\\n": "\n", "\\r": "\r", "\\c": ":", "\\\\": "\\" };
const COMMANDS = ["CONNECTED", "MESSAGE", "RECEIPT", "ERROR"];

export interface Frame {
  readonly command: string;
  readonly headers: ReadonlyMap<string, string>;
  readonly body: Buffer;
}

/**
 * Cuts a broker's bytes into frames. The parser of stompjs would trim header values, read `C:\new` as having a line
 * break, and cut a TextMessage at its first NUL.
 */
export class FrameReader {
  /** ActiveMQ gives text no length, but follows each frame's NUL with a line feed. */
  #terminator = Buffer.of(NUL);
  #pending: Buffer[] = [];
  #pendingBytes = 0;
  /** The least that the pending frame can measure. */
  #needed = 0;

  *read(chunk: Buffer): Generator<Frame> {
    const mayEnd = chunk.includes(NUL) || this.#pending.at(-1)?.at(-1) === NUL;
    this.#pending.push(chunk);
    this.#pendingBytes += chunk.length;
    if (this.#pendingBytes > MAX_FRAME_BYTES) throw new Error(`a frame is over ${MAX_FRAME_BYTES / 2 ** 20} MB`);
    if (this.#needed && (!mayEnd || this.#pendingBytes < this.#needed)) return;
    const bytes = Buffer.concat(this.#pending);
    let at = 0;
    while (true) {
      while (bytes[at] === LF || bytes[at] === CR) at++;
      const { frame, end } = this.#frameAt(bytes, at);
      if (!frame) {
        this.#needed = end - at;
        break;
      }
      at = end;
      if (frame.command === "CONNECTED" && frame.headers.get("server")?.startsWith("ActiveMQ/")) {
        this.#terminator = Buffer.of(NUL, LF);
      }
      yield frame;
    }
    this.#pendingBytes = bytes.length - at;
    this.#pending = this.#pendingBytes ? [bytes.subarray(at)] : [];
  }

  /** Without a frame, `end` is as far as the bytes must reach at least. */
  #frameAt(bytes: Buffer, start: number): { frame?: Frame; end: number } {
    const headers = new Map<string, string>();
    let at = start, command: string | undefined;
    while (true) {
      const lineEnd = bytes.indexOf(LF, at);
      if (lineEnd < 0) return { end: bytes.length };
      const line = bytes.toString("utf8", at, bytes[lineEnd - 1] === CR ? lineEnd - 1 : lineEnd);
      at = lineEnd + 1;
      if (command === undefined) {
        if (!COMMANDS.includes(command = line)) throw new Error("what it sent is not STOMP");
      } else if (line) {
        const colon = line.indexOf(":"), name = unescaped(line.slice(0, colon));
        if (!headers.has(name)) headers.set(name, unescaped(line.slice(colon + 1)));
      } else break;
    }
    const length = headers.get("content-length");
    if (length !== undefined && !/^\d+$/.test(length)) throw new Error("a frame's content-length is not a number");
    const end = length === undefined ? bytes.indexOf(this.#terminator, at) : at + Number(length);
    if (end < 0 || end >= bytes.length) return { end: Math.max(end, bytes.length) + 1 };
    if (bytes[end] !== NUL) throw new Error("a frame's content-length is wrong");
    return { frame: { command, headers, body: bytes.subarray(at, end) }, end: end + 1 };
  }
}

function unescaped(text: string): string {
  return text.includes("\\") ? text.replace(/\\[nrc\\]/g, (escape) => UNESCAPED[escape]) : text;
}
