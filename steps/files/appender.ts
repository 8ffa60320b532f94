import { Buffer } from "node:buffer";
import { fstatSync, type Stats } from "node:fs";
import { type FileHandle, mkdir, open, realpath, stat } from "node:fs/promises";
import { dirname } from "node:path";
import { quoted, SamovarError } from "../../engine/errors.ts";
import type { NamedFile } from "./file.ts";

const MAX_DEFERRED_BYTES = 4 * 2 ** 20;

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

export function bytesOf(text: string, frame: FileFrame): Uint8Array {
  return frame.encode?.(text) ?? Buffer.from(text);
}

interface OpenFile {
  readonly handle: FileHandle;
  readonly realPath: string;
  readonly stats: Stats;
  /** Its size when it was last known to be ready for more rows. */
  readySize?: number;
}

/** Adds rows to a file, which it keeps open for as long as the path names it. */
export class Appender implements AsyncDisposable {
  readonly #file: NamedFile;
  readonly #frame: FileFrame;
  #open?: OpenFile;
  readonly #deferred: Uint8Array[] = [];
  #deferredBytes = 0;

  constructor(file: NamedFile, frame: FileFrame) {
    this.#file = file;
    this.#frame = frame;
  }

  /** Throws what would stop `append`, and changes no file. Once rows have been added it takes that for granted. */
  async check(): Promise<void> {
    if (this.#open) return;
    const { path } = this.#file;
    await mkdir(dirname(path), { recursive: true });
    const realPath = await realpath(path).catch(() => undefined);
    if (!realPath) return;
    await using handle = await open(realPath, "r+");
    await inTurn(realPath, async () => void await this.#leadOf(handle, (await handle.stat()).size));
  }

  /** Keeps the parts for the next {@link append}, unless too much is waiting for it. */
  defer(parts: readonly Uint8Array[]): boolean {
    if (this.#deferredBytes >= MAX_DEFERRED_BYTES) return false;
    for (const part of parts) {
      this.#deferred.push(part);
      this.#deferredBytes += part.length;
    }
    return true;
  }

  /** Adds and syncs what was deferred and then `more`: all of it, or none, so that it can be tried again. */
  append(more?: AsyncIterable<Uint8Array>): Promise<void> {
    return inTurn(this, async () => {
      const count = this.#deferred.length, deferred = Buffer.concat(this.#deferred);
      if (this.#open && !more && count === 0) return;
      try {
        const target = await this.#current();
        await inTurn(target.realPath, () => this.#write(target, deferred, more));
      } catch (error) {
        await this.#close();
        throw error;
      }
      this.#deferred.splice(0, count);
      this.#deferredBytes -= deferred.length;
    });
  }

  [Symbol.asyncDispose](): Promise<void> {
    return inTurn(this, () => this.#close());
  }

  /** The file may have been moved away or replaced, as logs are. */
  async #current(): Promise<OpenFile> {
    const { path } = this.#file, named = await stat(path).catch(() => undefined), held = this.#open;
    if (held && named?.ino === held.stats.ino && named.dev === held.stats.dev) return held;
    await this.#close();
    if (!named) await mkdir(dirname(path), { recursive: true });
    const handle = await open(path, "a+");
    return this.#open = { handle, realPath: await realpath(path).catch(() => path), stats: fstatSync(handle.fd) };
  }

  async #write(target: OpenFile, first: Uint8Array, more?: AsyncIterable<Uint8Array>): Promise<void> {
    const { handle } = target, { size } = fstatSync(handle.fd);
    const lead = size === target.readySize ? "" : await this.#leadOf(handle, size);
    try {
      if (lead) await handle.writeFile(bytesOf(lead, this.#frame));
      if (first.length) await handle.writeFile(first);
      for await (const bytes of more ?? []) await handle.writeFile(bytes);
      await handle.datasync();
    } catch (error) {
      await handle.truncate(size);
      throw error;
    }
    target.readySize = fstatSync(handle.fd).size;
  }

  async #close(): Promise<void> {
    const closing = this.#open?.handle.close();
    this.#open = undefined;
    await closing;
  }

  /** What must come before rows that are added to the file. Throws if they do not belong in it. */
  async #leadOf(handle: FileHandle, size: number): Promise<string> {
    const frame = this.#frame;
    if (size === 0) return frame.opening;
    const refusal = frame.refusal(await textAt(handle, 0, 1024 + 4 * frame.opening.length));
    if (refusal) {
      throw new SamovarError("invalid_definition", `Cannot append to ${quoted(this.#file.name, 200)}: ${refusal}`);
    }
    return /[\r\n]/.test(await textAt(handle, size - 1, 1)) ? "" : frame.lineEnd;
  }
}

async function textAt(handle: FileHandle, position: number, length: number): Promise<string> {
  const { buffer, bytesRead } = await handle.read(new Uint8Array(length), 0, length, position);
  return new TextDecoder().decode(buffer.subarray(0, bytesRead));
}

const turns = new Map<unknown, Promise<void>>();

/** One piece of work at a time for each key, so that runs that add to one file do not mingle their rows. */
async function inTurn(key: unknown, work: () => Promise<void>): Promise<void> {
  const turn = (turns.get(key) ?? Promise.resolve()).then(work, work);
  turns.set(key, turn);
  try {
    await turn;
  } finally {
    if (turns.get(key) === turn) turns.delete(key);
  }
}
