import * as z from "zod";
import { noteSecret } from "./variables.ts";

/** Pentaho's and Hop's tools all mask passwords with this one public number. */
const MASK = 933910847463829827159347601486730416058n;

/** A password as it is, or the one behind the `Encrypted 2be98…` that those tools write. */
export function unmasked(text: string): string {
  const [isMasked, sign, digits] = /^Encrypted (-?)([\da-f]*)$/.exec(text) ?? [];
  if (!isMasked) return text;
  const number = digits ? (BigInt(`0x${digits}`) * (sign ? -1n : 1n)) ^ MASK : 0n;
  if (number === 0n) return "";
  // The bytes were read as one signed number.
  const length = ((number < 0n ? ~number : number).toString(2).length >> 3) + 1;
  const hex = BigInt.asUintN(8 * length, number).toString(16).padStart(2 * length, "0");
  return new TextDecoder().decode(Uint8Array.fromHex(hex));
}

/** Once checked, its value is kept out of every message. */
export const passwordOption = z.string().overwrite((text) => {
  const password = unmasked(text);
  for (const secret of [text, password]) noteSecret(secret);
  return password;
});
