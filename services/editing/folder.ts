import { basename, dirname, isAbsolute, join, relative, sep } from "node:path";
import { messageOf, quoted, SamovarError } from "../../engine/errors.ts";
import { isDefinitionFile, isIgnored, isKettle } from "../project/files.ts";

const MAX_PATH = 500;

/** A file that may be edited, which need not exist. */
export interface Located {
  readonly path: string;
  /** As the project names it. */
  readonly file: string;
  /** With links followed. */
  readonly target: string;
}

export function pathIn(directory: string, file: string): string {
  return relative(directory, file).split(sep).join("/");
}

/** @throws SamovarError unless the path names a YAML or Kettle file within the project and outside the data folder. */
export async function locateFile(directory: string, dataDirectory: string, path: string): Promise<Located> {
  const refuse = (why: string): SamovarError => new SamovarError("invalid_request", `${quoted(path)} ${why}`);
  const parts = path.split("/");
  if (path.length > MAX_PATH || parts.some((part) => part === "" || isIgnored(part) || /[\\:\p{Cc}]/u.test(part))) {
    throw refuse('is no path within the project: give one such as "plant/readings.yaml", with no hidden folder');
  }
  if (!isDefinitionFile(path)) throw refuse("must end in .yaml");
  const file = join(directory, ...parts);
  const [root, data, target] = await Promise.all([directory, dataDirectory, file].map(followed)).catch((error) => {
    throw refuse(`cannot be reached: ${error.code ?? error.name}`);
  });
  const isOtherKind = !isDefinitionFile(target) || isKettle(target) !== isKettle(path);
  if (!isWithin(root, target) || relative(root, target).split(sep).some(isIgnored) || isOtherKind) {
    throw refuse("is a link that leads away from the project's files");
  }
  if (!isWithin(data, root) && isWithin(data, target)) throw refuse("is in the data folder");
  if (dirname(join(root, ...parts)) !== await followed(dirname(file))) {
    throw refuse("is behind a link to a folder, which a project does not follow");
  }
  return { path, file, target };
}

function isWithin(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return way.split(sep)[0] !== ".." && !isAbsolute(way);
}

/** The real path, as far as it exists. A link to nothing is an error. */
async function followed(path: string): Promise<string> {
  try {
    return await Deno.realPath(path);
  } catch (error) {
    if (!(error instanceof Deno.errors.NotFound) || await Deno.lstat(path).catch(() => undefined)) throw error;
    return join(await followed(dirname(path)), basename(path));
  }
}

/** A reader sees the old text or the new, after a power cut too. `lastLook` may still call it off, by throwing. */
export async function writeAtomically(
  { path, target }: Located,
  text: string,
  lastLook: () => Promise<unknown>,
): Promise<void> {
  const temporary = join(dirname(target), `.${crypto.randomUUID()}.tmp`);
  try {
    await Deno.mkdir(dirname(target), { recursive: true });
    const mode = (await Deno.stat(target).catch(() => undefined))?.mode ?? undefined;
    await Deno.writeTextFile(temporary, text, { createNew: true, mode });
    {
      using written = await Deno.open(temporary, { write: Deno.build.os === "windows", read: true });
      await written.sync();
    }
    await lastLook();
    await Deno.rename(temporary, target);
  } catch (error) {
    await Deno.remove(temporary).catch(() => {});
    if (error instanceof SamovarError) throw error;
    throw new SamovarError("unavailable", `${quoted(path)} cannot be written: ${messageOf(error)}`, { cause: error });
  }
}
