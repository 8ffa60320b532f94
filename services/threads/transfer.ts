import type { Batch } from "../../engine/batch.ts";
import { bytesColumn, type Column, flatColumn, type FlatValues } from "../../engine/column.ts";
import type { Type, Value } from "../../engine/types.ts";
import { Decimal } from "../../engine/values/decimal.ts";
import { DictionaryReceiver, DictionarySender, MergedDictionary, type SentCodes } from "./dictionaries.ts";

/** A batch between threads. It has bare buffers, because Deno visits each element of a typed array in a message. */
export interface SentBatch {
  /** Batches on one route have the same fields, and mostly the same dictionaries. */
  readonly route: string;
  readonly length: number;
  readonly columns: readonly SentColumn[];
  readonly messages?: ArrayBuffer;
}

type SentColumn = { readonly type: Type; readonly nulls?: ArrayBuffer } & SentValues;

type SentValues =
  | SentCodes
  | { readonly bytes: ArrayBuffer; readonly offsets: ArrayBuffer }
  | { readonly array: ArrayBuffer; readonly width: keyof typeof ARRAYS }
  | { readonly values: readonly unknown[] };

const ARRAYS = { 1: Uint8Array, 4: Int32Array, 8: Float64Array };

/** By route and column. */
export type MergedDictionaries = Map<string, MergedDictionary>;

/** One direction between two threads. Every batch that is packed must be unpacked, and in the same order. */
export class Packer {
  readonly #senders = new Map<string, DictionarySender>();

  /** Adds the buffers to hand over to `transfer`. They are copies, since others may still read the columns. */
  pack({ length, columns, messages }: Batch, route: string, transfer: ArrayBuffer[]): SentBatch {
    const handed = (buffer: ArrayBuffer): ArrayBuffer => (transfer.push(buffer), buffer);
    const valuesOf = (column: Column, index: number): SentValues => {
      if (column.encoding === "dictionary") {
        const sent = this.#senders.getOrInsertComputed(`${index} ${route}`, () => new DictionarySender()).send(column);
        return (handed(sent.codes), sent);
      }
      if (column.encoding === "bytes") {
        const [first] = column.offsets, offsets = column.offsets.map((offset) => offset - first);
        const bytes = copyOf(column.bytes.subarray(first, first + offsets[length]));
        return { bytes: handed(bytes), offsets: handed(offsets.buffer) };
      }
      const { type, values } = column;
      if (!Array.isArray(values)) {
        return { array: handed(copyOf(values)), width: values.BYTES_PER_ELEMENT as 1 | 4 | 8 };
      }
      return { values: type === "binary" ? values.map((value) => value && copyOf(value as Uint8Array)) : values };
    };
    return {
      route,
      length,
      columns: columns.map((column, index) => ({
        type: column.type,
        nulls: column.nulls ? handed(copyOf(column.nulls)) : undefined,
        ...valuesOf(column, index),
      })),
      messages: messages && handed(copyOf(messages)),
    };
  }
}

export class Unpacker {
  readonly #receivers = new Map<string, DictionaryReceiver>();

  constructor(private readonly dictionaries: MergedDictionaries = new Map()) {}

  unpack({ route, length, columns, messages }: SentBatch): Batch {
    return {
      length,
      columns: columns.map((column, index) => this.#column(column, `${index} ${route}`)),
      messages: messages && new Int32Array(messages),
    };
  }

  #column(sent: SentColumn, key: string): Column {
    const { type } = sent, nulls = sent.nulls ? new Uint8Array(sent.nulls) : null;
    if ("array" in sent) return flatColumn(type, new ARRAYS[sent.width](sent.array), nulls);
    if ("values" in sent) return flatColumn(type, revived(type, sent.values), nulls);
    if ("bytes" in sent) {
      return bytesColumn(type as "string" | "binary", new Uint8Array(sent.bytes), new Uint32Array(sent.offsets), nulls);
    }
    const merged = this.dictionaries.getOrInsertComputed(key, () => new MergedDictionary());
    return this.#receivers.getOrInsertComputed(key, () => new DictionaryReceiver(merged)).receive(sent, nulls);
  }
}

function copyOf({ buffer, byteOffset, byteLength }: ArrayBufferView): ArrayBuffer {
  return new Uint8Array(buffer, byteOffset, byteLength).slice().buffer;
}

/** A clone has lost its class. */
function revived(type: Type, values: readonly unknown[]): FlatValues {
  if (type === "binary") return (values as (ArrayBuffer | null)[]).map((value) => value && new Uint8Array(value));
  if (type !== "decimal") return values as Value[];
  return (values as (Decimal | null)[]).map((value) => value && new Decimal(value.units, value.scale));
}
