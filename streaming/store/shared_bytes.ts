import { Buffer } from "node:buffer";
import type { Write } from "./store.ts";

/** Room for all that a busy stream has waiting. Only the part that has been used is resident. */
const SHARED_BYTES = 32 * 2 ** 20;

/** Memory that the store's thread can read too. A message would copy each record twice, into memory that is new each time. */
export class SharedBytes {
  readonly #bytes = new Uint8Array(new SharedArrayBuffer(SHARED_BYTES));

  /** The writes with each record in one piece, here if there is room. They last until the next call. */
  place(groups: readonly (readonly Write[])[]): Write<Uint8Array>[][] {
    let used = 0;
    const joined = (parts: readonly Uint8Array[]): Uint8Array => {
      if (used + byteLength(parts) > SHARED_BYTES) return Buffer.concat(parts);
      const start = used;
      for (const part of parts) {
        this.#bytes.set(part, used);
        used += part.length;
      }
      return this.#bytes.subarray(start, used);
    };
    return groups.map((writes) =>
      writes.map((write) =>
        "put" in write && Array.isArray(write.data)
          ? { ...write, data: joined(write.data) }
          : write as Write<Uint8Array>
      )
    );
  }
}

export function byteLength(parts: readonly Uint8Array[]): number {
  return parts.reduce((bytes, part) => bytes + part.length, 0);
}
