import { mkdir, readdir, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { messageOf, SamovarError } from "../engine/errors.ts";
import type { Log } from "../engine/log.ts";
import { Mart } from "../mart/mod.ts";
import type { Project } from "../services/project/project.ts";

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

/** The project's mart. Nothing is created or connected to until there is something to write or read. */
export function martOf({ settings }: Project, dataDirectory: string, log: Log): Mart {
  const { timeZone, logging, connections, mart: { connection: name, schema = "mart" } } = settings;
  const shared = name === undefined ? undefined : { name, schema, connection: connections.get(name)! };
  return new Mart({ dataDirectory, prepare: () => createDataFolder(dataDirectory), shared, timeZone, logging, log });
}
