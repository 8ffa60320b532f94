// ActiveMQ's Java client keeps text in modified UTF-8, which a broker may hand to and from STOMP unconverted. It differs
// from UTF-8 in NUL, which takes two bytes, and in characters such as emoji, which take three for each surrogate.
import { Buffer, isUtf8 } from "node:buffer";

const MODIFIED = /\xc0\x80|\xed[\xa0-\xaf][\x80-\xbf]\xed[\xb0-\xbf][\x80-\xbf]/g;

export function fromJavaText(bytes: Buffer): Buffer {
  if (isUtf8(bytes)) return bytes;
  const converted = bytes.toString("latin1").replace(MODIFIED, (found) => {
    const unit = (at: number): number =>
      0xd000 | (found.charCodeAt(at + 1) & 0x3f) << 6 | found.charCodeAt(at + 2) & 0x3f;
    return found.length === 2 ? "\0" : Buffer.from(String.fromCharCode(unit(0), unit(3))).toString("latin1");
  });
  return Buffer.from(converted, "latin1");
}

export function toJavaText(text: string): Buffer {
  const converted = Buffer.from(text).toString("latin1").replace(/[\xf0-\xf4][\x80-\xbf]{3}/g, (found) => {
    const pair = Buffer.from(found, "latin1").toString();
    const bytesOf = (unit: number): number[] => [0xed, 0x80 | unit >> 6 & 0x3f, 0x80 | unit & 0x3f];
    return String.fromCharCode(...bytesOf(pair.charCodeAt(0)), ...bytesOf(pair.charCodeAt(1)));
  });
  return Buffer.from(converted, "latin1");
}
