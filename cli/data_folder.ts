import { chmod, mkdir, readdir, stat, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { messageOf, SamovarError } from "../engine/errors.ts";
import type { Log } from "../engine/log.ts";
import { Mart } from "../mart/mod.ts";
import type { Project } from "../services/project/project.ts";

const FOR_OTHERS = 0o077;
/** Marks a folder such as /tmp, which is not ours to close. */
const STICKY = 0o1000;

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

/** The project's mart. Nothing is created or connected to until there is something to write or read. */
export function martOf({ settings }: Project, dataDirectory: string, log: Log): Mart {
  const { timeZone, logging, connections, mart: { connection: name, schema = "mart" } } = settings;
  const shared = name === undefined ? undefined : { name, schema, connection: connections.get(name)! };
  return new Mart({
    dataDirectory,
    prepare: () => createDataFolder(dataDirectory, log),
    shared,
    timeZone,
    logging,
    log,
  });
}
