import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

/** Where a program is installed. Under CI a missing one is a failure, so that no test is skipped unseen. */
export function findProgram(name: string) {
  const folders = [...(Deno.env.get("PATH") ?? "").split(delimiter), "/usr/sbin", "/usr/local/sbin"];
  const path = folders.map((folder) => join(folder, name)).find(existsSync);
  if (!path && Deno.env.get("CI")) throw new Error(`${name} is not installed`);
  return path;
}
