import { cp, mkdir, rename, rm } from "node:fs/promises";
import { basename, dirname, join, relative } from "node:path";
import * as z from "zod";
import { quoted, SamovarError } from "../../engine/errors.ts";
import type { EntryIo, EntryOutput } from "../../engine/jobs/entry.ts";
import {
  isWithin,
  kindOf,
  matchingOptions,
  pathOption,
  pathText,
  patternOption,
  PICKS_ONE_WAY,
  picksOneWay,
} from "./paths.ts";

export const transferOptions = z.strictObject({
  from: pathOption.describe("A file or folder, relative to the job's file; or `{field: NAME}` for a whole path."),
  pattern: patternOption.describe("Takes the files in the folder `from` whose names match, such as `*.csv`."),
  ...matchingOptions,
  to: pathOption.describe(
    "The new path. With `pattern` or `matching`, a final `/`, or a file sent to a folder that exists, the folder to put it in.",
  ),
  overwrite: z.boolean().default(false).describe("Replace files that are there. A folder is never replaced."),
  skipExisting: z.boolean().default(false).describe("Without `overwrite`, pass over a file whose target is there."),
}).refine(picksOneWay, PICKS_ONE_WAY);

/** Checks every target before it touches any, and gives them as the result files. */
export async function transfer(
  sources: readonly string[],
  { from, pattern, matching, to, overwrite, skipExisting }: z.output<typeof transferOptions>,
  io: EntryIo,
  carry: (source: string, target: string) => Promise<void>,
): Promise<EntryOutput> {
  const origin = io.resolvePath(pathText(from, io)), skipped = new Set<string>();
  if (!await kindOf(origin)) {
    throw new SamovarError("not_found", `There is no file or folder ${quoted(pathText(from, io), 200)}`);
  }
  const text = pathText(to, io), destination = io.resolvePath(text);
  const intoFolder = (pattern ?? matching) !== undefined || text.endsWith("/") ||
    (await kindOf(sources[0]) === "file" && await kindOf(`${destination}/`) === "folder");
  const targets = sources.map((source) =>
    intoFolder ? join(destination, relative(origin, source) || basename(source)) : destination
  );
  for (const [i, target] of targets.entries()) {
    const refuse = (why: string): SamovarError => new SamovarError("invalid_value", `${quoted(target, 200)} ${why}`);
    if (isWithin(target, sources[i])) throw refuse("is its own source, or inside it");
    const kind = await kindOf(target);
    if (kind === "folder") throw refuse("is a folder that exists; end the path with / to put something into it");
    if (!kind || overwrite) continue;
    if (!skipExisting) throw refuse('exists; set "overwrite: true" to replace it');
    skipped.add(target);
  }
  for (const [i, target] of targets.entries()) {
    io.signal.throwIfAborted();
    if (skipped.has(target)) continue;
    await mkdir(dirname(target), { recursive: true });
    await carry(sources[i], target);
    io.counters.output++;
  }
  return { files: targets.filter((target) => !skipped.has(target)) };
}

/** The target appears whole or not at all. */
export async function copyWhole(source: string, target: string): Promise<void> {
  const partial = join(dirname(target), `.${crypto.randomUUID()}.partial`);
  try {
    await cp(source, partial, { recursive: true, preserveTimestamps: true, verbatimSymlinks: true });
    await rename(partial, target);
  } finally {
    await rm(partial, { recursive: true, force: true });
  }
}
