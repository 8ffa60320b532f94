import { Decimal } from "./decimal.ts";

/** Whether a value between two steps goes away from zero. `half` compares what is dropped with half a step. */
type Rule = (half: number, isNegative: boolean, isOdd: boolean) => boolean;

const RULES = {
  up: () => true,
  down: () => false,
  ceiling: (_, isNegative) => !isNegative,
  floor: (_, isNegative) => isNegative,
  half_up: (half) => half >= 0,
  half_down: (half) => half > 0,
  half_even: (half, _, isOdd) => half > 0 || (half === 0 && isOdd),
  half_ceiling: (half, isNegative) => half > 0 || (half === 0 && !isNegative),
} satisfies Record<string, Rule>;

export type RoundingMode = keyof typeof RULES;
export const ROUNDING_MODES = Object.keys(RULES) as RoundingMode[];

/** To that many decimals, or to tens, hundreds and so on if `places` is negative. */
export function rounded(value: Decimal, places: number, mode: RoundingMode): Decimal {
  const size = value.abs(), down = size.truncate(places), dropped = size.minus(down), isNegative = value.units < 0n;
  if (dropped.units === 0n) return isNegative ? down.negated() : down;
  const step = Decimal.parse(`1e${-places}`), isOdd = down.units / step.units % 2n === 1n;
  const result = RULES[mode](dropped.plus(dropped).compare(step), isNegative, isOdd) ? down.plus(step) : down;
  return isNegative ? result.negated() : result;
}
