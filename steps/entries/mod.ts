import type { EntryType } from "../../engine/jobs/entry.ts";
import { abort } from "./abort.ts";
import { job, transformation } from "./child.ts";
import { copy } from "./copy.ts";
import { createFile } from "./create_file.ts";
import { createFolder } from "./create_folder.ts";
import { delay } from "./delay.ts";
import { deleteEntry } from "./delete.ts";
import { evaluate } from "./evaluate.ts";
import { fileExists } from "./file_exists.ts";
import { http } from "./http.ts";
import { log } from "./log.ts";
import { martClean } from "./mart_clean.ts";
import { move } from "./move.ts";
import { script } from "./script.ts";
import { setVariables } from "./set_variables.ts";
import { shell } from "./shell.ts";
import { sql } from "./sql.ts";
import { success } from "./success.ts";

export const ENTRY_TYPES: readonly EntryType[] = [
  transformation,
  job,
  setVariables,
  sql,
  evaluate,
  script,
  log,
  abort,
  success,
  delay,
  fileExists,
  createFile,
  createFolder,
  copy,
  move,
  deleteEntry,
  http,
  shell,
  martClean,
];
