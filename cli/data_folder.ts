import { chmod, mkdir, readdir, stat, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { messageOf, SamovarError } from "../engine/errors.ts";
import type { Log } from "../engine/log.ts";
import { type Mart, openMart } from "../mart/mod.ts";

const FOR_OTHERS = 0o077;
/** Marks a folder such as /tmp, which is not ours to close. */
const STICKY = 0o1000;

export function dataFolderOf(projectDirectory: string, chosen: string | undefined): string {
  return resolve(chosen ?? join(projectDirectory, ".samovar"));
}

/** Creates the folder, out of version control, and keeps it private to its owner. */
export async function createDataFolder(directory: string, log: Log): Promise<void> {
  try {
    await mkdir(directory, { recursive: true, mode: 0o700 });
    const { mode } = await stat(directory), isEmpty = (await readdir(directory)).length === 0;
    if (mode & FOR_OTHERS && Deno.build.os !== "windows") {
      if (mode & STICKY) throw new Error("it is shared with other users");
      await chmod(directory, mode & ~FOR_OTHERS);
      if (!isEmpty) log("warn", `The data folder ${directory} was open to other users, and is now private`);
    }
    if (isEmpty) await writeFile(join(directory, ".gitignore"), "*\n");
  } catch (cause) {
    const message = `Cannot create the data folder ${directory}, private to its owner: ${
      messageOf(cause)
    }; choose another with --data`;
    throw new SamovarError("unavailable", message, { cause });
  }
}

/** The folder's mart. If it cannot be opened, the work goes on unrecorded, after a warning. */
export async function openMartOrWarn(dataDirectory: string, timeZone: string, log: Log): Promise<Mart> {
  try {
    await createDataFolder(dataDirectory, log);
    return await openMart({ dataDirectory, timeZone, log });
  } catch (error) {
    log("warn", `Runs will not be recorded in the mart. ${messageOf(error)}`);
    return { listener: () => {}, close: () => Promise.resolve() };
  }
}
