import { quoted, SamovarError } from "../../engine/errors.ts";
import { checkJob, type JobCheck } from "../../engine/jobs/check_job.ts";
import type { JobDefinition } from "../../engine/jobs/definition.ts";
import { DefinitionProblems, problemsOf } from "../../engine/problems.ts";
import { ProjectLauncher } from "../launcher.ts";
import { isKettle } from "../project/files.ts";
import type { Project } from "../project/project.ts";
import type { Schedule } from "./schedule.ts";

/** A job that has passed its checks, with the project as it was then. */
export interface JobUnit {
  readonly project: Project;
  readonly definition: JobDefinition;
  readonly schedule?: Schedule;
}

export async function checkJobUnit(project: Project, definition: JobDefinition): Promise<JobCheck & { unit: JobUnit }> {
  if (project.settingsBroken) throw new DefinitionProblems(project.problems);
  const check = await checkJob(definition, await new ProjectLauncher(project).host()),
    { timeZone, variables } = project.settings;
  const { scheduleOf } = await import("./schedule.ts");
  let schedule: Schedule | undefined;
  try {
    schedule = scheduleOf(definition, timeZone, variables);
  } catch (error) {
    check.problems.push(...problemsOf(error));
  }
  return { ...check, unit: { project, definition, schedule } };
}

/** @throws DefinitionProblems, so that no entry runs in a job that is sure to fail later. */
export async function requireSound(project: Project, definition: JobDefinition): Promise<void> {
  const { problems } = await checkJobUnit(project, definition);
  if (problems.length > 0) throw new DefinitionProblems(problems);
}

/** The jobs of a project, by file. A file that is broken keeps its `earlier` job. */
export async function jobsOf(
  project: Project,
  earlier: ReadonlyMap<string, JobUnit> = new Map(),
): Promise<{ jobs: Map<string, JobUnit>; problems: SamovarError[] }> {
  if (project.settingsBroken) return { jobs: new Map(earlier), problems: [] };
  const jobs = new Map([...earlier].filter(([file]) => project.problems.some(({ place }) => place?.file === file)));
  const problems: SamovarError[] = [], files = new Map<string, string>();
  for (const definition of project.jobs) {
    const { name, file, locate } = definition, other = files.get(name.toLowerCase());
    const checked = await checkJobUnit(project, definition);
    problems.push(...checked.problems);
    const unit = checked.problems.length > 0 ? earlier.get(file) : checked.unit;
    if (unit) jobs.set(file, unit);
    // A copy of a Kettle job keeps the name inside it, which nothing there goes by.
    if (isKettle(file)) continue;
    if (!other) files.set(name.toLowerCase(), file);
    else {
      const message = `The job in ${other} is also named ${quoted(name)}`;
      problems.push(new SamovarError("invalid_definition", message, { place: locate(["job"]) }));
    }
  }
  return { jobs, problems };
}
