import { job, transformation } from "./children.ts";
import { checkConnections, sql, tableExists, truncateTables } from "./databases.ts";
import type { KettleEntry } from "./entry.ts";
import {
  addResultFiles,
  copyFiles,
  createFile,
  createFolder,
  deleteFile,
  deleteFiles,
  deleteFolders,
  fileExists,
  filesExist,
  moveFiles,
  waitForFile,
} from "./files.ts";
import { abort, delay, setVariables, success, writeToLog } from "./general.ts";
import { javascript } from "./javascript.ts";
import { shell } from "./shell.ts";
import { simpleEval } from "./simple_eval.ts";
import { special } from "./start.ts";

export const KETTLE_ENTRIES: readonly KettleEntry[] = [
  special,
  transformation,
  job,
  success,
  abort,
  writeToLog,
  setVariables,
  simpleEval,
  delay,
  sql,
  tableExists,
  truncateTables,
  checkConnections,
  javascript,
  shell,
  fileExists,
  filesExist,
  waitForFile,
  createFile,
  createFolder,
  deleteFile,
  deleteFiles,
  deleteFolders,
  copyFiles,
  moveFiles,
  addResultFiles,
];

const BY_ID = new Map(KETTLE_ENTRIES.flatMap((entry) => entry.ids.map((id) => [id.toLowerCase(), entry] as const)));

export function kettleEntryOf(id: string): KettleEntry | undefined {
  return BY_ID.get(id.toLowerCase());
}
