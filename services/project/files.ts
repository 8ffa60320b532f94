import { join, resolve } from "node:path";
import { SamovarError } from "../../engine/errors.ts";

export const SETTINGS_FILE = "samovar.yaml";
const MAX_YAML_MIB = 4, MAX_KETTLE_MIB = 16;

export function dataFolderOf(projectDirectory: string, chosen: string | undefined): string {
  return resolve(chosen ?? join(projectDirectory, ".samovar"));
}

/** Hidden files and folders, which include the data folder and editors' lock files, and installed packages. */
export function isIgnored(name: string): boolean {
  return name.startsWith(".") || name === "node_modules";
}

export function isYaml(name: string): boolean {
  return /\.ya?ml$/i.test(name);
}

/** A file of Pentaho's or of Apache Hop's. */
export function isKettle(name: string): boolean {
  return /\.(ktr|kjb|hpl|hwf)$/i.test(name);
}

export function isDefinitionFile(name: string): boolean {
  return isYaml(name) || isKettle(name);
}

/** A problem with a file as a whole. */
export function fileProblem(file: string, message: string, cause?: unknown): SamovarError {
  const code = cause instanceof Deno.errors.NotFound ? "not_found" : "invalid_definition";
  return new SamovarError(code, message, { place: { file, line: 1, column: 1 }, cause });
}

/** The YAML and Kettle files in and below a folder, in order of name. Links to folders are not followed. */
export async function findDefinitionFiles(directory: string, problems: SamovarError[]): Promise<string[]> {
  const entries = await Array.fromAsync(Deno.readDir(directory)).catch((error) => {
    problems.push(unreadable(directory, error));
    return [];
  });
  const files: string[] = [];
  for (const { name, isDirectory } of entries.sort((a, b) => a.name < b.name ? -1 : 1)) {
    if (isIgnored(name)) continue;
    if (isDirectory) files.push(...await findDefinitionFiles(join(directory, name), problems));
    else if (isDefinitionFile(name)) files.push(join(directory, name));
  }
  return files;
}

/** A file's text, without any byte-order mark. */
export async function readText(file: string): Promise<string> {
  const fail = (error: unknown): never => {
    throw unreadable(file, error);
  };
  const { isFile, size } = await Deno.stat(file).catch(fail);
  if (!isFile) throw fileProblem(file, "This is not a file");
  const [kind, mib] = isKettle(file) ? ["Kettle", MAX_KETTLE_MIB] : ["YAML", MAX_YAML_MIB];
  if (size > mib * 1024 * 1024) throw fileProblem(file, `A ${kind} file may be at most ${mib} MiB`);
  const bytes = await Deno.readFile(file).catch(fail);
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw fileProblem(file, "This file is not UTF-8 text; save it as UTF-8");
  }
}

function unreadable(path: string, error: unknown): SamovarError {
  if (error instanceof Deno.errors.NotFound) return fileProblem(path, "There is no such file", error);
  return fileProblem(path, `This cannot be read: ${error instanceof Error ? error.name : error}`, error);
}
