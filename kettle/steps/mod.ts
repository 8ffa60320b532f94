import type { KettleStep } from "../step.ts";
import { CODE_STEPS } from "./code/mod.ts";
import { CONTROL_STEPS } from "./control/mod.ts";
import { DATABASE_STEPS } from "./databases/mod.ts";
import { FILE_STEPS } from "./files/mod.ts";
import { ROW_STEPS } from "./rows/mod.ts";
import { SET_STEPS } from "./sets/mod.ts";
import { STREAMING_STEPS } from "./streaming/mod.ts";

export const KETTLE_STEPS: readonly KettleStep[] = [
  ...ROW_STEPS,
  ...CODE_STEPS,
  ...SET_STEPS,
  ...FILE_STEPS,
  ...DATABASE_STEPS,
  ...STREAMING_STEPS,
  ...CONTROL_STEPS,
];

const BY_ID = new Map(KETTLE_STEPS.flatMap((step) => step.ids.map((id) => [id.toLowerCase(), step] as const)));

export function kettleStepOf(id: string): KettleStep | undefined {
  return BY_ID.get(id.toLowerCase());
}
