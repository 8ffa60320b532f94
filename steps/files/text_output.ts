import * as z from "zod";
import { type Batch, rowsOf, takeRows } from "../../engine/batch.ts";
import { compileProjection } from "../../engine/compiler/mod.ts";
import { isDataError, quoted, SamovarError } from "../../engine/errors.ts";
import { columnsRead, type Expression } from "../../engine/expression.ts";
import { joinBatches, sift } from "../../engine/sift.ts";
import { defineStep, type PrepareContext, type StepIo, type StepType } from "../../engine/step.ts";
import type { Value } from "../../engine/types.ts";
import { castTo, columnsOf, literal } from "../../sql/build.ts";
import { bindExpression } from "../../sql/mod.ts";
import { expression, scopeOf } from "../fields.ts";
import type { NamedFile } from "./file.ts";
import { SOURCE_ESCAPES, sourceOptions } from "./file_source.ts";
import type { FileFrame } from "./appender.ts";
import { appends, type Draft, openDraft, writerOptions } from "./file_writer.ts";
import { fileOfRow, stringField } from "./row_paths.ts";

const MAX_FILES = 500;

const options = sourceOptions.omit({ required: true }).extend({
  suffix: expression.optional().describe(
    "A SQL expression for the rest of the file's name, such as a date. It may differ from row to row.",
  ),
  text: expression.describe("A SQL expression for each row's text. NULL is an empty line."),
  lineEnd: z.string().default("\n").describe("What follows each row's text."),
  opening: z.string().default("").describe("The text that a new file begins with, such as a header and its line end."),
  closing: z.string().default("").describe("The text after a run's last row."),
  append: writerOptions.shape.append,
  whenEmpty: z.enum(["write", "skip"]).default("write").describe(
    "Whether a run without rows writes the file, unless rows name it.",
  ),
  encoding: z.string().min(1).default("utf-8").describe("Such as windows-1252. A character that it lacks becomes `?`."),
});
type Options = z.output<typeof options>;

export const textOutput: StepType = defineStep({
  type: "text-output",
  description: "Writes a text for each row, exactly as it is, and passes the rows on. A run may write up to " +
    `${MAX_FILES} files, which change only once it has succeeded.`,
  example: `name: save
type: text-output
file: out/readings-
suffix: device || '.txt'
text: rpad(device, 8) || temp`,
  input: "required",
  writes: true,
  options,
  sqlOptions: ["text", "suffix"],
  escapes: SOURCE_ESCAPES,
  async prepare(options, context) {
    const { file, fileField, opening, closing } = options;
    if ((file === undefined) === (fileField === undefined)) throw context.problem([], 'Give "file" or "fileField"');
    const bound = (option: "text" | "suffix"): Expression =>
      castTo("string", context.within([option], () => bindExpression(options[option] ?? "''", scopeOf(context))));
    const stem = fileField === undefined
      ? literal("string", file!)
      : columnsOf(context.input)[stringField(context, fileField, ["fileField"])];
    const naming = [stem, bound("suffix")];
    const project = compileProjection([...naming, bound("text")]), nameOf = compileProjection(naming);
    const needsNoRow = options.whenEmpty === "write" && columnsRead(naming, new Set()).size === 0;
    const frame = {
      opening,
      closing,
      lineEnd: "",
      refusal: () => undefined,
      encode: await encoderOf(options, context),
    };
    return {
      fields: context.input,
      async run(io) {
        const files = new Files(options, context, frame, io);
        for await (const batch of io.input) {
          const { passed, failed } = sift(batch, (rows) => project(rows, io.evaluation), joinBatches);
          if (failed) await io.reject(failed.rows, failed.reasons);
          if (passed) await io.emit(await files.write(passed.rows, rowsOf(passed.result)));
        }
        if (needsNoRow && files.isEmpty) {
          await files.draftOf(rowsOf(nameOf({ length: 1, columns: [] }, io.evaluation))[0]);
        }
        await files.finish();
      },
    };
  },
});

async function encoderOf({ encoding }: Options, context: PrepareContext): Promise<FileFrame["encode"]> {
  if (/^utf-?8$/i.test(encoding)) return undefined;
  const { default: iconv } = await import("iconv-lite");
  if (iconv.encodingExists(encoding as string) && !/^utf-?(16|32)$/i.test(encoding)) {
    return (text) => iconv.encode(text, encoding);
  }
  throw context.problem(["encoding"], "Unknown encoding; use a name such as utf-8, utf-16le or windows-1252");
}

/** The files of one run. */
class Files {
  readonly #byName = new Map<string, Draft>();
  readonly #byPath = new Map<string, Draft>();

  constructor(
    readonly options: Options,
    readonly context: PrepareContext,
    readonly frame: FileFrame,
    readonly io: StepIo,
  ) {}

  get isEmpty(): boolean {
    return this.#byPath.size === 0;
  }

  /** Gives the rows that it wrote. Each of `lines` is a file's stem and suffix, and a text. */
  async write(batch: Batch, lines: readonly Value[][]): Promise<Batch> {
    const texts = new Map<Draft, string[]>(), written: number[] = [];
    for (const [row, line] of lines.entries()) {
      try {
        const draft = this.#byName.get(keyOf(line)) ?? await this.draftOf(line);
        if (!texts.has(draft)) texts.set(draft, []);
        texts.get(draft)!.push((line[2] ?? "") + this.options.lineEnd);
        written.push(row);
      } catch (error) {
        if (!isDataError(error)) throw error;
        await this.io.reject(takeRows(batch, Int32Array.of(row)), [error.message]);
      }
    }
    for (const [draft, all] of texts) await draft.write(all.join(""), all.length);
    return written.length === batch.length ? batch : takeRows(batch, Int32Array.from(written));
  }

  async draftOf(line: readonly Value[]): Promise<Draft> {
    const { options, context, io } = this, file = await this.#fileOf(line);
    if (!this.#byPath.has(file.path)) {
      if (this.#byPath.size === MAX_FILES) {
        throw new SamovarError("limit_exceeded", `A run can write at most ${MAX_FILES} files`);
      }
      this.#byPath.set(file.path, await openDraft(io, file, appends(options, context), this.frame));
    }
    const draft = this.#byPath.get(file.path)!;
    this.#byName.set(keyOf(line), draft);
    return draft;
  }

  async finish(): Promise<void> {
    for (const draft of this.#byPath.values()) await draft.finish();
  }

  async #fileOf([stem, suffix]: readonly Value[]): Promise<NamedFile> {
    const name = `${stem}${suffix}`;
    if (suffix === null || /[/\\\p{Cc}]/u.test(`${suffix}`) || /(^|\/)\.{0,2}$/.test(name)) {
      throw new SamovarError("invalid_value", `${quoted(name, 200)} is not a plain name for a file`);
    }
    if (this.options.file !== undefined) return { name, path: this.context.resolvePath(name) };
    return await fileOfRow(stem && name, this.options.within, this.context, this.io);
  }
}

function keyOf([stem, suffix]: readonly Value[]): string {
  return `${stem ?? ""}\0${suffix ?? "\0"}`;
}
