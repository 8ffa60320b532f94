import { constants } from "node:fs";
import { access, stat } from "node:fs/promises";
import { basename, dirname, extname } from "node:path";
import * as z from "zod";
import { defineStep, type StepType } from "../../engine/step.ts";
import type { Field, Value } from "../../engine/types.ts";
import { timestampFromMillis } from "../../engine/values/time.ts";
import type { NamedFile } from "./file.ts";
import { type FileRows, fileSource, SOURCE_ESCAPES, sourceOptions } from "./file_source.ts";

const FIELDS: readonly Field[] = [
  { name: "path", type: "string" },
  { name: "name", type: "string" },
  { name: "folder", type: "string" },
  { name: "extension", type: "string" },
  { name: "exists", type: "boolean" },
  { name: "is_folder", type: "boolean" },
  { name: "is_readable", type: "boolean" },
  { name: "is_writable", type: "boolean" },
  { name: "size", type: "integer" },
  { name: "modified", type: "timestamp" },
];

export const fileInfo: StepType = defineStep({
  type: "file-info",
  description: "Adds what is known of a file or folder, which need not exist: " +
    `${FIELDS.map(({ name }) => `\`${name}\``).join(", ")}.`,
  example: `name: marker
type: file-info
file: incoming/done.flag`,
  input: "optional",
  options: sourceOptions.omit({ required: true }).extend({
    prefix: z.string().default("").describe("Goes before the name of each added field."),
  }),
  escapes: SOURCE_ESCAPES,
  prepare(options, context) {
    const added = FIELDS.map(({ name, type }) => ({ name: options.prefix + name, type }));
    return fileSource({ ...options, required: true }, context, added, infoOf);
  },
});

async function* infoOf({ path }: NamedFile): AsyncGenerator<FileRows> {
  const may = (mode: number): Promise<boolean> => access(path, mode).then(() => true, () => false);
  const stats = await stat(path).catch(() => undefined);
  const row: Value[] = [
    path,
    basename(path),
    dirname(path),
    extname(path).slice(1) || null,
    stats !== undefined,
    stats?.isDirectory() ?? null,
    await may(constants.R_OK),
    await may(constants.W_OK),
    stats?.isFile() ? stats.size : null,
    stats ? timestampFromMillis(Math.floor(stats.mtimeMs)) : null,
  ];
  yield { rows: [row], faults: [] };
}
