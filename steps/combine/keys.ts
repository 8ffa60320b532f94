import * as z from "zod";
import { type Batch, batchBytes, type Batches } from "../../engine/batch.ts";
import { compileProjection } from "../../engine/compiler/mod.ts";
import type { OptionPath } from "../../engine/definition.ts";
import type { Expression } from "../../engine/expression.ts";
import type { MemoryBudget } from "../../engine/memory.ts";
import { JoinTable } from "../../engine/operators/join_table.ts";
import { namedValues } from "../../engine/options.ts";
import { inTurns } from "../../engine/pacer.ts";
import { mapChecked } from "../../engine/problems.ts";
import type { PrepareContext, StepIo } from "../../engine/step.ts";
import { castTo, columnsOf } from "../../sql/build.ts";
import { widerType, withSharedPayloads } from "../columns.ts";
import { findField } from "../fields.ts";
import { memoryOf } from "../plan.ts";

/** Names that both inputs have, or a map from the first input's fields to the second's. */
export const keysOption = z.union([z.array(z.string()), namedValues(z.string())])
  .refine((keys) => [...keys].length > 0, "Give at least one key");

export interface Key {
  readonly leftColumn: number;
  readonly rightColumn: number;
  /** The two columns in the type that they are compared in. */
  readonly left: Expression;
  readonly right: Expression;
}

export function bindKeys(context: PrepareContext, keys: z.output<typeof keysOption>): Key[] {
  const [left, right] = context.inputs.map(({ fields }) => fields);
  const pairs: [string, string, OptionPath][] = Array.isArray(keys)
    ? keys.map((name, i) => [name, name, ["keys", i]])
    : [...keys].map(([name, other]) => [name, other, ["keys", name]]);
  return mapChecked(pairs, ([name, other, path]) => {
    const leftColumn = findField(context, name, path, left, context.inputs[0].step);
    const rightColumn = findField(context, other, path, right, context.inputs[1].step);
    const type = widerType(context, path, left[leftColumn], right[rightColumn]);
    return {
      leftColumn,
      rightColumn,
      left: castTo(type, columnsOf(left)[leftColumn]),
      right: castTo(type, columnsOf(right)[rightColumn]),
    };
  });
}

/** Builds tables of these values of the second input's rows, by key. */
export function tableBuilder(
  keys: readonly Key[],
  values: readonly Expression[],
  nullsMatch = false,
): (io: StepIo, rows: Batches, memory?: MemoryBudget) => Promise<JoinTable> {
  const expressions = [...values, ...keys.map(({ right }) => right)], project = compileProjection(expressions);
  const fields = expressions.map(({ type }) => ({ name: "", type }));
  const keyColumns = keys.map((_, i) => ({ column: values.length + i, nullsMatch }));
  return async (io, rows, memory) => {
    using reading = memoryOf(io);
    const batches: Batch[] = [];
    for await (const batch of rows) {
      batches.push(withSharedPayloads(project(batch, io.evaluation)));
      reading.reserve(batchBytes(batches.at(-1)!));
    }
    return await inTurns(JoinTable.build(fields, batches, keyColumns, memory), io.signal);
  };
}
