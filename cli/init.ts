import { lstatSync } from "node:fs";
import { mkdir, readdir, readFile, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { messageOf, SamovarError } from "../engine/errors.ts";
import { UsageError } from "./arguments.ts";
import { ignoreClosedOutput, printLines } from "./terminal.ts";

const STARTER = new URL("./starter/", import.meta.url);

/** Copies the starter project into a folder, or nothing if one of its names is taken there. */
export async function init(folder: string): Promise<number> {
  if (folder === "") throw new UsageError("The folder's name is empty; use . for the current one");
  const directory = resolve(folder), names = (await readdir(STARTER)).sort();
  try {
    await mkdir(directory, { recursive: true });
    const taken = names.filter((name) => lstatSync(join(directory, name), { throwIfNoEntry: false }));
    if (taken.length > 0) throw new Error(`it already has ${taken.join(" and ")}, so nothing was written`);
    for (const name of names) {
      await writeFile(join(directory, name), await readFile(new URL(name, STARTER)), { flag: "wx" });
    }
  } catch (cause) {
    throw new SamovarError("invalid_request", `Cannot start a project in ${directory}: ${messageOf(cause)}`, { cause });
  }
  await printLines([
    `Wrote ${names.join(", ")} in ${directory}. To see its stream on a live chart:`,
    `  samovar serve ${shellWord(folder)}`,
  ]).catch(ignoreClosedOutput);
  return 0;
}

function shellWord(text: string): string {
  return /^[\w./-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}
