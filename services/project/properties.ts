import { readFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { parseProperties } from "../../steps/variables/properties.ts";
import { fileProblem } from "./files.ts";

export const PROPERTIES_FILE = "kettle.properties";

/** Where Pentaho's users keep their variables. A later one wins. */
export function propertyFolders(directory: string): string[] {
  const home = Deno.env.get("KETTLE_HOME");
  return [...home ? [resolve(home), resolve(home, ".kettle")] : [], join(directory, ".kettle"), directory];
}

/** The variables that lie below those of `samovar.yaml`. */
export async function readBaseVariables(directory: string): Promise<Record<string, string>> {
  const entries: [string, string][] = [];
  for (const file of propertyFolders(directory).map((folder) => join(folder, PROPERTIES_FILE))) {
    // Kettle reads it as Latin-1, and writes other characters as \uXXXX.
    const text = await readFile(file, "latin1").catch((error) => {
      if (["ENOENT", "ENOTDIR"].includes(error.code)) return "";
      throw fileProblem(file, `This cannot be read: ${error.code}`, error);
    });
    if (text) entries.push(...await parseProperties(text.replace(/^\xEF\xBB\xBF/, "")));
  }
  return Object.fromEntries(entries);
}
