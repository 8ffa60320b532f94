import { Buffer } from "node:buffer";

const SUBSCRIPTION_ID = 0x0b, USER_PROPERTY = 0x26;
/** The properties of a PUBLISH that have a fixed size. The others begin with their length. */
const SIZES: Readonly<Record<number, number>> = { 0x01: 1, 0x02: 4, 0x23: 2 };

/** Reads the MQTT 5 properties at `start`: where they end, and the user properties as JSON if there are any. */
export function readProperties(bytes: Uint8Array, start: number, limit: number): { end: number; headers?: string } {
  const buffer = Buffer.from(bytes.buffer, bytes.byteOffset, limit), headers = new Map<string, string[]>();
  let at = start;
  const varint = (): number => {
    for (let shift = 0, value = 0; shift <= 21 && at < limit; shift += 7) {
      value |= (buffer[at] & 0x7f) << shift;
      if (buffer[at++] < 0x80) return value;
    }
    throw malformed();
  };
  const text = (): string => buffer.toString("utf8", at + 2, at += 2 + (buffer[at] << 8 | buffer[at + 1]));
  const end = varint() + at;
  if (end > limit) throw malformed();
  while (at < end) {
    const id = buffer[at++];
    if (id === USER_PROPERTY) headers.getOrInsert(text(), []).push(text());
    else if (id === SUBSCRIPTION_ID) varint();
    else if (SIZES[id]) at += SIZES[id];
    else text();
  }
  if (at > end) throw malformed();
  const entries = Array.from(headers, ([name, values]) => [name, values.length > 1 ? values : values[0]]);
  return { end, headers: entries.length ? JSON.stringify(Object.fromEntries(entries)) : undefined };
}

export function malformed(): Error {
  return new Error("what it sent is not MQTT");
}
