import type { KettleStep } from "../../step.ts";

export const DATABASE_STEPS: readonly KettleStep[] = [];
