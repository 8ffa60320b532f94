import type { KettleStep } from "../../step.ts";
import { csvInput } from "./csv_input.ts";

export const FILE_STEPS: readonly KettleStep[] = [csvInput];
