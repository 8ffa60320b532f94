import type { KettleStep } from "../../step.ts";

export const FILE_STEPS: readonly KettleStep[] = [];
