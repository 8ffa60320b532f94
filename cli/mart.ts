import { resolve } from "node:path";
import type { Log } from "../engine/log.ts";
import { dataFolderOf } from "../services/project/files.ts";
import { Project } from "../services/project/project.ts";
import { type Assignments, UsageError } from "./arguments.ts";
import { martOf } from "./data_folder.ts";
import { printLines } from "./terminal.ts";

export interface CleanOptions {
  maxAgeDays?: number;
  dir?: string;
  data?: string;
  var?: Assignments;
}

export async function cleanMart(options: CleanOptions, log: Log): Promise<number> {
  const directory = resolve(options.dir ?? ".");
  const project = await Project.open(directory, { variables: options.var, data: options.data });
  // The default settings would name some other mart.
  if (project.settingsBroken) throw project.problems[0];
  const days = options.maxAgeDays ?? project.settings.mart.maxAgeDays;
  if (days === undefined) throw new UsageError("Give --max-age-days, or set mart.maxAgeDays in samovar.yaml");
  await using mart = martOf(project, dataFolderOf(directory, options.data), log);
  const { runs, queries } = await mart.clean(days);
  await printLines([`Deleted from the mart: runs ${runs}, queries ${queries}`]);
  return 0;
}
