import type { Stats } from "node:fs";
import { readdir, realpath, stat } from "node:fs/promises";
import { dirname, extname, join, relative, resolve, sep } from "node:path";
import * as z from "zod";
import { type Batch, batchOf, takeRows } from "../../engine/batch.ts";
import { valueAt } from "../../engine/column.ts";
import { messageOf, quoted, SamovarError } from "../../engine/errors.ts";
import { defineStep, type PrepareContext, type StepIo } from "../../engine/step.ts";
import type { Field, Value } from "../../engine/types.ts";
import { timestampFromMillis } from "../../engine/values/time.ts";
import { findField, requireDistinct } from "../fields.ts";
import { FILE_ESCAPES, worded } from "./file.ts";

const FIELDS: readonly Field[] = [
  { name: "name", type: "string" },
  { name: "path", type: "string" },
  { name: "relative_path", type: "string" },
  { name: "folder", type: "string" },
  { name: "extension", type: "string" },
  { name: "is_folder", type: "boolean" },
  { name: "size", type: "integer" },
  { name: "modified", type: "timestamp" },
  { name: "created", type: "timestamp" },
];

const ROWS_PER_BATCH = 1024;
/** Each is looked at again before every use of a cache. */
const MAX_WATCHED = 2000;

export const literally = (value: string): string => value.replace(/[!-,./:-@[-^`{-~]/g, "\\$&");

const options = z.strictObject({
  folder: z.string().min(1).describe("The folder's path, relative to this file."),
  folderField: z.string().optional().describe("An input field that names, for each row, a folder within `folder`."),
  glob: z.string().min(1).optional().describe(
    "The names to list, such as `*.{csv,txt}`. With a `/` it is for the path below the folder, and subfolders are read.",
  ),
  pattern: z.string().min(1).optional().describe("A regular expression that the whole name must match."),
  exclude: z.string().min(1).optional().describe("A regular expression for whole names to leave out."),
  recursive: z.boolean().default(false).describe("Whether subfolders are read. Links to folders never are."),
  include: z.enum(["files", "folders", "both"]).default("files").describe("`files`, `folders` or `both`."),
  required: z.boolean().default(true).describe("Whether a missing folder is an error. Otherwise it is empty."),
  prefix: z.string().default("").describe("Goes before the name of each added field."),
});
type Options = z.output<typeof options>;

export const listFiles = defineStep({
  type: "list-files",
  description: "Puts out a row for each file in a folder, in the order of their names: " +
    `${FIELDS.map(({ name }) => `\`${name}\``).join(", ")}. ` +
    "With an input, it lists for each row and adds these fields to it; a row whose folder cannot be read is rejected. " +
    `A cache follows changes to the first ${MAX_WATCHED} folders and files listed.`,
  example: `name: arrivals
type: list-files
folder: incoming
glob: "*.csv"
recursive: true`,
  options,
  input: "optional",
  escapes: { folder: FILE_ESCAPES.file, glob: literally, pattern: literally, exclude: literally },
  async prepare(options, context) {
    const { input } = context, { folderField, prefix } = options;
    const fields = [...input, ...FIELDS.map(({ name, type }) => ({ name: prefix + name, type }))];
    requireDistinct(context, fields.map(({ name }) => name), () => ["prefix"]);
    const column = folderField === undefined ? undefined : findField(context, folderField, ["folderField"]);
    if (column !== undefined && input[column].type !== "string") {
      throw context.problem(["folderField"], `The field ${quoted(input[column].name)} must be a string`);
    }
    const lister = new Lister(options, context, await matcherOf(options, context));
    return {
      fields,
      async run(io) {
        if (input.length === 0) return await lister.emit(io, { length: 1, columns: [] }, 0, ".");
        for await (const batch of io.input) {
          for (let row = 0; row < batch.length; row++) {
            const below = column === undefined ? "." : valueAt(batch.columns[column], row) as string | null;
            const reason = column === undefined ? undefined : await lister.refusal(below);
            if (reason) await io.reject(takeRows(batch, Int32Array.of(row)), [reason]);
            else await lister.emit(io, batch, row, below!);
          }
        }
      },
    };
  },
});

type Matcher = (name: string, relativePath: string) => boolean;

async function matcherOf(options: Options, context: PrepareContext): Promise<Matcher> {
  const tests: Matcher[] = [], { glob } = options;
  if (glob !== undefined) {
    const matches = (await import("picomatch")).default(glob, { dot: true });
    tests.push((name, path) => matches(glob.includes("/") ? path : name));
  }
  for (const option of ["pattern", "exclude"] as const) {
    if (options[option] === undefined) continue;
    const { RE2JS } = await import("re2js");
    try {
      const expression = RE2JS.compile(options[option]);
      tests.push((name) => expression.matches(name) === (option === "pattern"));
    } catch (error) {
      throw context.problem([option], `Invalid regular expression: ${messageOf(error)}`);
    }
  }
  return (name, path) => tests.every((test) => test(name, path));
}

const isAbsent = (error: unknown): boolean => ["ENOENT", "ELOOP"].includes(Reflect.get(Object(error), "code"));
const isWithin = (folder: string, path: string): boolean => relative(folder, path).split(sep)[0] !== "..";

class Lister {
  readonly #root: string;
  readonly #watched = new Set<string>();

  constructor(readonly options: Options, readonly context: PrepareContext, readonly matches: Matcher) {
    this.#root = context.resolvePath(options.folder);
    this.#watch(this.#root);
  }

  /** Why a row's folder cannot be listed. */
  async refusal(below: string | null): Promise<string | undefined> {
    if (!below || below.includes("\0")) return "The row names no folder";
    const path = resolve(this.#root, below);
    const outside = `The folder ${quoted(below)} is not within ${quoted(this.options.folder)}`;
    if (!isWithin(this.#root, path)) return outside;
    try {
      if (!isWithin(await realpath(this.#root), await realpath(path))) return outside;
      await readdir(path);
    } catch (error) {
      if (this.options.required || !isAbsent(error)) return messageOf(this.#fault(error, path));
    }
  }

  async emit(io: StepIo, batch: Batch, row: number, below: string): Promise<void> {
    const rows: Value[][] = [];
    const flush = (): Promise<void> => {
      const repeated = takeRows(batch, new Int32Array(rows.length).fill(row));
      io.counters.input += rows.length;
      return io.emit({ ...repeated, columns: [...repeated.columns, ...batchOf(FIELDS, rows.splice(0)).columns] });
    };
    for await (const found of this.#walk(io, resolve(this.#root, below), "")) {
      if (rows.push(found) === ROWS_PER_BATCH) await flush();
    }
    await flush();
  }

  async *#walk(io: StepIo, folder: string, above: string): AsyncGenerator<Value[]> {
    const { required, recursive, glob, include } = this.options;
    // What is removed while it is being listed is left out.
    const orNothing = (path: string, needed = false) => (error: unknown): undefined => {
      if (needed || !isAbsent(error)) throw this.#fault(error, path);
    };
    if (!io.moment) this.#watch(folder);
    const entries = await readdir(folder, { withFileTypes: true }).catch(orNothing(folder, required && !above)) ?? [];
    for (const entry of entries.sort((a, b) => a.name < b.name ? -1 : 1)) {
      io.signal.throwIfAborted();
      const { name } = entry, path = join(folder, name);
      if (this.matches(name, above + name)) {
        if (!io.moment) this.#watch(path);
        const stats = await stat(path).catch(orNothing(path));
        const wanted = stats?.isDirectory() ? include !== "files" : stats?.isFile() && include !== "folders";
        if (stats && wanted) yield rowOf(name, path, above + name, stats);
      }
      if (entry.isDirectory() && (recursive || glob?.includes("/"))) yield* this.#walk(io, path, `${above}${name}/`);
    }
  }

  /** Once for each path: noting it again would hide a change from rows that are already cached. */
  #watch(path: string): void {
    if (this.#watched.size >= MAX_WATCHED || this.#watched.has(path)) return;
    this.#watched.add(path);
    this.context.readsFile(path);
  }

  #fault(error: unknown, path: string): unknown {
    const name = join(this.options.folder, relative(this.#root, path));
    if (!isAbsent(error)) return worded(error, "read", { path, name });
    return new SamovarError(
      "unavailable",
      `There is no folder ${quoted(name, 200)}; the path is relative to this file`,
    );
  }
}

function rowOf(name: string, path: string, relativePath: string, stats: Stats): Value[] {
  const isFolder = stats.isDirectory();
  return [
    name,
    path,
    relativePath,
    dirname(path),
    isFolder ? "" : extname(name).slice(1),
    isFolder,
    isFolder ? null : stats.size,
    timestampFromMillis(Math.floor(stats.mtimeMs)),
    stats.birthtimeMs > 0 ? timestampFromMillis(Math.floor(stats.birthtimeMs)) : null,
  ];
}
