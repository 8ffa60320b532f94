// Paths that come from a row's field.
import { realpath } from "node:fs/promises";
import { basename, dirname, join, relative, sep } from "node:path";
import * as z from "zod";
import type { OptionPath } from "../../engine/definition.ts";
import { quoted, SamovarError } from "../../engine/errors.ts";
import type { PrepareContext, StepIo } from "../../engine/step.ts";
import type { Value } from "../../engine/types.ts";
import { findField } from "../fields.ts";
import type { NamedFile } from "./file.ts";

export const withinOption = z.string().min(1).optional().describe(
  "The folder that a field's path must stay in. By default any, but this file's folder in a stream or where a " +
    "query has set a parameter.",
);

export function isWithin(folder: string, path: string): boolean {
  return relative(folder, path).split(sep)[0] !== "..";
}

/** The position of the string field that an option names. */
export function stringField(context: PrepareContext, name: string, path: OptionPath): number {
  const column = findField(context, name, path);
  if (context.input[column].type === "string") return column;
  throw context.problem(path, `The field ${quoted(context.input[column].name)} must be a string`);
}

/** @throws a data error if the value names no file, or one that it may not. */
export async function fileOfRow(
  value: Value,
  within: string | undefined,
  context: PrepareContext,
  io: StepIo,
): Promise<NamedFile> {
  if (typeof value !== "string" || value === "" || value.includes("\0")) {
    throw new SamovarError("invalid_value", "The row names no file");
  }
  const path = context.resolvePath(value);
  const folder = within ?? (io.moment || context.isStreamChild || context.hasCaller ? "." : undefined);
  if (folder === undefined || isWithin(await resolved(context.resolvePath(folder)), await resolved(path))) {
    return { path, name: value };
  }
  throw new SamovarError("invalid_value", `The path ${quoted(value, 200)} is not within ${quoted(folder, 200)}`);
}

/** With the links followed in as much of it as exists. */
async function resolved(path: string): Promise<string> {
  return await realpath(path).catch(async () => join(await resolved(dirname(path)), basename(path)));
}
