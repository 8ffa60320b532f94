import { quoted } from "../engine/errors.ts";
import { maskTokens } from "../engine/values/mask.ts";
import { maskField } from "../engine/values/mask_fields.ts";
import { numberStyleOf, type Separators } from "../engine/values/number_mask.ts";
import { refuse, text } from "./sql_text.ts";

/** A function in `driver/`, and the operands that follow the value. */
export type JavaCall = readonly [name: string, ...operands: (string | number)[]];

type Token = { readonly letter: string; readonly count: number } | { readonly literal: string };

/** The most repeats of each letter that Spark writes as Samovar does. */
const WIDEST: Record<string, number> = { y: 4, M: 4, d: 2, D: 3, E: 4, H: 2, h: 2, a: 1, m: 2, s: 2, S: 9, Z: 3, X: 3 };

function tokensOf(mask: string): Token[] {
  return maskTokens(mask).map(({ letter, text: token }) => {
    if (!letter) return { literal: token };
    return token.length <= WIDEST[letter] ? { letter, count: token.length } : refuse(`${token} in a mask`);
  });
}

/** In the session's zone, which is the project's. */
export function formatTime(timestamp: string, mask: string): string {
  const tokens = tokensOf(mask);
  const formatted = (pattern: string): string => `date_format(timestamp_micros(${timestamp}), '${pattern}')`;
  if (/^[a-z:./ ,-]+$/i.test(mask)) return formatted(mask);
  const parts = tokens.map((each) =>
    "literal" in each ? text(each.literal) : formatted(each.letter.repeat(each.count))
  );
  return `IF(${timestamp} IS NULL, NULL, concat(${["''", ...parts].join(", ")}))`;
}

/** Without a zone it reads a date. */
export function timeReader(mask: string, zone = ""): JavaCall {
  const tokens = tokensOf(mask), fields = tokens.filter((token) => "letter" in token);
  const parts = tokens.map((token) => "letter" in token ? maskField(token.letter, token.count) : undefined);
  if (new Set(fields.map(({ letter }) => letter)).size < fields.length) refuse(`reading by the mask ${quoted(mask)}`);
  const pattern = tokens.map((token, i) =>
    "literal" in token ? escaped(token.literal) : `(${parts[i]!.pattern(parts[i + 1]?.numeric)})`
  );
  const letters = fields.map(({ letter, count }) => letter === "y" && count === 2 ? "Y" : letter);
  return ["Times.parseMasked", mask, pattern.join(""), letters.join(""), zone];
}

function escaped(literal: string): string {
  return literal.replace(/[^a-z\d]/gi, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/** Gives the number in plain notation. */
export function numberReader(mask: string | undefined, separators?: Separators): JavaCall {
  const { layout: { positive, negative, shift }, digits, how } = numberStyleOf(mask, separators);
  const affixes = [positive.prefix, positive.suffix, negative.prefix, negative.suffix];
  return ["Masks.parseNumber", how, digits.source, shift, ...affixes];
}

/** Takes a decimal's text or a float. */
export function numberWriter(mask: string | undefined, separators?: Separators): JavaCall {
  const { layout, point, group } = numberStyleOf(mask, separators), { positive, negative } = layout;
  if (layout.exponentDigits > 0) refuse(`writing by the mask ${quoted(mask!)}, which has an exponent`);
  return [
    "Masks.formatNumber",
    layout.shift,
    layout.minWhole,
    layout.minFraction,
    mask === undefined ? -1 : layout.maxFraction,
    layout.groupSize,
    group,
    point,
    layout.alwaysPoint ? point : "",
    positive.prefix,
    positive.suffix,
    negative.prefix,
    negative.suffix,
  ];
}
