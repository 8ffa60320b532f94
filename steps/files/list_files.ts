import type { Stats } from "node:fs";
import { readdir, realpath, stat } from "node:fs/promises";
import { basename, dirname, extname, join, relative, resolve } from "node:path";
import * as z from "zod";
import { type Batch, batchOf, takeRows } from "../../engine/batch.ts";
import { valueAt } from "../../engine/column.ts";
import { isDataError, messageOf, quoted, SamovarError } from "../../engine/errors.ts";
import { defineStep, type PrepareContext, type StepIo } from "../../engine/step.ts";
import type { Field, Value } from "../../engine/types.ts";
import { timestampFromMillis } from "../../engine/values/time.ts";
import { requireDistinct } from "../fields.ts";
import { FILE_ESCAPES, worded } from "./file.ts";
import { MAX_WATCHED } from "./file_source.ts";
import { compiledPattern, literally, patternAt } from "./patterns.ts";
import { fileOfRow, isWithin, stringField } from "./row_paths.ts";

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

const options = z.strictObject({
  folder: z.string().min(1).optional().describe("The folder's path, relative to this file."),
  folderField: z.string().optional().describe(
    "An input field that names, for each row, a folder within `folder`. " +
      "Without that it may be any, but in a stream, or where a query has set a parameter, one within this file's.",
  ),
  orFile: z.boolean().default(false).describe("The path may also be a file's, which is then listed alone."),
  glob: z.string().min(1).optional().describe(
    "The names to list, such as `*.{csv,txt}`. With a `/` it is for the path below the folder, and subfolders are read.",
  ),
  pattern: z.string().min(1).optional().describe("A regular expression that the whole name must match."),
  exclude: z.string().min(1).optional().describe("A regular expression for whole names to leave out."),
  patternField: z.string().optional().describe("An input field with a `pattern` for each row."),
  excludeField: z.string().optional().describe("An input field with an `exclude` for each row."),
  recursive: z.boolean().default(false).describe("Whether subfolders are read. Links to folders never are."),
  include: z.enum(["files", "folders", "both"]).default("files").describe("`files`, `folders` or `both`."),
  required: z.boolean().default(true).describe("Whether a missing folder is an error. Otherwise it is empty."),
  whenEmpty: z.enum(["nothing", "fail"]).default("nothing").describe("Whether listing nothing is an error."),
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
    if (options.folder === undefined && folderField === undefined) {
      throw context.problem([], 'Give "folder", "folderField" or both');
    }
    const columns = (["folderField", "patternField", "excludeField"] as const).map((option) =>
      options[option] === undefined ? undefined : stringField(context, options[option], [option])
    );
    const lister = new Lister(options, context), matches = await matcherOf(options, context);
    async function listFor(io: StepIo, batch: Batch, row: number): Promise<void> {
      const [below, pattern, exclude] = columns.map((at) => at === undefined ? null : valueAt(batch.columns[at], row));
      const [wanted, unwanted] = await Promise.all(
        [pattern, exclude].map((text) => text ? compiledPattern(`${text}`) : null),
      );
      const folder = folderField === undefined ? lister.root : await lister.folderOf(io, below as string | null);
      await lister.emit(
        io,
        batch,
        row,
        folder,
        (name, path) => matches(name, path) && wanted?.matches(name) !== false && !unwanted?.matches(name),
      );
    }
    return {
      fields,
      async run(io) {
        if (input.length === 0) return await listFor(io, { length: 1, columns: [] }, 0);
        for await (const batch of io.input) {
          for (let row = 0; row < batch.length; row++) {
            await listFor(io, batch, row).catch((error) =>
              isDataError(error)
                ? io.reject(takeRows(batch, Int32Array.of(row)), [error.message])
                : Promise.reject(error)
            );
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
    const expression = await patternAt(context, option, options[option]);
    if (expression) tests.push((name) => expression.matches(name) === (option === "pattern"));
  }
  return (name, path) => tests.every((test) => test(name, path));
}

const isAbsent = (error: unknown): boolean => ["ENOENT", "ELOOP"].includes(Reflect.get(Object(error), "code"));

class Lister {
  readonly root: string;
  readonly #watched = new Set<string>();

  constructor(readonly options: Options, readonly context: PrepareContext) {
    this.root = context.resolvePath(options.folder ?? ".");
    if (options.folder !== undefined) this.#watch(this.root);
  }

  /** @throws a data error if a row's folder cannot be listed. */
  async folderOf(io: StepIo, below: string | null): Promise<string> {
    const { folder, required, orFile } = this.options;
    const refused = (why: string): SamovarError => new SamovarError("invalid_value", why);
    if (!below || below.includes("\0")) throw refused("The row names no folder");
    const path = folder === undefined
      ? (await fileOfRow(below, undefined, this.context, io)).path
      : resolve(this.root, below);
    const outside = (): SamovarError => refused(`The folder ${quoted(below)} is not within ${quoted(folder!)}`);
    if (folder !== undefined && !isWithin(this.root, path)) throw outside();
    try {
      if (folder !== undefined && !isWithin(await realpath(this.root), await realpath(path))) throw outside();
      if (!orFile || !(await stat(path)).isFile()) await readdir(path);
    } catch (error) {
      if (required || !isAbsent(error)) throw refused(messageOf(this.#fault(error, path)));
    }
    return path;
  }

  async emit(io: StepIo, batch: Batch, row: number, folder: string, matches: Matcher): Promise<void> {
    const rows: Value[][] = [];
    const flush = (): Promise<void> => {
      const repeated = takeRows(batch, new Int32Array(rows.length).fill(row));
      io.counters.input += rows.length;
      return io.emit({ ...repeated, columns: [...repeated.columns, ...batchOf(FIELDS, rows.splice(0)).columns] });
    };
    const own = this.options.orFile ? await stat(folder).catch(() => undefined) : undefined, name = basename(folder);
    let isEmpty = true;
    for await (const found of own?.isFile() ? [rowOf(name, folder, name, own)] : this.#walk(io, folder, "", matches)) {
      isEmpty = false;
      if (rows.push(found) === ROWS_PER_BATCH) await flush();
    }
    if (isEmpty && this.options.whenEmpty === "fail") {
      throw new SamovarError("invalid_value", `No file is found in ${quoted(this.#nameOf(folder), 200)}`);
    }
    await flush();
  }

  async *#walk(io: StepIo, folder: string, above: string, matches: Matcher): AsyncGenerator<Value[]> {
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
      if (matches(name, above + name)) {
        if (!io.moment) this.#watch(path);
        const stats = await stat(path).catch(orNothing(path));
        const wanted = stats?.isDirectory() ? include !== "files" : stats?.isFile() && include !== "folders";
        if (stats && wanted) yield rowOf(name, path, above + name, stats);
      }
      if (entry.isDirectory() && (recursive || glob?.includes("/"))) {
        yield* this.#walk(io, path, `${above}${name}/`, matches);
      }
    }
  }

  /** Once for each path: noting it again would hide a change from rows that are already cached. */
  #watch(path: string): void {
    if (this.#watched.size >= MAX_WATCHED || this.#watched.has(path)) return;
    this.#watched.add(path);
    this.context.readsFile(path);
  }

  #nameOf(path: string): string {
    return join(this.options.folder ?? ".", relative(this.root, path));
  }

  #fault(error: unknown, path: string): unknown {
    const name = this.#nameOf(path);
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
