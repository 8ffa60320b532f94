import type { KettleStep } from "../../step.ts";
import { javascript } from "./javascript.ts";

export const CODE_STEPS: readonly KettleStep[] = [javascript];
