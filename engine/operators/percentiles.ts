import { SamovarError } from "../errors.ts";
import { COMPARABLE_TYPES, type Type, type Value } from "../types.ts";
import { type Comparator, comparator, hashKey } from "../values/compare.ts";
import { Decimal } from "../values/decimal.ts";
import type { Interval } from "../values/interval.ts";
import { type AggregateFamily, type AggregateOverload, collecting } from "./aggregate_declaration.ts";

type Present = NonNullable<Value>;
type Pick = (values: Present[], compare: Comparator, fraction: number) => Value;

/** The value that sorting would put at `rank`, in linear time. It reorders the values. */
function nth(values: Present[], rank: number, compare: Comparator): Present {
  for (let low = 0, high = values.length - 1; low < high;) {
    const pivot = values[low + Math.floor(Math.random() * (high - low + 1))];
    let i = low, j = high;
    while (i <= j) {
      while (compare(values[i], pivot) < 0) i++;
      while (compare(values[j], pivot) > 0) j--;
      if (i > j) break;
      const held = values[i];
      values[i++] = values[j];
      values[j--] = held;
    }
    if (j < rank) low = i;
    if (rank < i) high = j;
  }
  return values[rank];
}

function checkFraction(fraction: number): number {
  if (fraction >= 0 && fraction <= 1) return fraction;
  throw new SamovarError("out_of_range", `a percentile is a fraction from 0 to 1, not ${fraction}`);
}

/** Without a parameter for it, the fraction is a half. */
function ranking(parameters: readonly Type[], pick: Pick, sign = 1): AggregateOverload {
  const [type] = parameters, ascending = comparator(type);
  const compare: Comparator = sign > 0 ? ascending : (a, b) => ascending(b, a);
  const finish = (values: Present[], fraction: number): Value => pick(values, compare, checkFraction(fraction));
  return {
    ...collecting(
      { parameters, returns: type },
      ([value]) => value,
      finish,
      ([, fraction]) => parameters.length > 1 ? fraction : "0.5",
    ),
    ordered: ([key]) => ranking(parameters, pick, key.descending ? -1 : 1),
  };
}

function interpolating<T extends Present>(between: (low: T, high: T, share: number) => T): Pick {
  return (values, compare, fraction) => {
    const position = fraction * (values.length - 1), rank = Math.floor(position), low = nth(values, rank, compare) as T;
    return position === rank ? low : between(low, nth(values, rank + 1, compare) as T, position - rank);
  };
}

const ofNumbers = interpolating<number>((low, high, share) => low + share * (high - low));
const ofIntervals = interpolating<Interval>((low, high, share) =>
  high.plus(low.negated()).scaled((part) => part * share).plus(low)
);
const middleDecimal = interpolating<Decimal>((low, high) => {
  const { units, scale } = low.plus(high);
  return units % 2n === 0n ? new Decimal(units / 2n, scale) : new Decimal(units * 5n, scale + 1);
});

const discrete: Pick = (values, compare, fraction) =>
  nth(values, Math.max(Math.ceil(fraction * values.length) - 1, 0), compare);

function mostFrequent(type: Type): Pick {
  const keyOf = hashKey(type);
  return (values, compare) => {
    const counts = new Map<unknown, number>();
    let best = values[0], most = 0;
    for (const value of values) {
      const key = keyOf(value), count = (counts.get(key) ?? 0) + 1;
      counts.set(key, count);
      if (count > most || (count === most && compare(value, best) < 0)) [best, most] = [value, count];
    }
    return best;
  };
}

export const PERCENTILES: AggregateFamily = {
  median: {
    description: "The middle value, or the mean of the middle two.",
    overloads: [
      ranking(["number"], ofNumbers),
      ranking(["decimal"], middleDecimal),
      collecting(
        { parameters: ["integer"], returns: "number" },
        ([value]) => `Number(${value})`,
        (values: number[]) => ofNumbers(values, comparator("number"), 0.5),
      ),
      ranking(["interval"], ofIntervals),
    ],
  },
  percentile_cont: {
    description:
      "`percentile_cont(0.9) WITHIN GROUP (ORDER BY value)`: that far through the values, between two if need be.",
    withinGroup: true,
    overloads: [ranking(["number", "number"], ofNumbers), ranking(["interval", "number"], ofIntervals)],
  },
  percentile_disc: {
    description: "As `percentile_cont`, but the first value at or past that point.",
    withinGroup: true,
    overloads: COMPARABLE_TYPES.map((type) => ranking([type, "number"], discrete)),
  },
  mode: {
    description: "`mode() WITHIN GROUP (ORDER BY value)`: the most frequent value, and the first in order of several.",
    withinGroup: true,
    overloads: COMPARABLE_TYPES.map((type) => ranking([type], mostFrequent(type))),
  },
};
