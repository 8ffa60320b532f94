import type { TransformationDefinition } from "../engine/definition.ts";
import { describeError, didYouMean, quoted, SamovarError } from "../engine/errors.ts";
import { DefinitionProblems, problemsOf } from "../engine/problems.ts";
import { FieldsUnknown } from "../engine/runner/compile.ts";
import type { CompiledTransformation, ProjectQuery } from "../engine/step.ts";
import { needsParent, type Project } from "./project/project.ts";
import { martTables } from "./mart_tables.ts";
import { withUniqueNames } from "./names.ts";
import { windowFields } from "../streaming/feeds/window_source.ts";
import { windowSpec } from "../streaming/windows/spec.ts";
import { NEEDS_ONE_STREAM, prepareQuery, type Statement } from "./query/prepare.ts";
import { PROJECT } from "./query/queries.ts";
import { checkServices, type ServiceSpec, serviceSpecsOf } from "./service_spec.ts";
import { stepNamed } from "./steps.ts";
import { systemTables } from "./system_tables.ts";
import type { Table } from "./tables.ts";

/** One file's transformation and services, as far as they can be checked without looking at any source. */
export interface Unit {
  readonly project: Project;
  readonly definition: TransformationDefinition;
  readonly services: readonly ServiceSpec[];
  /** Whether a server keeps it running. */
  readonly isStream: boolean;
  /** Of every definition that has gone into it, by file. Compiling it may add more. */
  readonly revisions: Map<string, string>;
}

interface Checked {
  readonly unit?: Unit;
  /** Absent if its fields are known only to its sources. */
  readonly compiled?: CompiledTransformation;
  readonly problems: readonly SamovarError[];
}

/** Checks a project's files, each once, and those that a file's queries read before it. */
export class UnitChecker {
  readonly #project: Project;
  readonly #earlier: ReadonlyMap<string, Unit>;
  readonly #checked = new Map<string, Checked>();
  /** The files being checked, each for the sake of the one before. */
  readonly #trail: TransformationDefinition[] = [];

  constructor(project: Project, earlier: ReadonlyMap<string, Unit> = new Map()) {
    this.#project = project;
    this.#earlier = earlier;
  }

  async check(definition: TransformationDefinition): Promise<Checked> {
    let checked = this.#checked.get(definition.file);
    if (checked) return checked;
    this.#trail.push(definition);
    checked = await this.#check(definition).catch((error) => ({ problems: problemsOf(error) }));
    this.#trail.pop();
    if (needsParent(definition) && definition.services.length === 0) {
      checked = { problems: withoutParentsPart(definition, checked.problems) };
    }
    this.#checked.set(definition.file, checked);
    return checked;
  }

