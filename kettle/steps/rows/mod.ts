import type { KettleStep } from "../../step.ts";
import { filterRows, switchCase } from "./branching.ts";
import { calculator } from "./calculator.ts";
import { checksum } from "./checksum.ts";
import { concatFields } from "./concat_fields.ts";
import { addConstants, dataGrid, rowGenerator } from "./constants.ts";
import { numberRange, valueMapper } from "./mapping_values.ts";
import { selectValues } from "./select_values.ts";
import { coalesce, ifNull, nullIf, setValueConstant, setValueField } from "./setting_values.ts";
import { fieldSplitter, regexEval } from "./splitting.ts";
import { replaceString, stringCut, stringOperations } from "./strings.ts";

export const ROW_STEPS: readonly KettleStep[] = [
  dataGrid,
  rowGenerator,
  addConstants,
  selectValues,
  filterRows,
  switchCase,
  calculator,
  replaceString,
  stringOperations,
  stringCut,
  concatFields,
  fieldSplitter,
  regexEval,
  valueMapper,
  numberRange,
  ifNull,
  nullIf,
  setValueConstant,
  setValueField,
  coalesce,
  checksum,
];
