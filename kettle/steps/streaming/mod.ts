import type { KettleStep } from "../../step.ts";

export const STREAMING_STEPS: readonly KettleStep[] = [];
