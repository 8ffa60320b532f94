import { RATE_SAMPLES } from "../../wire/overview.ts";

type Rates = readonly (number | null)[];

/** A path one unit high, from zero to the greatest rate, that ends at the right edge and breaks at each gap. */
export function sparklinePath(rates: Rates): string {
  const top = Math.max(...rates.map((rate) => rate ?? 0)) || 1, left = RATE_SAMPLES - rates.length;
  return rates.map((rate, i) => {
    if (rate === null) return "";
    const point = `${left + i} ${Number((1 - rate / top).toFixed(2))}`;
    // `h0` makes a lone point show.
    return typeof rates[i - 1] === "number" ? `L${point}` : `M${point}h0`;
  }).join("");
}

/** Closes each unbroken part of such a path down to zero. */
export function areaUnder(path: string): string {
  return path.replace(/M(\d+) [^M]*/g, "$&V1H$1Z");
}

/** The mean of the last few, since rows come in batches. */
export function currentRate(rates: Rates): number | undefined {
  if (typeof rates.at(-1) !== "number") return undefined;
  const latest = rates.slice(-5).filter((rate) => rate !== null);
  return latest.reduce((sum, rate) => sum + rate) / latest.length;
}
