import { resolve, sep } from "node:path";
import { SamovarError } from "../engine/errors.ts";
import { problemsOf } from "../engine/problems.ts";
import { SETTINGS_FILE } from "./project/files.ts";
import { Project, type ProjectOptions } from "./project/project.ts";
import { distinctProblems, UnitChecker, unitsOf } from "./units.ts";

export interface CheckResult {
  readonly files: number;
  readonly problems: SamovarError[];
}

/** Validates files and folders, each within its project, without running or connecting to anything. */
export async function checkPaths(paths: readonly string[], options: ProjectOptions = {}): Promise<CheckResult> {
  const files = new Set<string>();
  const problems: SamovarError[] = [];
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
    // The whole project, so that a child is checked with its parent's fields, and names against the other files'.
    const all = (await unitsOf(project)).problems;
    const found = all.filter(({ place }) => asked(place?.file) || place?.file === settingsFile);
    const checker = new UnitChecker(project);
    const named = info.isDirectory || path === settingsFile ? [] : [path];
    for (const file of new Set([...named, ...project.transformations.map(({ file }) => file).filter(asked)])) {
      files.add(file);
      // By itself as well, for the problems of its children in other folders.
      found.push(...await project.load(file).then(async (read) => (await checker.check(read)).problems, problemsOf));
    }
    for (const { place } of found) if (place?.file) files.add(place.file);
    problems.push(...found);
  }
  return { files: files.size, problems: distinctProblems(problems) };
}
