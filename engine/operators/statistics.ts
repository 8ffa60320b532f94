import { decimalSqrt } from "../functions/decimal_math.ts";
import type { Type, Value } from "../types.ts";
import { Decimal } from "../values/decimal.ts";
import type { AggregateDeclaration, AggregateFamily, AggregateOverload, Fold } from "./aggregate_declaration.ts";

/**
 * Chan's update of means and of the sums of products of deviations, for each pair of variables in `pairs`. A mean is kept
 * as its distance from the first value, so that large values that lie close together keep their digits.
 */
function moments(
  parameters: readonly Type[],
  pairs: readonly (readonly [number, number])[],
  finish: (count: number, sums: number[]) => Value,
): AggregateOverload {
  const firstSum = 1 + 2 * parameters.length;
  // Past the count, a state is its weight, an origin and a mean for each variable, and the sums.
  const merge: Fold = ([, ...own], other) => {
    const means = parameters.map((_, i) => {
      const origin = 1 + 2 * i, mean = origin + 1;
      return `if (${own[0]} === 0) ${own[origin]} = ${other[origin]};
        const apart${i} = (${other[origin]} - ${own[origin]}) + (${other[mean]} - ${own[mean]});
        ${own[mean]} += apart${i} * share;`;
    });
    const sums = pairs.map(([a, b], i) =>
      `${own[firstSum + i]} += ${other[firstSum + i]} + apart${a} * apart${b} * ${own[0]} * share;`
    );
    return `const share = ${other[0]} / (${own[0]} + ${other[0]}); ${[...means, ...sums].join("\n")} ${own[0]} += ${
      other[0]
    };`;
  };
  const asOriginAndMean = (value: string, i: number): string[] =>
    parameters[i] === "number"
      ? [value, "0"]
      : [`Number(${value})`, `(typeof ${value} === "number" ? 0 : Number(${value} - BigInt(Number(${value}))))`];
  return {
    parameters,
    returns: "number",
    state: new Array(firstSum + pairs.length).fill("number"),
    add: (state, values, use) => merge(state, ["1", ...values.flatMap(asOriginAndMean), ...pairs.map(() => "0")], use),
    merge,
    finish: (count, ...state) => finish(count, state.slice(firstSum) as number[]),
  };
}

/** `lost` is the degrees of freedom that a sample loses. */
function spread(lost: 0 | 1, isRoot: boolean, description: string, aliases?: string[]): AggregateDeclaration {
  const finish = (count: number, [squares]: number[]): Value =>
    count <= lost ? null : isRoot ? Math.sqrt(squares / (count - lost)) : squares / (count - lost);
  const merge: Fold = ([, sum, squares], [value, square]) =>
    `${sum} = ${sum}?.plus(${value}) ?? ${value}; ${squares} = ${squares}?.plus(${square}) ?? ${square};`;
  const exact: AggregateOverload = {
    parameters: ["decimal"],
    returns: "decimal",
    state: ["decimal", "decimal"],
    add: (state, [value], use) => merge(state, [value, `${value}.times(${value})`], use),
    merge,
    finish(count, sum: Decimal, squares: Decimal): Value {
      if (count <= lost) return null;
      const rows = Decimal.of(count), excess = rows.times(squares).minus(sum.times(sum));
      if (excess.units === 0n) return Decimal.of(0);
      const variance = excess.dividedBy(rows.times(Decimal.of(count - lost)));
      return isRoot ? decimalSqrt(variance, variance.scale) : variance;
    },
  };
  const floating = (["integer", "number"] as const).map((type) => moments([type], [[0, 0]], finish));
  return { description, aliases, overloads: [...floating, exact] };
}

function covariance(lost: 0 | 1, description: string): AggregateDeclaration {
  const finish = (count: number, [products]: number[]): Value => count <= lost ? null : products / (count - lost);
  return { description, overloads: [moments(["number", "number"], [[0, 1]], finish)] };
}

export const STATISTICS: AggregateFamily = {
  stddev_samp: spread(1, true, "The standard deviation of a sample.", ["stddev"]),
  stddev_pop: spread(0, true, "The standard deviation of a whole population."),
  var_samp: spread(1, false, "The variance of a sample.", ["variance"]),
  var_pop: spread(0, false, "The variance of a whole population."),
  covar_samp: covariance(1, "The covariance of a sample."),
  covar_pop: covariance(0, "The covariance of a whole population."),
  corr: {
    description: "The correlation coefficient.",
    overloads: [
      moments(
        ["number", "number"],
        [[0, 0], [1, 1], [0, 1]],
        (_, [xx, yy, xy]) => xx === 0 || yy === 0 ? null : xy / Math.sqrt(xx * yy),
      ),
    ],
  },
};
