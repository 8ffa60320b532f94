import { SamovarError } from "../errors.ts";
import type { Work } from "../pacer.ts";
import { COMPARABLE_TYPES, type Type, type Value } from "../types.ts";
import { type Comparator, comparator } from "../values/compare.ts";
import { Decimal } from "../values/decimal.ts";
import type { Interval } from "../values/interval.ts";
import { type AggregateFamily, type AggregateOverload, collecting } from "./aggregate_declaration.ts";

type Present = NonNullable<Value>;
type Pick = (values: Present[], compare: Comparator, fraction: number) => Work<Value>;

const VALUES_PER_TURN = 8192;

/** Moves the values that equal a random one to where sorting would put them, and gives that range. */
function* partition(values: Present[], start: number, end: number, compare: Comparator): Work<[number, number]> {
  const pivot = values[start + Math.floor(Math.random() * (end - start))];
  for (let at = start, steps = 1; at < end; steps++) {
    const value = values[at], order = compare(value, pivot), to = order < 0 ? start++ : order > 0 ? --end : at;
    values[at] = values[to];
    values[to] = value;
    if (order <= 0) at++;
    if (steps % VALUES_PER_TURN === 0) yield;
  }
  return [start, end];
}

/** The value that sorting would put at `rank`, in linear time. It reorders the values. */
function* nth(values: Present[], rank: number, compare: Comparator): Work<Present> {
  for (let start = 0, end = values.length; end - start > 1;) {
    const [from, to] = yield* partition(values, start, end, compare);
    if (rank < from) end = from;
    else if (rank >= to) start = to;
    else break;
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
  const finish = (values: Present[], fraction: number): Work<Value> => pick(values, compare, checkFraction(fraction));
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

function interpolating<T extends Present>(
  between: (low: T, high: T, share: number) => T,
  positionOf = (fraction: number, count: number): number => fraction * (count - 1),
): Pick {
  return function* (values, compare, fraction): Work<Value> {
    const position = positionOf(fraction, values.length), rank = Math.floor(position);
    const low = (yield* nth(values, rank, compare)) as T;
    return position === rank ? low : between(low, (yield* nth(values, rank + 1, compare)) as T, position - rank);
  };
}

const betweenNumbers = (low: number, high: number, share: number): number => low + share * (high - low);
const ofNumbers = interpolating(betweenNumbers);
const exclusive = interpolating(
  betweenNumbers,
  (fraction, count) => Math.min(Math.max(fraction * (count + 1), 1), count) - 1,
);
const ofIntervals = interpolating<Interval>((low, high, share) =>
  high.plus(low.negated()).scaled((part) => part * share).plus(low)
);
const middleDecimal = interpolating<Decimal>((low, high) => {
  const { units, scale } = low.plus(high);
  return units % 2n === 0n ? new Decimal(units / 2n, scale) : new Decimal(units * 5n, scale + 1);
});

const discrete: Pick = (values, compare, fraction) =>
  nth(values, Math.max(Math.ceil(fraction * values.length) - 1, 0), compare);

/** A sort that skips every range too short to hold a better value. A map of counts would stall each time that it grew. */
function* mostFrequent(values: Present[], compare: Comparator): Work<Value> {
  const ranges = [[0, values.length]];
  let best = values[0], most = 0;
  for (let steps = 0; ranges.length > 0;) {
    const [start, end] = ranges.pop()!;
    if (end - start < Math.max(most, 1)) continue;
    const [from, to] = yield* partition(values, start, end, compare), count = to - from;
    if (count > most || (count === most && compare(values[from], best) < 0)) [best, most] = [values[from], count];
    ranges.push([to, end], [start, from]);
    if ((steps += end - start) < VALUES_PER_TURN) continue;
    steps = 0;
    yield;
  }
  return best;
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
  percentile_exc: {
    description:
      "As `percentile_cont`, but at the place fraction × (count + 1), as Pentaho and NIST have it. It stays within the values.",
    withinGroup: true,
    overloads: [ranking(["number", "number"], exclusive)],
  },
  percentile_disc: {
    description: "As `percentile_cont`, but the first value at or past that point.",
    withinGroup: true,
    overloads: COMPARABLE_TYPES.map((type) => ranking([type, "number"], discrete)),
  },
  mode: {
    description: "`mode() WITHIN GROUP (ORDER BY value)`: the most frequent value, and the first in order of several.",
    withinGroup: true,
    overloads: COMPARABLE_TYPES.map((type) => ranking([type], mostFrequent)),
  },
};
