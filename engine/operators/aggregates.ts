import { checkOverflow, isFinite, isSafe } from "../functions/arithmetic.ts";
import { compareCode } from "../functions/comparison.ts";
import { byEveryName, exactOverload, type Signature } from "../functions/declaration.ts";
import { divideInterval } from "../functions/time_arithmetic.ts";
import type { AggregateCall } from "../plan.ts";
import type { Int64, Type, Value } from "../types.ts";
import { Decimal } from "../values/decimal.ts";
import { int64 } from "../values/int64.ts";
import type { Interval } from "../values/interval.ts";
import type { AggregateDeclaration, AggregateFamily, AggregateOverload, Fold } from "./aggregate_declaration.ts";
import { PERCENTILES } from "./percentiles.ts";
import { SEQUENCES } from "./sequences.ts";
import { STATISTICS } from "./statistics.ts";

export type { AggregateOverload, Fold } from "./aggregate_declaration.ts";

/** Code for a sum. V8 adds a small integer to a whole double by way of 64-bit integers, which takes twice as long. */
export function plus(double: string, integer: string): string {
  return `${double} - -${integer}`;
}

function counting(parameters: Signature["parameters"]): AggregateOverload {
  return {
    parameters,
    returns: "integer",
    state: [],
    add: () => "",
    sharesTally: true,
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
    usual(writer, [, low], value): string {
      writer.assume(`typeof ${value} === "number"`);
      const total = writer.bindQuick(plus(low, value));
      writer.assume(isSafe(total));
      return `${low} = ${total};`;
    },
    sharesTally: true,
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

function summingNumbers(finish?: AggregateOverload["finish"]): AggregateOverload {
  const add: Fold = ([, sum], [value], use) =>
    `if (!(${isFinite(`${sum} + ${value}`)})) ${use(checkOverflow)}(${sum} + ${value}, ${sum}, ${value});
    ${sum} += ${value};`;
  return {
    ...folding("number", "number", add, finish),
    usual(writer, [, sum], value): string {
      const total = writer.bindQuick(`${sum} + ${value}`);
      writer.assume(isFinite(total));
      return `${sum} = ${total};`;
    },
    sharesTally: true,
  };
}

const addObject: Fold = ([count, sum], [value]) => `${sum} = ${count} === 0 ? ${value} : ${sum}.plus(${value});`;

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
    usual(writer, [count, near, rest], value): string {
      writer.assume(`typeof ${value} === "number"`);
      return `if (${value} ${beats} ${near} || ${count} === 0) { ${near} = ${value}; ${rest} = 0; }`;
    },
    merge,
    finish: (_, near: number, rest: number) => Number.isSafeInteger(near) ? near : BigInt(near) + BigInt(rest),
  };
}

function extremes(beats: "<" | ">"): AggregateOverload[] {
  // Of equal values, such as 1.0 and 1.00, PostgreSQL keeps the last.
  const others = (["decimal", "number", "string", "date", "binary", "interval", "local timestamp"] as const).map((
    type,
  ) =>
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

/** The state is 1 once a row has had the value that decides the result. */
function deciding(decisive: boolean): AggregateOverload[] {
  return [{
    parameters: ["boolean"],
    returns: "boolean",
    state: ["number"],
    add: ([, decided], [value]) => `if (${value} === ${decisive}) ${decided} = 1;`,
    merge: ([, decided], [later]) => `${decided} |= ${later};`,
    finish: (_, decided) => (decided === 1) === decisive,
  }];
}

export const AGGREGATE_FAMILY: AggregateFamily = {
  count: {
    description: "The number of rows, or of values that are not NULL.",
    overloads: [counting([]), counting(["any"])],
  },
  sum: {
    description: "The total. It is exact for integers and decimals.",
    overloads: [
      summingIntegers("integer", (total) => typeof total === "bigint" ? int64(total) : total),
      folding("decimal", "decimal", addObject),
      summingNumbers(),
      folding("interval", "interval", addObject),
    ],
  },
  avg: {
    description: "The mean. That of integers is a `number`.",
    overloads: [
      summingIntegers("number", meanOfIntegers),
      folding("decimal", "decimal", addObject, (count, sum: Decimal) => sum.dividedBy(Decimal.of(count))),
      summingNumbers((count, sum: number) => sum / count),
      folding("interval", "interval", addObject, (count, sum: Interval) => divideInterval(sum, count)),
    ],
  },
  min: { description: "The least value.", overloads: extremes("<") },
  max: { description: "The greatest value.", overloads: extremes(">") },
  bool_and: { description: "Whether every value is true.", aliases: ["every"], overloads: deciding(false) },
  bool_or: { description: "Whether any value is true.", overloads: deciding(true) },
  ...SEQUENCES,
  ...STATISTICS,
  ...PERCENTILES,
};

const AGGREGATES = byEveryName([AGGREGATE_FAMILY]);

export function aggregateNamed(name: string): AggregateDeclaration | undefined {
  return AGGREGATES.get(name);
}

/** How to compute a call that the binder has checked. */
export function overloadOfCall({ name, operands, order = [] }: AggregateCall): AggregateOverload {
  const types = operands.map(({ type }) => type), firstKey = types.length - order.length;
  const overload = exactOverload(name, aggregateOverloadsOf(name), types.slice(0, firstKey));
  return order.length === 0
    ? overload
    : overload.ordered!(order.map((key, i) => ({ ...key, column: firstKey + i })), types);
}

/** Empty for an unknown name. */
export function aggregateOverloadsOf(name: string): readonly AggregateOverload[] {
  return AGGREGATES.get(name)?.overloads ?? [];
}

export function aggregateNames(): string[] {
  return [...AGGREGATES.keys()];
}
