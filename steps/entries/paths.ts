import { lstat, readdir, realpath } from "node:fs/promises";
import { basename, dirname, isAbsolute, join, relative, sep } from "node:path";
import * as z from "zod";
import { quoted, SamovarError } from "../../engine/errors.ts";
import type { EntryIo } from "../../engine/jobs/entry.ts";
import { type Escape, variablesIn, withBraces } from "../../engine/variables.ts";
import { FILE_ESCAPES } from "../files/file.ts";
import { literally } from "../files/patterns.ts";

/** A path is relative to the job's file. A whole one from data must be asked for by its field. */
export const pathOption = z.union([z.string().min(1), z.strictObject({ field: z.string().min(1) })]);
export type PathOption = z.output<typeof pathOption>;

export const patternOption = z.string().regex(/^[^/]+$/, "a pattern is for names, so it has no /").optional();

/** The other way to pick files. */
export const matchingOptions = {
  matching: z.string().min(1).optional().describe(
    "In place of `pattern`, a regular expression for whole names. A path that is a file is taken whatever its name.",
  ),
  subfolders: z.boolean().default(false).describe("With `matching`, take the files in the folders below too."),
};

export interface Picking {
  readonly pattern?: string;
  readonly matching?: string;
  readonly subfolders?: boolean;
}

export function picksOneWay({ pattern, matching, subfolders }: Picking): boolean {
  return matching === undefined ? !subfolders : pattern === undefined;
}

export const PICKS_ONE_WAY = '"subfolders" needs "matching", which takes the place of "pattern"';

export const PATH_ESCAPES: Readonly<Record<string, Escape>> = {
  path: FILE_ESCAPES.file,
  from: FILE_ESCAPES.file,
  to: FILE_ESCAPES.file,
  matching: literally,
  pattern: (value) => value.replace(/[\\*?[\]{}()!+@|]/g, "\\$&"),
};

export function pathText(path: PathOption, io: EntryIo): string {
  const text = typeof path === "string" ? path : io.field(path.field).value;
  if (text) return text;
  throw new SamovarError("invalid_value", "The field that holds the path is empty");
}

/** A link counts as itself. Nothing, if there is nothing there. */
export async function kindOf(path: string): Promise<"folder" | "file" | undefined> {
  try {
    return (await lstat(path)).isDirectory() ? "folder" : "file";
  } catch (error) {
    if (["ENOENT", "ENOTDIR"].includes(codeOf(error))) return undefined;
    throw error;
  }
}

export function codeOf(error: unknown): string {
  return String((error as { code?: unknown }).code);
}

/** What is at the path, or with a pattern, the files in that folder whose names match it. */
export async function matches(path: string, { pattern, matching, subfolders }: Picking): Promise<string[]> {
  if (!await kindOf(path)) return [];
  if (pattern === undefined && (matching === undefined || await kindOf(`${path}/`) !== "folder")) return [path];
  const expression = matching === undefined ? undefined : (await import("re2js")).RE2JS.compile(matching);
  const isMatch = expression
    ? (name: string): boolean => expression.matches(name)
    : (await import("picomatch")).default(pattern!, { nonegate: true });
  const below = async (folder: string): Promise<string[]> => {
    const found: string[][] = [];
    for (const entry of await readdir(folder, { withFileTypes: true })) {
      if (!entry.isDirectory()) found.push(isMatch(entry.name) ? [join(folder, entry.name)] : []);
      else if (subfolders) found.push(await below(join(folder, entry.name)));
    }
    return found.flat();
  };
  return (await below(path)).sort();
}

export function isWithin(path: string, folder: string): boolean {
  const way = relative(folder, path);
  return way.split(sep)[0] !== ".." && !isAbsolute(way);
}

/**
 * What an entry is about to take away. A part of the path that came out empty would name a folder above the one that
 * was meant, so that is refused, and so is any folder that holds the job.
 */
export async function removable(
  io: EntryIo,
  option: string,
  path: PathOption,
  picking: Picking,
): Promise<string[]> {
  const picks = (picking.pattern ?? picking.matching) !== undefined;
  const refuse = (why: string): never => {
    throw new SamovarError("invalid_value", `${why}, so nothing was removed`);
  };
  const written = [io.written(option), io.written("pattern"), io.written("matching")].filter((text) =>
    typeof text === "string"
  );
  const names = written.flatMap((each) => variablesIn(withBraces(each, io.variables.get))), text = pathText(path, io);
  const empty = names.find((name) => !io.variables.get(name)?.trim());
  if (empty !== undefined) refuse(`The variable ${quoted(empty)} is empty`);
  // A variable may have been put together from an empty one.
  const isFixed = text === io.written(option);
  const hasGap = /\/\//.test(text) || (text.endsWith("/") && !String(io.written(option)).endsWith("/"));
  if (!isFixed && hasGap) refuse(`The path ${quoted(text, 200)} has an empty part`);
  if (!picks && /^\.{1,2}$/.test(basename(text))) refuse(`The path ${quoted(text, 200)} ends in dots`);

  const found = await matches(io.resolvePath(text), picking);
  if (picking.matching !== undefined && found.includes(io.context.run.file)) {
    refuse(`${quoted(text, 200)} holds this job`);
  }
  if (!picks && found.length > 0) {
    const real = join(await realpath(dirname(found[0])), basename(found[0]));
    if (isWithin(await realpath(io.resolvePath(".")), real)) refuse(`${quoted(text, 200)} holds this job`);
  }
  return found;
}
