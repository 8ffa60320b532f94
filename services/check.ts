import { resolve, sep } from "node:path";
import { SamovarError } from "../engine/errors.ts";
import { problemsOf } from "../engine/problems.ts";
import { censusOf, type KettleCensus } from "./kettle_census.ts";
import { isKettle, SETTINGS_FILE } from "./project/files.ts";
import { type Definition, Project, type ProjectOptions } from "./project/project.ts";
import { checkJobUnit, jobsOf } from "./runs/jobs.ts";
import { distinctProblems, UnitChecker, unitsOf } from "./units.ts";

export interface CheckResult {
  readonly files: number;
  readonly problems: SamovarError[];
  /** The variables that Kettle files use and nothing sets yet. Pentaho's users give them when they start a run. */
  readonly unset: SamovarError[];
  /** Of the Kettle files in the folders that were given. */
  readonly kettle: KettleCensus;
}

/** Validates files and folders, each within its project, without running or connecting to anything. */
export async function checkPaths(paths: readonly string[], options: ProjectOptions = {}): Promise<CheckResult> {
  const files = new Set<string>();
  const unset: SamovarError[] = [];
  const problems: SamovarError[] = [], kettle = new Map<string, SamovarError[]>();
  for (const given of paths) {
    const path = resolve(given);
    const info = await Deno.stat(path).catch(() => undefined);
    if (!info) {
      problems.push(new SamovarError("not_found", `There is no file or folder ${given}`));
      continue;
    }
    const project = await Project.around(info.isDirectory ? resolve(path, SETTINGS_FILE) : path, options);
    const settingsFile = resolve(project.directory, SETTINGS_FILE);
    const asked = (file = path): boolean => file === path || file.startsWith(path.replace(/[\\/]?$/, sep));
    const served = new Set(
      project.transformations.filter(({ services }) => services.length > 0).map(({ file }) => file),
    );
    const isUnset = ({ code, place }: SamovarError): boolean =>
      code === "undefined_parameter" && !!place?.file && isKettle(place.file) && !served.has(place.file);
    // The whole project, so that a child is checked with its parent's fields, and names against the other files'.
    const all = [...(await unitsOf(project)).problems, ...(await jobsOf(project)).problems];
    const found = all.filter(({ place }) => asked(place?.file) || place?.file === settingsFile);
    const checker = new UnitChecker(project);
    for (const { file } of project.dashboards) if (asked(file)) files.add(file);
    const isDashboard = project.dashboards.some(({ file }) => file === path);
    const named = info.isDirectory || path === settingsFile || isDashboard ? [] : [path];
    const unread = project.problems.map(({ place }) => place?.file ?? "").filter(isKettle);
    const read = [...project.transformations, ...project.jobs].map(({ file }) => file);
    for (const file of new Set([...named, ...[...read, ...unread].filter(asked)])) {
      files.add(file);
      // By itself as well, for the problems of its children in other folders.
      const own = await project.load(file).then((read) => problemsIn(read, project, checker)).catch(problemsOf);
      if (info.isDirectory && isKettle(file)) kettle.set(file, own.filter((problem) => !isUnset(problem)));
      found.push(...own);
    }
    for (const { place } of found) if (place?.file) files.add(place.file);
    for (const problem of found) (isUnset(problem) ? unset : problems).push(problem);
  }
  return {
    files: files.size,
    problems: distinctProblems(problems),
    unset: distinctProblems(unset),
    kettle: censusOf([...kettle.values()]),
  };
}

/** Of a job, also those of the files that it runs. */
async function problemsIn(first: Definition, project: Project, checker: UnitChecker): Promise<SamovarError[]> {
  const problems: SamovarError[] = [], definitions = new Set([first]);
  for (const definition of definitions) {
    if (definition.kind === "transformation") problems.push(...(await checker.check(definition)).problems);
    else if (!project.settingsBroken) {
      const checked = await checkJobUnit(project, definition);
      problems.push(...checked.problems);
      for (const child of checked.children) definitions.add(child);
    }
  }
  return problems;
}
