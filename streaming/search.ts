/** The first index in `[0, length)` that passes a test which, once true, stays true; `length` if none does. */
export function firstIndexWhere(length: number, passes: (index: number) => boolean): number {
  let low = 0, high = length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (passes(middle)) high = middle;
    else low = middle + 1;
  }
  return low;
}
