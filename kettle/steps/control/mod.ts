import type { KettleStep } from "../../step.ts";
import { dummy } from "./dummy.ts";

export const CONTROL_STEPS: readonly KettleStep[] = [dummy];
