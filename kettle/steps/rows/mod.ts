import type { KettleStep } from "../../step.ts";

export const ROW_STEPS: readonly KettleStep[] = [];
