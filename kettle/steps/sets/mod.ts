import type { KettleStep } from "../../step.ts";
import { fuzzyMatch } from "./fuzzy_match.ts";
import { analyticQuery, groupBy, memoryGroupBy } from "./grouping.ts";
import { append, joinRows, mergeJoin, multiwayMergeJoin } from "./joining.ts";
import { mergeRows } from "./merge_rows.ts";
import { addSequence, detectEmptyStream, detectLastRow, fieldsChangeSequence, sampleRows } from "./numbering.ts";
import { randomValue } from "./random_value.ts";
import { cloneRow, denormaliser, flattener, normaliser, splitFieldToRows } from "./reshaping.ts";
import { sortedMerge, sortRows } from "./sorting.ts";
import { streamLookup } from "./stream_lookup.ts";
import { uniqueRows, uniqueRowsByHashSet } from "./unique.ts";
import { validator } from "./validator.ts";
import { blockingStep, blockUntilStepsFinish, delayRow } from "./waiting.ts";

export const SET_STEPS: readonly KettleStep[] = [
  fuzzyMatch,
  groupBy,
  memoryGroupBy,
  analyticQuery,
  mergeJoin,
  mergeRows,
  append,
  joinRows,
  multiwayMergeJoin,
  addSequence,
  fieldsChangeSequence,
  sampleRows,
  detectLastRow,
  detectEmptyStream,
  randomValue,
  normaliser,
  denormaliser,
  flattener,
  splitFieldToRows,
  cloneRow,
  sortRows,
  sortedMerge,
  streamLookup,
  uniqueRows,
  uniqueRowsByHashSet,
  validator,
  blockUntilStepsFinish,
  blockingStep,
  delayRow,
];
