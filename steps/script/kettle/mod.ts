// What a sandbox loads to run scripts that were written for Kettle or Hop.
import { LRUCache } from "lru-cache";
import { compileJavaPattern, replacer, splitterAt } from "../../../engine/functions/java_patterns.ts";
import { stripped } from "../../../engine/functions/text_cleaning.ts";
import { converter } from "../../../engine/values/convert.ts";
import { timestampFromMillis } from "../../../engine/values/time.ts";
import { secondsFromLocal, zoneOffset } from "../../../engine/values/zone.ts";
import { encodeCell } from "../cells.ts";
import type { Library } from "../protocol.ts";
import DATES from "./dates.js" with { type: "text" };
import { withGlobalVariables } from "./globals.ts";
import HELPERS from "./helpers.js" with { type: "text" };
import JAVA from "./java.js" with { type: "text" };
import ROWS from "./rows.js" with { type: "text" };

/** Masks and patterns are compiled once, not for each row. */
function cached<Operands extends unknown[], Made extends object>(make: (...operands: Operands) => Made): typeof make {
  const made = new LRUCache<string, Made>({ max: 256 });
  return (...operands) => {
    const key = JSON.stringify(operands), result = made.get(key) ?? make(...operands);
    made.set(key, result);
    return result;
  };
}

const converterOf = cached(converter), replacerOf = cached(replacer);
const patternOf = cached(compileJavaPattern), splitterOf = cached(splitterAt);

const SERVICES = {
  offset: (ms: number, zone: string): number => zoneOffset(Math.floor(ms / 1000), zone) * 1000,
  fromLocal(ms: number, zone: string): number {
    const seconds = Math.floor(ms / 1000);
    return ms + (secondsFromLocal(seconds, zone) - seconds) * 1000;
  },
  dateText: (ms: number, mask: string, zone: string): unknown =>
    converterOf("timestamp", "string", mask, { rules: "java" })(timestampFromMillis(ms), zone),
  textDate: (text: string, mask: string, zone: string): unknown =>
    encodeCell(converterOf("string", "timestamp", mask, { rules: "lenient" })(text, zone), "timestamp"),
  numberText: (value: string, mask: string, decimalSeparator?: string, groupingSeparator?: string): unknown =>
    converterOf("number", "string", mask, { decimalSeparator, groupingSeparator })(Number(value), "UTC"),
  textNumber: (text: string, mask: string, decimalSeparator?: string, groupingSeparator?: string): string =>
    String(
      converterOf("string", "number", mask, { decimalSeparator, groupingSeparator, rules: "lenient" })(text, "UTC"),
    ),
  strip: stripped,
  replace: (text: string, pattern: string, replacement: string): string => replacerOf(pattern)(text, replacement),
  groups(text: string, pattern: string): (string | null)[] | null {
    const { matcher, groups } = patternOf(pattern, true), match = matcher(text);
    return match.matches() ? Array.from(groups, (_, group) => match.group(group)).slice(1) : null;
  },
  split: (text: string, pattern: string): string[] => splitterOf(pattern)(text),
};

export const KETTLE_LIBRARY: Library = {
  sources: [DATES, JAVA, HELPERS, ROWS],
  body: withGlobalVariables,
  serve: (action, operands) => Reflect.apply(SERVICES[action as keyof typeof SERVICES], undefined, operands),
};
