import { checkedSum, isSafe } from "../functions/arithmetic.ts";
import { compareCode } from "../functions/comparison.ts";
import type { Signature, Use } from "../functions/declaration.ts";
import type { Int64, Type, Value } from "../types.ts";
import { Decimal } from "../values/decimal.ts";
import { int64 } from "../values/int64.ts";

/**
 * Writes statements that fold `inputs` into one group's `state`, whose items can be assigned to. The state's first item
 * counts the rows so far; it is kept by the caller, which also skips rows with a NULL operand.
 */
export type Fold = (state: readonly string[], inputs: readonly string[], use: Use) => string;

export interface AggregateOverload extends Signature {
  /** What is kept for each group besides the count. A `number` starts at 0 and the others at `null`. */
  readonly state: readonly ("number" | "decimal" | "string" | "binary")[];
  /** Folds in one row's operands. */
  readonly add: Fold;
  /** Folds in the state of later rows, without its count. Absent if states cannot be merged. */
  readonly merge?: Fold;
  /** The result for a group with at least one row. */
  finish(count: number, ...state: Value[]): Value;
  /** The result for a group with none; NULL by default. */
  readonly empty?: Value;
}

interface AggregateDeclaration {
  readonly description: string;
  readonly overloads: readonly AggregateOverload[];
}

function counting(parameters: Signature["parameters"]): AggregateOverload {
  return {
    parameters,
    returns: "integer",
    state: [],
    add: () => "",
    merge: () => "",
    finish: (count) => count,
    empty: 0,
  };
}

/** The total is `high * 2^48 + low`, which stays exact far beyond 64 bits. */
function summingIntegers(returns: Type, finish: (total: Int64, count: number) => Value): AggregateOverload {
  const add: Fold = ([, low, high], [value]) =>
    `if (typeof ${value} === "number" && ${isSafe(`${low} + ${value}`)}) ${low} += ${value};
    else {
      const total = BigInt(${low}) + BigInt(${value});
      ${high} += Number(total >> 48n);
      ${low} = Number(BigInt.asUintN(48, total));
    }`;
  return {
    parameters: ["integer"],
    returns,
    state: ["number", "number"],
    add,
    merge: (state, [low, high], use) => `${state[2]} += ${high}; ${add(state, [low], use)}`,
    finish: (count, low: number, high: number) => finish(high === 0 ? low : (BigInt(high) << 48n) + BigInt(low), count),
  };
}

/** An aggregate whose state is one value, into which rows and other states fold alike. */
function folding(
  type: Type,
  state: AggregateOverload["state"][number],
  fold: Fold,
  finish: AggregateOverload["finish"] = (_, value) => value,
): AggregateOverload {
  return { parameters: [type], returns: type, state: [state], add: fold, merge: fold, finish };
}

const addNumber: Fold = ([, sum], [value], use) => `${sum} = ${checkedSum(sum, "+", value, use)};`;
const addDecimal: Fold = ([count, sum], [value]) => `${sum} = ${count} === 0 ? ${value} : ${sum}.plus(${value});`;

/** The value is kept as the nearest double and what remains, so that it fits typed arrays. */
function extremeInt64(type: Type, beats: "<" | ">"): AggregateOverload {
  const merge: Fold = ([count, bestNear, bestRest], [near, rest]) =>
    `if (${near} ${beats} ${bestNear} || ${count} === 0 || (${near} === ${bestNear} && ${rest} ${beats} ${bestRest})) {
      ${bestNear} = ${near};
      ${bestRest} = ${rest};
    }`;
  return {
    parameters: [type],
    returns: type,
    state: ["number", "number"],
    add: (state, [value], use) =>
      `const near = Number(${value}), rest = typeof ${value} === "number" ? 0 : Number(${value} - BigInt(near));
      ${merge(state, ["near", "rest"], use)}`,
    merge,
    finish: (_, near: number, rest: number) => Number.isSafeInteger(near) ? near : BigInt(near) + BigInt(rest),
  };
}

function extremes(beats: "<" | ">"): AggregateOverload[] {
  // Of equal values, such as 1.0 and 1.00, PostgreSQL keeps the last.
  const others = (["decimal", "number", "string", "date", "binary"] as const).map((type) =>
    folding(
      type,
      type === "date" ? "number" : type,
      ([count, best], [value], use) =>
        `if (${count} === 0 || ${compareCode(type, value, `${beats}=`, best, use)}) ${best} = ${value};`,
    )
  );
  return [extremeInt64("integer", beats), ...others, extremeInt64("timestamp", beats)];
}

/** A total beyond 2^53 is divided before it is rounded, so that it is rounded only once. */
function meanOfIntegers(total: number | bigint, count: number): number {
  return typeof total === "number"
    ? total / count
    : Decimal.of(total).round(20).dividedBy(Decimal.of(count)).toNumber();
}

const AGGREGATES: ReadonlyMap<string, AggregateDeclaration> = new Map(Object.entries({
  count: {
    description: "The number of rows, or of values that are not NULL.",
    overloads: [counting([]), counting(["any"])],
  },
  sum: {
    description: "The total. It is exact for integers and decimals.",
    overloads: [
      summingIntegers("integer", (total) => typeof total === "bigint" ? int64(total) : total),
      folding("decimal", "decimal", addDecimal),
      folding("number", "number", addNumber),
    ],
  },
  avg: {
    description: "The mean. That of integers is a `number`.",
    overloads: [
      summingIntegers("number", meanOfIntegers),
      folding("decimal", "decimal", addDecimal, (count, sum: Decimal) => sum.dividedBy(Decimal.of(count))),
      folding("number", "number", addNumber, (count, sum: number) => sum / count),
    ],
  },
  min: { description: "The least value.", overloads: extremes("<") },
  max: { description: "The greatest value.", overloads: extremes(">") },
}));

/** Empty for an unknown name. */
export function aggregateOverloadsOf(name: string): readonly AggregateOverload[] {
  return AGGREGATES.get(name)?.overloads ?? [];
}

export function aggregateNames(): string[] {
  return [...AGGREGATES.keys()];
}
