import type { KettleStep } from "../../step.ts";
import { formula } from "./formula.ts";
import { janino, javaFilter } from "./janino.ts";
import { javascript } from "./javascript.ts";

export const CODE_STEPS: readonly KettleStep[] = [javascript, formula, janino, javaFilter];
