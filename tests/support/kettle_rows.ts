import { dataGrid, ktr, refusalsOf, runKtr } from "./kettle.ts";

type Fields = Parameters<typeof dataGrid>[1];

function gridAnd(fields: Fields, rows: unknown[][], steps: object[]) {
  return ktr([dataGrid("grid", fields, rows), ...steps.map((step, i) => ({ name: `s${i}`, type: "", ...step }))]);
}

/** The rows that leave the last of the steps after a Data grid. */
export async function rowsAfter(fields: Fields, rows: unknown[][], ...steps: object[]) {
  return (await runKtr(gridAnd(fields, rows, steps))).rows[`s${steps.length - 1}`];
}

export function refusalAfter(fields: Fields, step: object) {
  return refusalsOf(gridAnd(fields, [], [step]));
}
