import type { KettleStep } from "../../step.ts";

export const SET_STEPS: readonly KettleStep[] = [];
