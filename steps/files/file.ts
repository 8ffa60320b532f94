import { open } from "node:fs/promises";
import { pipeline } from "node:stream";
import { createGunzip } from "node:zlib";
import * as z from "zod";
import { type ErrorCode, quoted, SamovarError } from "../../engine/errors.ts";
import { pause } from "../../engine/pacer.ts";
import type { PrepareContext } from "../../engine/step.ts";
import type { Escape } from "../../engine/variables.ts";

const CHUNK_BYTES = 256 * 1024;

/** The most characters in one CSV row or one JSON value. */
export const MAX_RECORD_LENGTH = 64_000_000;

export const fileOption: z.ZodType<string> = z.string().min(1).describe("The file's path, relative to this file.");

export const encodingOption: z.ZodType<string> = z.string().refine(
  isEncoding,
  "Unknown encoding; use a name such as utf-8, utf-16le, windows-1252 or shift_jis",
).default("utf-8").describe("How the file's bytes stand for text, such as utf-16le or windows-1252.");

function isEncoding(label: string): boolean {
  try {
    return new TextDecoder(label).encoding !== "";
  } catch {
    return false;
  }
}

/** A caller's value can be part of one name in a path, and nothing more. */
const escapeInPath: Escape = (value, before) => {
  const name = before.split(/[/\\]/).at(-1) + value;
  if (!/[/\\\p{Cc}]/u.test(value) && !/^\.*$/.test(name)) return value;
  throw new SamovarError(
    "invalid_value",
    "A parameter in a path must be a plain name: not empty, . or .., and without / or \\",
  );
};

export const FILE_ESCAPES: Readonly<Record<string, Escape>> = { file: escapeInPath };

export interface NamedFile {
  readonly path: string;
  /** For messages: the path as the step gives it. */
  readonly name: string;
}

export function inputFile(context: PrepareContext, name: string): NamedFile {
  const path = context.resolvePath(name);
  context.readsFile(path);
  return { path, name };
}

/** A fault of the file as a whole, or of one of its lines. */
export function fileFault(
  file: NamedFile,
  why: string,
  line?: number,
  code: ErrorCode = "invalid_value",
): SamovarError {
  return new SamovarError(code, `${placeIn(file, line)}: ${why}`);
}

export function placeIn({ name }: NamedFile, line?: number): string {
  return line === undefined ? name : `${name}, line ${line}`;
}

const SYSTEM_FAULTS: ReadonlyMap<string, string> = new Map([
  ["ENOENT", "there is no such file; the path is relative to the transformation's file"],
  ["EISDIR", "it is a folder"],
  ["ENOTDIR", "a part of its path is not a folder"],
  ["EACCES", "permission is denied"],
  ["ENOSPC", "the disk is full"],
]);

/** Words an error of the file system, which may be put right later. Any other error is given back. */
export function worded(error: unknown, action: "read" | "write", file: NamedFile): unknown {
  if (error instanceof SamovarError || !(error instanceof Error)) return error;
  const code = String(Reflect.get(error, "code"));
  if (!/^E[A-Z]+$/.test(code)) return error;
  return new SamovarError(
    "unavailable",
    `Cannot ${action} ${quoted(file.name, 200)}: ${SYSTEM_FAULTS.get(code) ?? code}`,
  );
}

export interface TextChunk {
  readonly text: string;
  readonly last: boolean;
}

/** The file's text in pieces, without a byte-order mark. There is always a `last` piece. */
export async function* readText(
  file: NamedFile,
  encoding: string,
  signal?: AbortSignal,
  gzip = false,
): AsyncGenerator<TextChunk> {
  const decoder = new TextDecoder(encoding, { fatal: true });
  const misfit = (): SamovarError =>
    fileFault(
      file,
      `it is not ${encoding} text; set encoding to the one that it was saved in, such as windows-1252 or utf-16le`,
    );
  let first = true;
  try {
    for await (const { bytes, last } of (gzip ? unzippedBytes : plainBytes)(file)) {
      await pause();
      signal?.throwIfAborted();
      const text = decoder.decode(bytes, { stream: !last });
      if (first && (text.slice(0, 8).includes("\0") || text[0] === "\ufffe")) throw misfit();
      first = false;
      yield { text, last };
    }
  } catch (error) {
    throw error instanceof TypeError ? misfit() : worded(error, "read", file);
  }
}

type ByteChunks = AsyncGenerator<{ bytes: Uint8Array; last: boolean }>;

async function* plainBytes({ path }: NamedFile): ByteChunks {
  const buffer = new Uint8Array(CHUNK_BYTES);
  await using handle = await open(path);
  for (let last = false; !last;) {
    let size = 0;
    while (size < CHUNK_BYTES && !last) {
      const { bytesRead } = await handle.read(buffer, size, CHUNK_BYTES - size);
      size += bytesRead;
      last = bytesRead === 0;
    }
    yield { bytes: buffer.subarray(0, size), last };
  }
}

async function* unzippedBytes(file: NamedFile): ByteChunks {
  await using handle = await open(file.path);
  const unzipped = pipeline(handle.createReadStream(), createGunzip({ chunkSize: CHUNK_BYTES }), () => {});
  try {
    for await (const bytes of unzipped) yield { bytes, last: false };
  } catch (error) {
    throw /^Z_/.test(Object(error).code) ? fileFault(file, "it is not a whole gzip file") : error;
  }
  yield { bytes: new Uint8Array(), last: true };
}
