// Rows mostly come in order of event time, so those of one slice are found as runs, with no division for each.

/** The first row from `row` on whose time is outside `[from, to)`, or whose watermark has reached `closesAt`. */
export function endOfRun(
  [times, watermarks]: readonly [Float64Array, Float64Array],
  row: number,
  { from, to, closesAt }: Record<"from" | "to" | "closesAt", number>,
): number {
  while (row < times.length && times[row] >= from && times[row] < to && watermarks[row] < closesAt) row++;
  return row;
}

export type RowRun = readonly [from: number, to: number];

export function rowsIn(runs: readonly RowRun[]): Int32Array {
  const rows = new Int32Array(runs.reduce((sum, [from, to]) => sum + to - from, 0));
  let at = 0;
  for (const [from, to] of runs) for (let row = from; row < to; row++) rows[at++] = row;
  return rows;
}