  async #check(definition: TransformationDefinition): Promise<Checked> {
    const project = this.#project, problems: SamovarError[] = [];
    const revisions = new Map([[definition.file, definition.revision]]);
    let isStream = false, services: ServiceSpec[] = [];
    const compiled = await project.compile(definition, {}, {
      offline: true,
      loaded: ({ file, revision }) => revisions.set(file, revision),
      planQuery: (sql, variable, window) => this.#planQuery({ sql, variable }, window),
    }).catch((error) =>
      void (error instanceof FieldsUnknown ? isStream = error.endless : problems.push(...problemsOf(error)))
    );
    try {
      services = serviceSpecsOf(definition, project.settings.variables, project.settings.access);
    } catch (error) {
      if (!project.settingsBroken) problems.push(...problemsOf(error));
    }
    if (problems.length) throw new DefinitionProblems(problems);
    if (compiled) checkServices(services, compiled);
    isStream ||= services.some((service) => service.streaming) || !!compiled?.steps.some((step) => step.streaming);
    return { unit: { project, definition, services, isStream, revisions }, compiled, problems };
  }

  /** Only for its fields: it is never run. */
  async #planQuery(statement: Statement, window: unknown): Promise<ProjectQuery> {
    const { timeZone, variables } = this.#project.settings, run = (): never[] => [];
    const { plan, sources } = await prepareQuery(statement, this.#tables(), timeZone);
    if (window === undefined) return { fields: plan.fields, run };
    const streams = this.#project.transformations.flatMap((definition) =>
      definition.services.some(({ name }) => sources.has(name.toLowerCase()))
        ? serviceSpecsOf(definition, variables)
        : []
    ).filter(({ name, streaming }) => streaming && sources.has(name.toLowerCase()));
    if (streams.length !== 1) throw new SamovarError("invalid_window", NEEDS_ONE_STREAM);
    const { mode } = windowSpec(window, streams[0].streaming!, timeZone);
    return { fields: [...plan.fields, ...windowFields(mode)], run, follow: () => Promise.reject(new FieldsUnknown()) };
  }

  /** Every service as a table without rows. */
  #tables(): Map<string, Table> {
    const tables = new Map([...systemTables(PROJECT, () => [], () => []), ...martTables()]);
    const stillRunning = [...this.#earlier.values()].map((unit) => unit.definition)
      .filter(({ file }) => this.#project.problems.some(({ place }) => place?.file === file));
    for (const definition of [...stillRunning, ...this.#project.transformations]) {
      for (const { name, step } of definition.services) {
        const open: Table["open"] = async () => {
          const loop = this.#trail.slice(this.#trail.indexOf(definition));
          if (loop[0] === definition) {
            const names = [...loop, definition].map((each) => quoted(each.name)).join(" reads ");
            throw new SamovarError(
              "invalid_definition",
              `Transformations cannot read each other's services in a cycle: ${names}`,
            );
          }
          const compiled = stillRunning.includes(definition) ? undefined : (await this.check(definition)).compiled;
          if (!compiled) throw new FieldsUnknown();
          return { fields: stepNamed(compiled, step).prepared.fields, scan: () => [] };
        };
        tables.set(name.toLowerCase(), { parameterNames: Object.keys(definition.parameters), open });
      }
    }
    return tables;
  }
}

/** What can be told without a parent's fields and variables. The rest is checked through its parents. */
function withoutParentsPart(child: TransformationDefinition, problems: readonly SamovarError[]): SamovarError[] {
  const inputs = child.steps.filter((step) => needsParent({ ...child, steps: [step] })).map((step) =>
    step.locate(["type"])
  );
  return problems.filter(({ code, place }) =>
    code !== "undefined_parameter" &&
    !inputs.some(({ line, column }) => line === place?.line && column === place.column)
  );
}

/** The units of a project, by file. A file that is unchanged or broken keeps its `earlier` unit. */
export async function unitsOf(
  project: Project,
  earlier: ReadonlyMap<string, Unit> = new Map(),
): Promise<{ units: Map<string, Unit>; problems: SamovarError[] }> {
  const checker = new UnitChecker(project, earlier), problems = [...project.problems];
  const candidates = new Map([...earlier].filter(([file]) => problems.some(({ place }) => place?.file === file)));
  for (const definition of project.transformations) {
    const checked = await checker.check(definition), old = earlier.get(definition.file);
    problems.push(...checked.problems);
    const keepOld = old && (checked.problems.length > 0 || await isUnchanged(old, project));
    const unit = keepOld ? old : checked.unit;
    if (unit) candidates.set(definition.file, unit);
  }
  const units = withUniqueNames(candidates, earlier, problems);
  const definitions = [...project.transformations, ...units.values().map(({ definition }) => definition)];
  return { units, problems: distinctProblems([...problems, ...idleGrants(project, definitions)]) };
}

function idleGrants({ settings }: Project, definitions: readonly TransformationDefinition[]): SamovarError[] {
  const names = definitions.flatMap(({ services }) => services.map(({ name }) => name));
  return [...settings.grantPlaces].flatMap(([granted, place]) => {
    if (names.some((name) => name.toLowerCase() === granted.toLowerCase())) return [];
    const message = `No file that opens has a service ${quoted(granted)} to grant${didYouMean(granted, names)}`;
    return [new SamovarError("invalid_definition", message, { place })];
  });
}

async function isUnchanged(unit: Unit, project: Project): Promise<boolean> {
  if (unit.project.settingsRevision !== project.settingsRevision) return false;
  for (const [file, revision] of unit.revisions) {
    if ((await project.load(file).catch(() => undefined))?.revision !== revision) return false;
  }
  return true;
}

/** A broken child or setting is met once for each file that uses it. */
export function distinctProblems(problems: readonly SamovarError[]): SamovarError[] {
  return [...new Map(problems.map((problem) => [describeError(problem), problem])).values()];
}
