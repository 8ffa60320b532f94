const FIRST_MS = 100;
const LONGEST_MS = 5000;

/** How long to wait after this many failures in a row. The jitter keeps many clients from retrying together. */
export function backoffMs(failures: number): number {
  return Math.round(Math.min(FIRST_MS * 2 ** (failures - 1), LONGEST_MS) * (0.75 + Math.random() / 4));
}
