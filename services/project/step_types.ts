import type { StepType } from "../../engine/step.ts";
import { STEPS } from "../../steps/mod.ts";
import { STREAMING_STEPS } from "../../streaming/mod.ts";

export const STEP_LOADERS = { ...STEPS, ...STREAMING_STEPS };

/**
 * Loads the types of these steps, so that one that no file names costs no memory or start-up time. Without steps, or if
 * one's type is unknown, it gives every type, among which to look for what was meant.
 */
export function stepTypesOf(steps?: readonly { readonly type: string }[]): Promise<StepType[]> {
  const named = steps?.map(({ type }) => type);
  const types = named?.every((type) => Object.hasOwn(STEP_LOADERS, type)) ? new Set(named) : Object.keys(STEP_LOADERS);
  return Promise.all(Array.from(types, (type) => STEP_LOADERS[type]()));
}
