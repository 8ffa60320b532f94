import assert from "node:assert/strict";
import { Buffer } from "node:buffer";

/** Reads the thin driver's results, sharing no code with the server. Names in the head must be ASCII. */
export function thinReader(body: Uint8Array) {
  const buffer = Buffer.from(body);
  let at = 0;
  const take = (count: number) => (assert.ok(at + count <= buffer.length), buffer.subarray(at, at += count));
  const int = () => take(4).readInt32BE(), long = () => take(8).readBigInt64BE(), flag = () => take(1)[0] !== 0;
  const bytes = (count = int()) => count < 0 ? null : take(count), text = () => bytes()?.toString();
  const utf = () => take(take(2).readUInt16BE()).toString();
  const values: Record<number, () => unknown> = {
    1: () => take(8).readDoubleBE(),
    2: text,
    3: () => new Date(Number(long())),
    4: flag,
    5: long,
    6: text,
    8: () => Uint8Array.from(bytes()!),
    9: () => ({ ms: long(), nanos: int() }),
  };
  function head() {
    const [service, , id] = [utf(), utf(), utf(), utf(), utf()];
    const columns = Array.from({ length: int() }, () => {
      const [type, storage, name] = [int(), int(), text()];
      assert.equal(storage, 0);
      for (const read of [int, int, text, text, text, text, text, text, int, flag]) read();
      for (const read of [text, flag, int, flag, flag, flag, text, text, flag]) read();
      return { type, name };
    });
    return { service, id, columns };
  }
  function result() {
    const { columns, ...names } = head(), rows = [];
    while (at < buffer.length) rows.push(columns.map(({ type }) => flag() ? null : values[type]()));
    return { ...names, columns, rows };
  }
  return { utf, head, result };
}
