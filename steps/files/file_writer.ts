import { mkdir, open, realpath, rename, rm, stat } from "node:fs/promises";
import { dirname } from "node:path";
import * as z from "zod";
import type { Batch } from "../../engine/batch.ts";
import type { FiniteStep, PendingChange, PrepareContext, StepIo } from "../../engine/step.ts";
import { runsPerBatch } from "../per_batch.ts";
import { Appender, bytesOf, type FileFrame } from "./appender.ts";
import { fileOption, type NamedFile, worded } from "./file.ts";
import { HeldBytes, temporaryBeside } from "./held_bytes.ts";

export const writerOptions = z.strictObject({
  file: fileOption,
  append: z.boolean().default(false).describe("Adds to the file and does not replace it. A stream always does."),
});
type WriterOptions = z.output<typeof writerOptions>;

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
      const draft = await openDraft(io, file, adding, format, { lasting: runsPerBatch(context) });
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

/** Text that reaches its file only once the run has succeeded. */
export interface Draft {
  write(text: string, rows: number): Promise<void>;
  finish(): Promise<void>;
}

const failure = (file: NamedFile) => (error: unknown): Promise<never> => Promise.reject(worded(error, "write", file));

/** How a draft's bytes are kept until then, and how they get there. */
interface Keeper extends PendingChange {
  add(bytes: Uint8Array): Promise<void>;
  finish?(): Promise<void>;
}

/** `lasting` is for a file that every batch of a stream adds to, which is kept open between them. */
export async function openDraft(
  io: StepIo,
  file: NamedFile,
  adding: boolean,
  frame: FileFrame,
  { lasting = false } = {},
): Promise<Draft> {
  const fail = failure(file);
  const keeper = await (adding ? addition(io, file, frame, lasting) : replacement(file)).catch(fail);
  let rows = 0;
  io.atEnd({
    last: true,
    async commit() {
      await keeper.commit().catch(fail);
      io.counters.output += rows;
      io.addResultFile(file.path);
    },
    release: keeper.release,
  });
  async function write(text: string, count: number): Promise<void> {
    await keeper.add(bytesOf(text, frame)).catch(fail);
    rows += count;
  }
  if (!adding) await write(frame.opening, 0);
  return {
    write,
    async finish() {
      if (frame.closing) await write(frame.closing, 0);
      await keeper.finish?.().catch(fail);
    },
  };
}

async function replacement(file: NamedFile): Promise<Keeper> {
  await mkdir(dirname(file.path), { recursive: true });
  // Through a link, it is the file behind it that changes.
  const path = await realpath(file.path).catch(() => file.path), old = await stat(path).catch(() => undefined);
  // What would stop the commit is better found before any database has committed.
  if (old?.isDirectory()) await (await open(path, "r+")).close();
  const temporary = temporaryBeside(path), handle = await open(temporary, "wx", old && old.mode & 0o777);
  return {
    add: (bytes) => handle.writeFile(bytes),
    finish: () => handle.sync(),
    commit: () => rename(temporary, path),
    release: () => handle.close().finally(() => rm(temporary, { force: true })),
  };
}

async function addition(io: StepIo, file: NamedFile, frame: FileFrame, lasting: boolean): Promise<Keeper> {
  const make = (): Promise<Appender> => Promise.resolve(new Appender(file, frame));
  const appender = await (lasting ? io.resource(file, make) : make()), held = new HeldBytes(file.path);
  await appender.check();
  return {
    add: (bytes) => held.add(bytes),
    async commit() {
      if (!lasting || !io.moment?.beforeStored || !held.whole || !appender.defer(held.whole)) {
        return await appender.append(held.parts());
      }
      io.moment.beforeStored(appender, () => appender.append().catch(failure(file)));
    },
    async release() {
      await held.discard();
      if (!lasting) await appender[Symbol.asyncDispose]();
    },
  };
}
