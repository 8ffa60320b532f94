import type { Batch } from "../../engine/batch.ts";
import { bytesColumn, dictionaryColumn, flatColumn } from "../../engine/column.ts";
import type { ProtocolVersion } from "./connect.ts";
import { headersColumn } from "../headers.ts";
import { malformed, readProperties } from "./properties.ts";
import { TopicTable, UNWANTED } from "./topic_table.ts";

const BUFFER_BYTES = 128 * 1024;
/** No packet that is kept or answered is shorter than 4 bytes. */
const MAX_PACKETS = BUFFER_BYTES / 4 + 1;

const CONNACK = 2, PUBLISH = 3, PUBACK = 4, PUBREC = 5, PUBREL = 6, PUBCOMP = 7, PINGRESP = 13;
const ACCEPTED = 0;

/** What one read from the broker held. */
export interface Lifted {
  /** `message`, `topic`, `retained` and `headers`. */
  readonly messages: Batch;
  /** To send once the messages are safe. */
  readonly acknowledgements: Uint8Array;
  readonly unreleasedChanged: boolean;
  /** Packets that are for mqtt.js. */
  readonly others: Uint8Array[];
}

export interface ReaderOptions {
  readonly version: ProtocolVersion;
  readonly filters: readonly string[];
  /** QoS 2 packets that were taken and not yet released. It lasts as long as the broker's session. */
  readonly unreleased: Set<number>;
}

/** Lifts the PUBLISH packets out of a connection's bytes in bulk, with no string or object for each message. */
export class PublishReader {
  readonly #options: ReaderOptions;
  readonly #topics: TopicTable;
  readonly #usual = new Uint8Array(BUFFER_BYTES);
  /** Larger than usual only while it holds one large packet. */
  #buffer = this.#usual;
  #filled = 0;
  readonly #offsets = new Uint32Array(MAX_PACKETS + 1);
  readonly #codes = new Int32Array(MAX_PACKETS);
  readonly #retained = new Uint8Array(MAX_PACKETS);
  readonly #acks = new Uint8Array(4 * MAX_PACKETS);

  constructor(options: ReaderOptions) {
    this.#options = options;
    this.#topics = new TopicTable(options.filters);
  }

  /** Where the next bytes from the broker go. */
  space(): Uint8Array {
    return this.#buffer.subarray(this.#filled);
  }

  /** Takes the whole packets, now that `count` more bytes are in {@link space}. */
  lift(count: number): Lifted {
    const buffer = this.#buffer, filled = this.#filled + count, { version, unreleased } = this.#options;
    const offsets = this.#offsets, codes = this.#codes, retained = this.#retained, acks = this.#acks;
    const topics = this.#topics, others: Uint8Array[] = [], headers: string[] = [];
    topics.renewIfFull();
    let at = 0, rows = 0, ackBytes = 0, pendingSize = 0, unreleasedChanged = false;
    while (at < filled) {
      let body = at + 1, length = 0, byte = 0x80;
      for (let shift = 0; byte & 0x80 && body < filled; shift += 7) {
        if (shift > 21) throw malformed();
        length |= ((byte = buffer[body++]) & 0x7f) << shift;
      }
      if (byte & 0x80) break;
      const end = body + length, header = buffer[at], kind = header >> 4;
      if (end > filled) {
        pendingSize = end - at;
        break;
      }
      let answer = 0, id = 0;
      if (kind === PUBLISH) {
        const qos = (header >> 1) & 3, topicEnd = body + 2 + (buffer[body] << 8 | buffer[body + 1]);
        let payload = qos ? topicEnd + 2 : topicEnd, properties;
        if (version === 5) {
          payload = buffer[payload] === 0 ? payload + 1 : (properties = readProperties(buffer, payload, end)).end;
        }
        if (length < 2 || payload > end || qos === 3) throw malformed();
        if (qos) {
          id = buffer[topicEnd] << 8 | buffer[topicEnd + 1];
          answer = qos === 1 ? PUBACK : PUBREC;
        }
        const code = qos === 2 && unreleased.has(id) ? UNWANTED : topics.codeOf(buffer, body + 2, topicEnd);
        if (qos === 2) {
          unreleased.add(id);
          unreleasedChanged = true;
        }
        if (code !== UNWANTED) {
          // Payloads gather at the front of the buffer, over packets that are done with.
          buffer.copyWithin(offsets[rows], payload, end);
          if (properties?.headers) headers[rows] = properties.headers;
          codes[rows] = code;
          retained[rows] = header & 1;
          offsets[rows + 1] = offsets[rows] + end - payload;
          rows++;
        }
      } else if (kind === PUBREL) {
        if (length < 2) throw malformed();
        id = buffer[body] << 8 | buffer[body + 1];
        answer = PUBCOMP;
        if (unreleased.delete(id)) unreleasedChanged = true;
      } else if (kind !== PINGRESP) {
        const sessionIsNew = kind === CONNACK && (buffer[body] & 1) === 0 && buffer[body + 1] === ACCEPTED;
        if (sessionIsNew && unreleased.size) {
          unreleased.clear();
          unreleasedChanged = true;
        }
        others.push(buffer.slice(at, end));
      }
      if (answer) {
        acks[ackBytes++] = answer << 4;
        acks[ackBytes++] = 2;
        acks[ackBytes++] = id >> 8;
        acks[ackBytes++] = id;
      }
      at = end;
    }
    const messages = this.#messages(rows, headers);
    this.#keepRest(at, filled, pendingSize);
    return { messages, acknowledgements: acks.slice(0, ackBytes), unreleasedChanged, others };
  }

  #keepRest(from: number, to: number, pendingSize: number): void {
    const buffer = this.#buffer;
    if (pendingSize <= BUFFER_BYTES) this.#buffer = this.#usual;
    else if (pendingSize !== buffer.length) this.#buffer = new Uint8Array(pendingSize);
    if (from > 0 || this.#buffer !== buffer) this.#buffer.set(buffer.subarray(from, to));
    this.#filled = to - from;
  }

  #messages(rows: number, headers: readonly string[]): Batch {
    const offsets = this.#offsets.slice(0, rows + 1);
    return {
      length: rows,
      columns: [
        bytesColumn("binary", this.#buffer.slice(0, offsets[rows]), offsets),
        dictionaryColumn(this.#codes.slice(0, rows), this.#topics.dictionary),
        flatColumn("boolean", this.#retained.slice(0, rows)),
        headersColumn(rows, headers),
      ],
    };
  }
}
