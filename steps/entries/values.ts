import * as z from "zod";
import type { EntryIo } from "../../engine/jobs/entry.ts";
import type { Variable } from "../../engine/runner/context.ts";

export const valueOption = z.union([
  z.string().nullable(),
  z.strictObject({ value: z.string().nullable() }).transform(({ value }) => value),
  z.strictObject({ field: z.string().min(1) }),
]);
type Written = z.output<typeof valueOption>;

/** Expanded here and not with the other options, so that the value keeps its origin. */
export function valueOf(value: Written, io: EntryIo): Variable {
  return value === null ? { value } : typeof value === "string" ? io.variables.expand(value) : io.field(value.field);
}

export function valuesOf(values: ReadonlyMap<string, Written> | undefined, io: EntryIo): Record<string, Variable> {
  return Object.fromEntries(Array.from(values ?? [], ([name, value]) => [name, valueOf(value, io)]));
}

export function checkValues(values: ReadonlyMap<string, Written> | undefined, io: Pick<EntryIo, "variables">): void {
  for (const value of values?.values() ?? []) if (typeof value === "string") io.variables.expand(value);
}
