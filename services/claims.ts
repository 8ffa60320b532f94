import type { Claimant, ClaimingStep } from "../streaming/intake/doors.ts";
import type { Unit } from "./units.ts";

const CLAIMING_TYPES = ["mqtt-consumer", "http-consumer"];

export type StepClaim = Omit<Claimant, "isDown">;

const known = new WeakMap<Unit, Promise<StepClaim[]>>();

/** What a unit's consumers ask of their server. It is known even while the unit's other steps cannot be compiled. */
export function claimsOf(unit: Unit): Promise<StepClaim[]> {
  return known.getOrInsertComputed(unit, async ({ project, definition, isStream }) => {
    const steps = definition.steps.filter(({ type }) => isStream && CLAIMING_TYPES.includes(type))
      .map(({ options: { child: _child, ...options }, ...step }) => ({ ...step, options }));
    if (steps.length === 0) return [];
    const compiled = await project.compile({ ...definition, steps, services: [] }, {}, { offline: true });
    return compiled.steps.flatMap(({ name, prepared }) => {
      const { claim } = prepared as ClaimingStep;
      return claim ? [{ transformation: definition.name, step: name, claim }] : [];
    });
  });
}
