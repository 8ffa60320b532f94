import type { Locate } from "../engine/definition.ts";
import { quoted, SamovarError } from "../engine/errors.ts";
import type { Unit } from "./units.ts";

interface Claim {
  readonly key: string;
  problem(owner: string): SamovarError;
}

/** The units whose names do not clash. Where two files claim one name, the one that was there first keeps it. */
export function withUniqueNames(
  candidates: ReadonlyMap<string, Unit>,
  earlier: ReadonlyMap<string, Unit>,
  problems: SamovarError[],
): Map<string, Unit> {
  const owners = new Map<string, string>();
  for (const [file, unit] of earlier) {
    const kept = new Set(candidates.has(file) ? claimsOf(candidates.get(file)!).map(({ key }) => key) : []);
    for (const { key } of claimsOf(unit)) if (kept.has(key)) owners.set(key, file);
  }
  const units = new Map<string, Unit>();
  const admit = (file: string, unit: Unit | undefined): boolean => {
    if (!unit) return false;
    const claims = claimsOf(unit), keys = claims.map(({ key }) => key);
    const taken = claims.find(({ key }, i) => (owners.get(key) ?? file) !== file || keys.indexOf(key) < i);
    if (taken) {
      problems.push(taken.problem(owners.get(taken.key) ?? file));
      return false;
    }
    for (const key of keys) owners.set(key, file);
    units.set(file, unit);
    return true;
  };
  for (const [file, unit] of candidates) admit(file, unit) || admit(file, earlier.get(file));
  return units;
}

/** The names that must be unique in a project. A stream's name is part of its identity at its broker. */
function claimsOf({ definition, isStream, services }: Unit): Claim[] {
  const claim = (what: string, { name, locate }: { name: string; locate: Locate }, option: string): Claim => ({
    key: `${what} ${name.toLowerCase()}`,
    problem: (owner) =>
      new SamovarError("invalid_definition", `There is already a ${what} named ${quoted(name)}, in ${owner}`, {
        place: locate([option]),
      }),
  });
  return [
    ...isStream ? [claim("streaming transformation", definition, "transformation")] : [],
    ...services.map((service) => claim("service", service.definition, "name")),
  ];
}
