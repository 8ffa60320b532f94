import type { KettleStep } from "../../step.ts";

export const CODE_STEPS: readonly KettleStep[] = [];
