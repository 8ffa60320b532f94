import type { Buffer } from "node:buffer";
import { Decimal } from "../../engine/values/decimal.ts";
import { MAX_EXPONENT } from "../../sql/limits.ts";
import { PostgresError } from "./errors.ts";
import type { MessageWriter } from "./message_writer.ts";

// In binary, a numeric is its count of base-10,000 digits, the weight of the first, a sign, a scale and the digits.
const HEADER_BYTES = 8;
const NEGATIVE = 0x4000;

export function writeNumeric(out: MessageWriter, { units, scale }: Decimal): void {
  const fractionDigits = Math.ceil(scale / 4);
  const text = (units < 0n ? -units : units) + "0".repeat(4 * fractionDigits - scale);
  const digits: number[] = [];
  for (let end = text.length % 4 || 4; end <= text.length; end += 4) digits.push(Number(text.substring(end - 4, end)));
  const weight = units === 0n ? 0 : digits.length - fractionDigits - 1;
  while (digits.at(-1) === 0) digits.pop();
  out.int32(HEADER_BYTES + 2 * digits.length);
  out.int16(digits.length).int16(weight).int16(units < 0n ? NEGATIVE : 0).int16(scale);
  for (const digit of digits) out.int16(digit);
}

export function readNumeric(bytes: Buffer): Decimal {
  const malformed = (): Error => new PostgresError("invalid_binary_representation", "These bytes are not a numeric");
  if (bytes.length < HEADER_BYTES || bytes.length !== HEADER_BYTES + 2 * bytes.readUInt16BE()) throw malformed();
  const [count, sign, scale] = [0, 4, 6].map((at) => bytes.readUInt16BE(at)), weight = bytes.readInt16BE(2);
  if (sign !== 0 && sign !== NEGATIVE) {
    throw new PostgresError("numeric_value_out_of_range", "A decimal cannot be NaN or infinite");
  }
  const digits = Array.from({ length: count }, (_, i) => bytes.readUInt16BE(HEADER_BYTES + 2 * i));
  if (digits.some((digit) => digit > 9999)) throw malformed();
  const text = digits.map((digit) => String(digit).padStart(4, "0")).join("");
  const exponent = 4 * (weight + 1 - count);
  checkExponent(Math.max(Math.abs(exponent), scale));
  return Decimal.parse(`${sign ? "-" : ""}0${text}e${exponent}`).round(scale);
}

/** As for a literal, since a few bytes could otherwise stand for a great many digits. */
export function checkExponent(exponent: number): void {
  if (exponent <= MAX_EXPONENT) return;
  throw new PostgresError("program_limit_exceeded", `A value's exponent or scale may be at most ${MAX_EXPONENT}`);
}
