import { mkdir, readdir, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { messageOf, SamovarError } from "../engine/errors.ts";
import type { Log } from "../engine/log.ts";
import { type Mart, openMart } from "../mart/mod.ts";

export function dataFolderOf(projectDirectory: string, chosen: string | undefined): string {
  return resolve(chosen ?? join(projectDirectory, ".samovar"));
}

/** Creates the folder, private to its owner and out of version control. One that already holds files is left as it is. */
export async function createDataFolder(directory: string): Promise<void> {
  try {
    await mkdir(directory, { recursive: true, mode: 0o700 });
    if ((await readdir(directory)).length === 0) await writeFile(join(directory, ".gitignore"), "*\n");
  } catch (cause) {
    const message = `Cannot create the data folder ${directory}: ${messageOf(cause)}; choose another with --data`;
    throw new SamovarError("unavailable", message, { cause });
  }
}

/** The folder's mart. If it cannot be opened, the work goes on unrecorded, after a warning. */
export async function openMartOrWarn(dataDirectory: string, timeZone: string, log: Log): Promise<Mart> {
  try {
    await createDataFolder(dataDirectory);
    return await openMart({ dataDirectory, timeZone, log });
  } catch (error) {
    log("warn", `Runs will not be recorded in the mart. ${messageOf(error)}`);
    return { listener: () => {}, close: () => Promise.resolve() };
  }
}
