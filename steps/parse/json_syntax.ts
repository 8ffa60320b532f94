// Each function checks one piece of JSON that begins at `at`, and returns where it ends. The text must be followed by
// a zero byte: that is valid nowhere in JSON, so it stops every loop and none needs to test for the end.

export const MAX_DEPTH = 500;

const QUOTE = 0x22, COMMA = 0x2c, MINUS = 0x2d, POINT = 0x2e, ZERO = 0x30, BACKSLASH = 0x5c;
const OPEN_ARRAY = 0x5b, CLOSE_ARRAY = 0x5d, OPEN_OBJECT = 0x7b, CLOSE_OBJECT = 0x7d;
const LETTER_F = 0x66, LETTER_N = 0x6e, LETTER_T = 0x74;
const SPACE = 0x20, PLUS = 0x2b, COLON = 0x3a, LETTER_E = 0x65, LETTER_U = 0x75;

/** Unpack these into local constants, which compile to immediates; exported and imported bindings do not. */
export const BYTES = {
  QUOTE,
  COMMA,
  COLON,
  MINUS,
  POINT,
  ZERO,
  BACKSLASH,
  OPEN_ARRAY,
  CLOSE_ARRAY,
  OPEN_OBJECT,
  CLOSE_OBJECT,
  LETTER_F,
  LETTER_N,
  LETTER_T,
} as const;

/** Why a message cannot be read. Not an `Error`, whose stack trace would make a flood of bad messages costly. */
export class JsonFault {
  /** Without a reason, the byte at `at` is not allowed there. */
  constructor(readonly at: number, readonly reason?: string) {}
}

export function skipSpace(bytes: Uint8Array, at: number): number {
  return bytes[at] > SPACE ? at : skipSomeSpace(bytes, at);
}

function skipSomeSpace(bytes: Uint8Array, at: number): number {
  while (bytes[at] === SPACE || bytes[at] === 0x0a || bytes[at] === 0x0d || bytes[at] === 0x09) at++;
  return at;
}

/** `depth` counts the objects and arrays around the value. */
export function skipValue(bytes: Uint8Array, at: number, depth: number): number {
  const first = bytes[at];
  if (first === QUOTE) return skipString(bytes, at);
  return first < OPEN_ARRAY ? skipNumber(bytes, at) : skipOther(bytes, at, depth);
}

function skipOther(bytes: Uint8Array, at: number, depth: number): number {
  const first = bytes[at];
  if (first !== OPEN_OBJECT && first !== OPEN_ARRAY) {
    const word = first === LETTER_T ? "true" : first === LETTER_F ? "false" : "null";
    for (let i = 0; i < word.length; i++, at++) if (bytes[at] !== word.charCodeAt(i)) throw new JsonFault(at);
    return at;
  }
  const close = first === OPEN_OBJECT ? CLOSE_OBJECT : CLOSE_ARRAY;
  for (at = firstMember(bytes, at, depth); bytes[at] !== close; at = nextMember(bytes, at, close)) {
    if (first === OPEN_OBJECT) at = skipColon(bytes, skipString(bytes, at));
    at = skipValue(bytes, at, depth + 1);
  }
  return at + 1;
}

/** From an opening bracket to the first member, or to the closing bracket. */
export function firstMember(bytes: Uint8Array, at: number, depth: number): number {
  if (depth >= MAX_DEPTH) throw new JsonFault(at, `The JSON is nested more than ${MAX_DEPTH} levels deep`);
  return skipSpace(bytes, at + 1);
}

/** From the end of a member to the next one, or to the closing bracket. */
export function nextMember(bytes: Uint8Array, at: number, close: number): number {
  at = skipSpace(bytes, at);
  if (bytes[at] === close) return at;
  if (bytes[at] !== COMMA) throw new JsonFault(at);
  at = skipSpace(bytes, at + 1);
  if (bytes[at] === close) throw new JsonFault(at);
  return at;
}

/** From the end of a key to its value. */
export function skipColon(bytes: Uint8Array, at: number): number {
  at = skipSpace(bytes, at);
  if (bytes[at] !== COLON) throw new JsonFault(at);
  return skipSpace(bytes, at + 1);
}

export function skipString(bytes: Uint8Array, at: number): number {
  if (bytes[at] !== QUOTE) throw new JsonFault(at);
  for (;;) {
    const byte = bytes[++at];
    if (byte === QUOTE) return at + 1;
    if (byte === BACKSLASH) at = skipEscape(bytes, at + 1) - 1;
    else if (byte < SPACE) throw new JsonFault(at);
  }
}

function skipEscape(bytes: Uint8Array, at: number): number {
  if (bytes[at] !== LETTER_U) return skipOneOf(bytes, at, '"\\/bfnrt');
  for (let i = 1; i <= 4; i++) skipOneOf(bytes, at + i, "0123456789abcdefABCDEF");
  return at + 5;
}

function skipOneOf(bytes: Uint8Array, at: number, allowed: string): number {
  if (!allowed.includes(String.fromCharCode(bytes[at]))) throw new JsonFault(at);
  return at + 1;
}

function skipNumber(bytes: Uint8Array, at: number): number {
  if (bytes[at] === MINUS) at++;
  at = bytes[at] === ZERO ? at + 1 : skipDigits(bytes, at);
  if (bytes[at] === POINT) at = skipDigits(bytes, at + 1);
  if ((bytes[at] | 0x20) !== LETTER_E) return at;
  return skipDigits(bytes, bytes[at + 1] === PLUS || bytes[at + 1] === MINUS ? at + 2 : at + 1);
}

function skipDigits(bytes: Uint8Array, start: number): number {
  let at = start;
  while ((bytes[at] - ZERO) >>> 0 < 10) at++;
  if (at === start) throw new JsonFault(at);
  return at;
}
