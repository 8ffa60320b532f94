const MAX_KEPT_BYTES = 1024 * 1024;

/** Memory that one synchronous decoding borrows, so that each batch need not allocate its own. */
export class Scratch {
  #kept?: ArrayBuffer;

  /** At least that many bytes, holding whatever the last borrower left. */
  borrow(bytes: number): ArrayBuffer {
    return bytes > MAX_KEPT_BYTES ? new ArrayBuffer(bytes) : this.#kept ??= new ArrayBuffer(MAX_KEPT_BYTES);
  }
}
