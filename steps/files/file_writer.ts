import { createReadStream } from "node:fs";
import { type FileHandle, mkdir, open, realpath, rename, rm, stat } from "node:fs/promises";
import { dirname, join } from "node:path";
import * as z from "zod";
import type { Batch } from "../../engine/batch.ts";
import { quoted, SamovarError } from "../../engine/errors.ts";
import type { FiniteStep, PrepareContext, StepIo } from "../../engine/step.ts";
import { fileOption, type NamedFile, worded } from "./file.ts";

export const writerOptions = z.strictObject({
  file: fileOption,
  append: z.boolean().default(false).describe("Adds to the file and does not replace it. A stream always does."),
});
type WriterOptions = z.output<typeof writerOptions>;

export interface FileFormat {
  /** What a new file begins with. */
  readonly opening: string;
  readonly closing: string;
  readonly lineEnd: string;
  rows(batch: Batch, first: boolean): string;
  /** Why rows cannot be added to a file that begins with this text, if they cannot. */
  refusal(start: string): string | undefined;
}

/** A step in a stream, or in its child, runs once for each batch, and must keep what the others wrote. */
export function appends({ append }: WriterOptions, { inputs, parentFields }: PrepareContext): boolean {
  return append || inputs[0].endless || parentFields !== undefined;
}

/** A step that writes its rows to a temporary file, which reaches the real one only once they are all there. */
export function fileWriter(options: WriterOptions, context: PrepareContext, format: FileFormat): FiniteStep {
  const file = { name: options.file, path: context.resolvePath(options.file) }, adding = appends(options, context);
  return {
    fields: context.input,
    async run(io): Promise<void> {
      let temporary: string | undefined;
      try {
        await mkdir(dirname(file.path), { recursive: true });
        // Through a link, it is the file behind it that changes.
        const path = await realpath(file.path).catch(() => file.path);
        const mode = (await stat(path).catch(() => undefined))?.mode;
        temporary = join(dirname(path), `.samovar-${crypto.randomUUID()}.tmp`);
        await using handle = await open(temporary, "wx", mode && mode & 0o777);
        if (!adding) await handle.writeFile(format.opening);
        const rows = await copyRows(io, handle, format);
        io.signal.throwIfAborted();
        if (adding) await inTurn(path, () => append(temporary!, { ...file, path }, format));
        else {
          await handle.writeFile(format.closing);
          await handle.sync();
          await rename(temporary, path);
        }
        io.counters.output += rows;
      } catch (error) {
        throw worded(error, "write", file);
      } finally {
        if (temporary) await rm(temporary, { force: true });
      }
    },
  };
}

async function copyRows(io: StepIo, handle: FileHandle, format: FileFormat): Promise<number> {
  let rows = 0;
  for await (const batch of io.input) {
    await handle.writeFile(format.rows(batch, rows === 0));
    rows += batch.length;
    await io.emit(batch);
  }
  return rows;
}

/** Adds all of the temporary file's rows, or none. */
async function append(temporary: string, file: NamedFile, format: FileFormat): Promise<void> {
  await using target = await open(file.path, "a+");
  const { size } = await target.stat();
  let lead = format.opening;
  if (size > 0) {
    const refusal = format.refusal(await textAt(target, 0, 1024 + 4 * format.opening.length));
    if (refusal) throw new SamovarError("invalid_definition", `Cannot append to ${quoted(file.name, 200)}: ${refusal}`);
    lead = /[\r\n]/.test(await textAt(target, size - 1, 1)) ? "" : format.lineEnd;
  }
  try {
    await target.writeFile(lead);
    for await (const bytes of createReadStream(temporary, { highWaterMark: 1 << 20 })) await target.writeFile(bytes);
    await target.sync();
  } catch (error) {
    await target.truncate(size);
    throw error;
  }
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
