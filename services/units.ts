import type { TransformationDefinition } from "../engine/definition.ts";
import { describeError, quoted, SamovarError } from "../engine/errors.ts";
import { problemsOf } from "../engine/problems.ts";
import type { CompiledTransformation } from "../engine/step.ts";
import { needsParent, type Project } from "./project/project.ts";
import { type ServiceSpec, serviceSpecsOf } from "./service_spec.ts";

/** One file's transformation and services, checked and ready to serve. */
export interface Unit {
  readonly project: Project;
  readonly compiled: CompiledTransformation;
  readonly services: readonly ServiceSpec[];
}

/** Whether a server keeps it running. */
export function isStream({ compiled, services }: Unit): boolean {
  return compiled.steps.some((step) => step.streaming) || services.some((service) => service.streaming);
}

/** @throws SamovarError */
export async function unitOf(project: Project, definition: TransformationDefinition): Promise<Unit> {
  const compiled = await project.compile(definition);
  return { project, compiled, services: serviceSpecsOf(compiled) };
}

/**
 * The units of a project, by file. A file that is broken keeps its `earlier` unit. Where two files claim one name,
 * the one that was there first keeps it.
 */
export async function unitsOf(
  project: Project,
  earlier: ReadonlyMap<string, Unit> = new Map(),
): Promise<{ units: Map<string, Unit>; problems: SamovarError[] }> {
  const problems = [...project.problems];
  const candidates = new Map<string, Unit>();
  for (const [file, unit] of earlier) {
    if (problems.some(({ place }) => place?.file === file)) candidates.set(file, unit);
  }
  for (const definition of project.transformations) {
    if (needsParent(definition) && definition.services.length === 0) {
      problems.push(...await problemsOfChild(project, definition));
      continue;
    }
    const unit = await unitOf(project, definition).catch((error) => {
      problems.push(...problemsOf(error));
      return earlier.get(definition.file);
    });
    if (unit) candidates.set(definition.file, unit);
  }

  const owners = new Map<string, string>();
  for (const [file, unit] of earlier) {
    const kept = new Set(candidates.has(file) ? claimsOf(candidates.get(file)!).map(({ key }) => key) : []);
    for (const { key } of claimsOf(unit)) if (kept.has(key)) owners.set(key, file);
  }
  const units = new Map<string, Unit>();
  const admit = (file: string, unit: Unit | undefined): boolean => {
    if (!unit) return false;
    const claims = claimsOf(unit);
    const taken = claims.find(({ key }, i) =>
      (owners.get(key) ?? file) !== file || claims.findIndex((c) => c.key === key) < i
    );
    if (taken) {
      problems.push(taken.problem(owners.get(taken.key) ?? file));
      return false;
    }
    for (const { key } of claims) owners.set(key, file);
    units.set(file, unit);
    return true;
  };
  for (const [file, unit] of candidates) admit(file, unit) || admit(file, earlier.get(file));
  return { units, problems: distinctProblems(problems) };
}

/** What can be told without a parent's fields and variables. The rest is checked through its parents. */
async function problemsOfChild(project: Project, child: TransformationDefinition): Promise<SamovarError[]> {
  const problems = await project.compile(child).then(() => [], problemsOf);
  const inputs = child.steps.filter((step) => needsParent({ ...child, steps: [step] })).map((step) =>
    step.locate(["type"])
  );
  return problems.filter(({ code, place }) =>
    code !== "undefined_parameter" &&
    !inputs.some(({ line, column }) => line === place?.line && column === place.column)
  );
}

/** A broken child or setting is met once for each file that uses it. */
export function distinctProblems(problems: readonly SamovarError[]): SamovarError[] {
  return [...new Map(problems.map((problem) => [describeError(problem), problem])).values()];
}

interface Claim {
  readonly key: string;
  problem(owner: string): SamovarError;
}

/** The names that must be unique in a project. A stream's name is part of its identity at its broker. */
function claimsOf(unit: Unit): Claim[] {
  const { definition } = unit.compiled;
  const claim = (
    what: string,
    { name, locate }: Pick<TransformationDefinition, "name" | "locate">,
    key: string,
  ): Claim => ({
    key: `${what} ${name.toLowerCase()}`,
    problem: (owner) =>
      new SamovarError("invalid_definition", `There is already a ${what} named ${quoted(name)}, in ${owner}`, {
        place: locate([key]),
      }),
  });
  return [
    ...isStream(unit) ? [claim("streaming transformation", definition, "transformation")] : [],
    ...unit.services.map((service) => claim("service", service.definition, "name")),
  ];
}
