import { SamovarError } from "../errors.ts";
import type { Overload } from "./declaration.ts";

/** The UTF-16 units, or bytes, of any one value that a function builds. */
export const MAX_RESULT_LENGTH = 16_000_000;
/** What the functions of one expression may add to the length of their operands over one batch. */
export const MAX_GROWTH_PER_BATCH = 64_000_000;

export function checkLength(length: number): void {
  if (length <= MAX_RESULT_LENGTH) return;
  throw new SamovarError("out_of_range", `a computed value may be at most ${MAX_RESULT_LENGTH} characters long`);
}

export function refuseGrowth(): never {
  const message = `an expression may add at most ${MAX_GROWTH_PER_BATCH} characters to one batch of rows`;
  throw new SamovarError("out_of_range", message);
}

/** Joins two texts, unless the result would be too long. */
export function appended(text: string, more: string): string {
  checkLength(text.length + more.length);
  return text + more;
}

/** Marks an overload whose result can be much longer than its operands, so that the limits apply to it. */
export function growing(overload: Overload): Overload {
  return { ...overload, grows: true };
}
