import type { KettleStep } from "../../step.ts";
import { dummy } from "./dummy.ts";
import { jobExecutor, transExecutor } from "./executors.ts";
import { abort, writeToLog } from "./logging.ts";
import { mapping, mappingInput, mappingOutput } from "./mapping.ts";
import { rowsFromResult, rowsToResult } from "./results.ts";
import { systemInfo } from "./system_info.ts";
import { getVariable, setVariable } from "./variables.ts";

export const CONTROL_STEPS: readonly KettleStep[] = [
  dummy,
  writeToLog,
  abort,
  getVariable,
  setVariable,
  systemInfo,
  rowsToResult,
  rowsFromResult,
  transExecutor,
  jobExecutor,
  mapping,
  mappingInput,
  mappingOutput,
];
