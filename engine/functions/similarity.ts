// How alike two texts are, or sound.
import { quoted, SamovarError } from "../errors.ts";
import { type FunctionFamily, plain } from "./declaration.ts";

/** The work grows with the product of the lengths. */
const MAX_COMPARED_LENGTH = 2000;
const WINKLER_THRESHOLD = 0.7;
/** For each letter from A to Z. */
const SOUNDEX_DIGITS = "01230120022455012623010202";
const REFINED_DIGITS = "01360240043788015936020505";

export function charactersOf(text: string): string[] {
  if (text.length <= MAX_COMPARED_LENGTH) return [...text];
  throw new SamovarError("out_of_range", `Compared texts may have at most ${MAX_COMPARED_LENGTH} characters`);
}

function damerauLevenshtein(one: string, other: string): number {
  const a = charactersOf(one), b = charactersOf(other), lastRowOf = new Map<string, number>();
  const costs = [Int32Array.from({ length: b.length + 1 }, (_, j) => j)];
  for (let i = 1; i <= a.length; i++) {
    const above = costs[i - 1], row = costs[i] = new Int32Array(b.length + 1).fill(i);
    for (let j = 1, lastMatch = 0; j <= b.length; j++) {
      const isSame = a[i - 1] === b[j - 1], k = lastRowOf.get(b[j - 1]);
      const swap = k && lastMatch ? costs[k - 1][lastMatch - 1] + i - k + j - lastMatch - 1 : Infinity;
      row[j] = Math.min(above[j - 1] + (isSame ? 0 : 1), above[j] + 1, row[j - 1] + 1, swap);
      if (isSame) lastMatch = j;
    }
    lastRowOf.set(a[i - 1], i);
  }
  return costs[a.length][b.length];
}

function jaro(one: string, other: string): number {
  const [short, long] = [one, other].map(charactersOf).sort((a, b) => a.length - b.length);
  const reach = Math.max((long.length >> 1) - 1, 0), taken = new Set<number>();
  const shared = short.filter((character, i) => {
    let at = long.indexOf(character, Math.max(i - reach, 0));
    while (taken.has(at)) at = long.indexOf(character, at + 1);
    return at >= 0 && at <= i + reach && taken.add(at);
  });
  const count = shared.length, moved = long.filter((_, at) => taken.has(at)).filter((each, i) => each !== shared[i]);
  return count && (count / short.length + count / long.length + (count - (moved.length >> 1)) / count) / 3;
}

function jaroWinkler(one: string, other: string): number {
  const score = jaro(one, other), a = [...one], b = [...other];
  if (score < WINKLER_THRESHOLD) return score;
  const prefix = [...a, ""].findIndex((character, i) => character !== b[i]);
  return score + Math.min(0.1, 1 / Math.max(a.length, b.length)) * prefix * (1 - score);
}

/** The first letter, and a digit for each run of letters that sound alike. */
function sounds(text: string, digits: string, silent: RegExp): [first: string, digits: string] {
  const letters = text.replace(/\P{L}/gu, "").toUpperCase();
  if (/[^A-Z]/.test(letters)) throw new SamovarError("invalid_value", `${quoted(text)} has letters other than A to Z`);
  const coded = letters.replace(silent, "").replace(/./g, (letter) => digits[letter.charCodeAt(0) - 65]);
  return [letters.slice(0, 1), coded.replace(/(.)\1+/g, "$1")];
}

export const SIMILARITY: FunctionFamily = {
  damerau_levenshtein: {
    description: "As `levenshtein`, where swapping two neighbours is one edit too.",
    overloads: [plain(["string", "string"], "integer", damerauLevenshtein)],
  },
  jaro: { description: "Jaro's similarity, from 0 to 1.", overloads: [plain(["string", "string"], "number", jaro)] },
  jaro_winkler: {
    description: "As `jaro`, raised for a common start of any length.",
    overloads: [plain(["string", "string"], "number", jaroWinkler)],
  },
  soundex: {
    description: "The American Soundex code, such as `R163` for Robert.",
    overloads: [plain(["string"], "string", (text) => {
      const [first, digits] = sounds(text, SOUNDEX_DIGITS, /(?!^)[HW]/g);
      return first && first + digits.slice(1).replaceAll("0", "").padEnd(3, "0").slice(0, 3);
    })],
  },
  refined_soundex: {
    description: "A finer Soundex code, of any length.",
    overloads: [plain(["string"], "string", (text) => sounds(text, REFINED_DIGITS, /^$/).join(""))],
  },
};
