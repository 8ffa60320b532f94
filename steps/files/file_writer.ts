import { createReadStream } from "node:fs";
import { type FileHandle, mkdir, open, realpath, rename, rm, stat } from "node:fs/promises";
import { dirname, join } from "node:path";
import * as z from "zod";
import type { Batch } from "../../engine/batch.ts";
import { quoted, SamovarError } from "../../engine/errors.ts";
import type { FiniteStep, PrepareContext, StepIo } from "../../engine/step.ts";
import { runsPerBatch } from "../per_batch.ts";
import { fileOption, type NamedFile, worded } from "./file.ts";

export const writerOptions = z.strictObject({
  file: fileOption,
  append: z.boolean().default(false).describe("Adds to the file and does not replace it. A stream always does."),
});
type WriterOptions = z.output<typeof writerOptions>;

/** What stands around a file's rows. */
export interface FileFrame {
  /** What a new file begins with. */
  readonly opening: string;
  readonly closing: string;
  readonly lineEnd: string;
  /** By default, UTF-8. */
  encode?(text: string): Uint8Array;
  /** Why rows cannot be added to a file that begins with this text, if they cannot. */
  refusal(start: string): string | undefined;
}

export interface FileFormat extends FileFrame {
  rows(batch: Batch, first: boolean): string;
}

/** Each batch of a stream must keep what the others wrote. */
export function appends({ append }: Pick<WriterOptions, "append">, context: PrepareContext): boolean {
  return append || runsPerBatch(context);
}

/** A step that writes its rows to one file, and passes them on. */
export function fileWriter(options: WriterOptions, context: PrepareContext, format: FileFormat): FiniteStep {
  const file = { name: options.file, path: context.resolvePath(options.file) }, adding = appends(options, context);
  return {
    fields: context.input,
    async run(io) {
      const draft = await openDraft(io, file, adding, format);
      let first = true;
      for await (const batch of io.input) {
        await draft.write(format.rows(batch, first), batch.length);
        first = false;
        await io.emit(batch);
      }
      await draft.finish();
    },
  };
}

/** A temporary file, which reaches the real one only once the run has succeeded. */
export interface Draft {
  write(text: string, rows: number): Promise<void>;
  finish(): Promise<void>;
}

export async function openDraft(io: StepIo, file: NamedFile, adding: boolean, frame: FileFrame): Promise<Draft> {
  const fail = (error: unknown): Promise<never> => Promise.reject(worded(error, "write", file));
  await mkdir(dirname(file.path), { recursive: true }).catch(fail);
  // Through a link, it is the file behind it that changes.
  const path = await realpath(file.path).catch(() => file.path), real = { ...file, path };
  const old = await stat(path).catch(() => undefined);
  // What would stop the commit is better found before any database has committed.
  if (old && (adding || old.isDirectory())) {
    await using target = await open(path, "r+").catch(fail);
    await inTurn(path, async () => void await leadOf(target, real, frame)).catch(fail);
  }
  const temporary = join(dirname(path), `.samovar-${crypto.randomUUID()}.tmp`);
  const handle = await open(temporary, "wx", old && old.mode & 0o777).catch(fail);
  let rows = 0;
  io.atEnd({
    last: true,
    async commit() {
      await (adding ? inTurn(path, () => append(temporary, real, frame)) : rename(temporary, path)).catch(fail);
      io.counters.output += rows;
      io.addResultFile(file.path);
    },
    release: () => handle.close().finally(() => rm(temporary, { force: true })),
  });
  async function write(text: string, count: number): Promise<void> {
    await handle.writeFile(frame.encode?.(text) ?? text).catch(fail);
    rows += count;
  }
  if (!adding) await write(frame.opening, 0);
  return {
    write,
    async finish() {
      if (frame.closing) await write(frame.closing, 0);
      if (!adding) await handle.sync().catch(fail);
    },
  };
}

/** Adds all of the temporary file's rows, or none. */
async function append(temporary: string, file: NamedFile, format: FileFrame): Promise<void> {
  await using target = await open(file.path, "a+");
  const { size } = await target.stat();
  const lead = await leadOf(target, file, format);
  try {
    await target.writeFile(format.encode?.(lead) ?? lead);
    for await (const bytes of createReadStream(temporary, { highWaterMark: 1 << 20 })) await target.writeFile(bytes);
    await target.sync();
  } catch (error) {
    await target.truncate(size);
    throw error;
  }
}

/** What must come before rows that are added to the file. Throws if they do not belong in it. */
async function leadOf(target: FileHandle, file: NamedFile, format: FileFrame): Promise<string> {
  const { size } = await target.stat();
  if (size === 0) return format.opening;
  const refusal = format.refusal(await textAt(target, 0, 1024 + 4 * format.opening.length));
  if (refusal) throw new SamovarError("invalid_definition", `Cannot append to ${quoted(file.name, 200)}: ${refusal}`);
  return /[\r\n]/.test(await textAt(target, size - 1, 1)) ? "" : format.lineEnd;
}

async function textAt(handle: FileHandle, position: number, length: number): Promise<string> {
  const { buffer, bytesRead } = await handle.read(new Uint8Array(length), 0, length, position);
  return new TextDecoder().decode(buffer.subarray(0, bytesRead));
}

const turns = new Map<string, Promise<void>>();

/** One run at a time adds to a file, so that their rows do not mingle. */
async function inTurn(path: string, work: () => Promise<void>): Promise<void> {
  const turn = (turns.get(path) ?? Promise.resolve()).then(work, work);
  turns.set(path, turn);
  try {
    await turn;
  } finally {
    if (turns.get(path) === turn) turns.delete(path);
  }
}
