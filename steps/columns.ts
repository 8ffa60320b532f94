import type { Batch } from "../engine/batch.ts";
import { constantColumn, flatten } from "../engine/column.ts";
import type { OptionPath } from "../engine/definition.ts";
import { quoted } from "../engine/errors.ts";
import type { PrepareContext, StepIo } from "../engine/step.ts";
import type { Field, Type } from "../engine/types.ts";
import { fits } from "../sql/binder/coercion.ts";

/** The columns of a step's output that are read: from `io` in a run, or a set when its needs are asked for. */
export type Wanted = Pick<StepIo, "wants"> | ReadonlySet<number>;

const MAX_VARIANTS = 32;

export function wantedOf(fields: readonly Field[], wanted: Wanted): number[] {
  return [...fields.keys()].filter((column) => "wants" in wanted ? wanted.wants(column) : wanted.has(column));
}

/** Compiles a step's work once for each set of wanted columns. */
export function variants<T>(
  fields: readonly Field[],
  compile: (columns: readonly number[]) => T,
): (wanted: Wanted) => T {
  const known = new Map<string, T>();
  return (wanted) => {
    const columns = wantedOf(fields, wanted), key = columns.length === fields.length ? "all" : columns.join();
    if (!known.has(key)) {
      if (known.size >= MAX_VARIANTS) known.clear();
      known.set(key, compile(columns));
    }
    return known.get(key)!;
  };
}

/** Rows of all the fields, from rows of just `columns`, which are in order. The others are NULL. */
export function spread(fields: readonly Field[], columns: readonly number[], batch: Batch): Batch {
  if (columns.length === fields.length) return batch;
  const { length } = batch;
  let next = 0;
  return {
    length,
    columns: fields.map(({ type }, i) =>
      columns[next] === i ? batch.columns[next++] : constantColumn(type, null, length)
    ),
  };
}

/** The `origins` of a step whose fields are those of its input. */
export function samePlaces(fields: readonly Field[]): number[] {
  return [...fields.keys()];
}

/** The type that both fields fit without a CAST. */
export function widerType(context: PrepareContext, path: OptionPath, one: Field, other: Field): Type {
  if (fits(one.type, other.type)) return other.type;
  if (fits(other.type, one.type)) return one.type;
  throw context.problem(
    path,
    `${quoted(one.name)} (${one.type}) and ${quoted(other.name)} (${other.type}) have no type in common; ` +
      "convert one in a select step first",
  );
}

/** Rows that can be repeated without copying a payload's bytes each time. */
export function withSharedPayloads({ length, columns }: Batch): Batch {
  return { length, columns: columns.map((column) => column.encoding === "bytes" ? flatten(column) : column) };
}
