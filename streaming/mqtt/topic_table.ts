import { Buffer } from "node:buffer";
import { covers } from "./topics.ts";

/** The code of a topic that no filter matches. A session may still hold messages for a filter that an edit dropped. */
export const UNWANTED = -1;
const MAX_TOPICS = 65_536;
const MAX_BYTES = 4 * 2 ** 20;

interface Known {
  readonly bytes: Uint8Array;
  readonly code: number;
}

/** Finds a topic's dictionary code from its bytes, making a string only the first time that it is seen. */
export class TopicTable {
  dictionary: string[] = [];
  readonly #filters: readonly string[];
  /** The last topic seen with each hash. */
  #recent = new Map<number, Known>();
  #codes = new Map<string, number>();
  #bytes = 0;

  constructor(filters: readonly string[]) {
    this.#filters = filters;
  }

  /** Begins a new dictionary if this one is full, as when every message has a topic of its own. */
  renewIfFull(): void {
    if (this.#codes.size < MAX_TOPICS && this.#bytes < MAX_BYTES) return;
    [this.dictionary, this.#recent, this.#codes, this.#bytes] = [[], new Map(), new Map(), 0];
  }

  codeOf(buffer: Uint8Array, start: number, end: number): number {
    let hash = 0;
    for (let at = start; at < end; at++) hash = Math.imul(hash ^ buffer[at], 0x01000193);
    hash >>= 2;
    const known = this.#recent.get(hash);
    if (known?.bytes.length === end - start) {
      let at = start;
      while (at < end && buffer[at] === known.bytes[at - start]) at++;
      if (at === end) return known.code;
    }
    const bytes = buffer.slice(start, end), topic = Buffer.from(bytes).toString();
    let code = this.#codes.get(topic);
    if (code === undefined) {
      code = this.#filters.some((filter) => covers(filter, topic)) ? this.dictionary.push(topic) - 1 : UNWANTED;
      this.#codes.set(topic, code);
      this.#bytes += bytes.length;
    }
    this.#recent.set(hash, { bytes, code });
    return code;
  }
}
