import type { LoopWriter } from "../compiler/loop_writer.ts";
import type { Declaration, Signature, Use } from "../functions/declaration.ts";
import { atOnce, type Work } from "../pacer.ts";
import type { SortKey } from "../plan.ts";
import type { Type, Value } from "../types.ts";
import { Collection, type Item } from "../values/collection.ts";

/**
 * Writes statements that fold `inputs` into one group's `state`, whose items can be assigned to. The state's first item
 * counts the rows so far; it is kept by the caller, which also skips rows with a NULL operand that is required.
 */
export type Fold = (state: readonly string[], inputs: readonly string[], use: Use) => string;

export interface AggregateOverload extends Signature {
  /** What is kept for each group besides the count. A `number` starts at 0 and the others at `null`. */
  readonly state: readonly Type[];
  /** The operands whose NULL skips the row; by default all. The others arrive as `null`. */
  readonly required?: readonly number[];
  /** Folds in one row's operands. */
  readonly add: Fold;
  /** For one numeric operand: writes what the quick loop assumes and works out, and returns its form of `add`. */
  usual?(writer: LoopWriter, state: readonly string[], value: string): string;
  /** `add` never reads the count, so one tally of a group's rows can serve all such aggregates. */
  readonly sharesTally?: boolean;
  /** Folds in the state of later rows, without its count. Absent if states cannot be merged. */
  readonly merge?: Fold;
  /** The result for a group with at least one row. */
  finish(count: number, ...state: Value[]): Value;
  /** The same from the state without its count, where it takes longer the more rows the group has. */
  finishInTurns?(...state: Value[]): Work<Value>;
  /** The result for a group with none; NULL by default. */
  readonly empty?: Value;
  /** The form for a call with ORDER BY, whose keys are among operands of these types. Absent where order is nothing to it. */
  ordered?(keys: readonly SortKey[], types: readonly Type[]): AggregateOverload;
}

export interface AggregateDeclaration extends Declaration<AggregateOverload> {
  /** Its first operand is written as `WITHIN GROUP (ORDER BY operand)`, and any other is a constant. */
  readonly withinGroup?: boolean;
  /** A NULL counts as a value, so FILTER cannot work by making one. It adds an operand that is NULL for a dropped row. */
  readonly keepsNulls?: boolean;
}

export type AggregateFamily = Readonly<Record<string, AggregateDeclaration>>;

/** An aggregate that keeps what `item` writes for each row, and works on its own copy of them at the end. */
export function collecting<Kept extends Item>(
  { parameters, returns }: Signature,
  item: (operands: readonly string[]) => string,
  finish: (items: Kept[], constant: number) => Work<Value>,
  constant: (operands: readonly string[]) => string = () => "0",
): AggregateOverload {
  const open = (items: string, use: Use): string => `(${items} ??= new ${use(Collection)}())`;
  function* finishInTurns(items: Collection, length: number, kept: number): Work<Value> {
    return yield* finish((yield* items.items(length)) as Kept[], kept);
  }
  return {
    parameters,
    returns,
    state: ["collection", "number", "number"],
    add: ([, items, length, kept], operands, use) =>
      `${length} = ${open(items, use)}.add(${item(operands)}); ${kept} = ${constant(operands)};`,
    merge: ([, items, length, kept], [later, laterLength, laterKept], use) =>
      `${length} = ${open(items, use)}.include(${later}, ${laterLength}); ${kept} = ${laterKept};`,
    finish: (_, items: Collection, length: number, kept: number) => atOnce(finishInTurns(items, length, kept)),
    finishInTurns,
  };
}
