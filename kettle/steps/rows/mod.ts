import type { KettleStep } from "../../step.ts";
import { filterRows, switchCase } from "./branching.ts";
import { addConstants, dataGrid, rowGenerator } from "./constants.ts";
import { selectValues } from "./select_values.ts";

export const ROW_STEPS: readonly KettleStep[] = [
  dataGrid,
  rowGenerator,
  addConstants,
  selectValues,
  filterRows,
  switchCase,
];
