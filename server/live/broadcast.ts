import { Buffer } from "node:buffer";
import type { Writable } from "node:stream";
// @ts-types="@types/ws"
import type { WebSocket } from "ws";

/** The most that is joined for one write. Beside sending more than this, a write's fixed cost is nothing. */
export const BUNDLE_BYTES = 0xffff;
const FINAL_TEXT = 0x81;
/** In place of a length, this says that one of 16 bits follows. */
const LONG = 126;
const AS_TEXT = { binary: false };

/** What a socket is sent text through. */
export type TextSocket = Pick<WebSocket, "send" | "readyState" | "OPEN">;

/** A run of text messages. All the sockets that are given the same run in one turn hold the same bundle. */
class Bundle {
  readonly size: number;
  readonly #texts: readonly Uint8Array[];
  readonly #longer = new Map<Uint8Array, Bundle>();
  #framed?: Buffer;

  constructor(texts: readonly Uint8Array[] = []) {
    this.#texts = texts;
    this.size = texts.reduce((sum, { length }) => sum + length, 0);
  }

  get framed(): Buffer {
    return this.#framed ??= Buffer.concat(this.#texts.flatMap((text) => [headerOf(text), text]));
  }

  with(text: Uint8Array): Bundle {
    let longer = this.#longer.get(text);
    if (!longer) this.#longer.set(text, longer = new Bundle([...this.#texts, text]));
    return longer;
  }
}

/** RFC 6455, section 5.2. A server masks nothing, and this one compresses nothing, so it suits every socket. */
function headerOf({ length }: Uint8Array): Uint8Array {
  return length < LONG ? Uint8Array.of(FINAL_TEXT, length) : Uint8Array.of(FINAL_TEXT, LONG, length >> 8, length);
}

/** Sends text to many sockets: it is framed once, and all that a socket is given in one turn goes in one write. */
export class Broadcast {
  #empty = new Bundle();
  #waiting: Outbox[] = [];

  /** `stream` is what the socket runs over. */
  outbox(socket: TextSocket, stream: Writable): Outbox {
    return new Outbox(socket, stream, (outbox) => {
      if (this.#waiting.push(outbox) === 1) setImmediate(() => this.#flush());
      return this.#empty;
    });
  }

  #flush(): void {
    const waiting = this.#waiting;
    [this.#waiting, this.#empty] = [[], new Bundle()];
    for (const outbox of waiting) outbox.flush();
  }
}

/** One socket's part in a broadcast. */
export class Outbox {
  #bundle?: Bundle;

  constructor(
    private readonly socket: TextSocket,
    private readonly stream: Writable,
    /** Gives an empty bundle, and sees to a flush at the end of the turn. */
    private readonly begin: (outbox: Outbox) => Bundle,
  ) {}

  /** Takes UTF-8 that will not change. */
  add(text: Uint8Array): void {
    if (this.#bundle && this.#bundle.size + text.length > BUNDLE_BYTES) this.flush();
    if (text.length > BUNDLE_BYTES) this.socket.send(text, AS_TEXT);
    else this.#bundle = (this.#bundle ?? this.begin(this)).with(text);
  }

  /** To be called before anything is sent on the socket itself, which would otherwise overtake. */
  flush(): void {
    if (this.#bundle && this.socket.readyState === this.socket.OPEN) this.stream.write(this.#bundle.framed);
    this.#bundle = undefined;
  }
}
