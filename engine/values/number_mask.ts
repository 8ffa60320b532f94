import { quoted, SamovarError } from "../errors.ts";
import { Decimal } from "./decimal.ts";
import { rounded, type RoundingMode } from "./rounding.ts";

const MAX_MASK_LENGTH = 200;
const AFFIX = String.raw`((?:'[^']*'|[^'#0,.;])*)`;
const SUBPATTERN = String.raw`${AFFIX}([#,]*[0,]*)(?:(\.)(0*#*))?(?:E(0+))?${AFFIX}`;
const MASK = new RegExp(`^${SUBPATTERN}(?:;${SUBPATTERN})?$`);

export const MASK_RULES = ["strict", "java", "lenient"] as const;

/** The characters that text has where a mask has its point and its commas, and how the mask is applied. */
export interface Separators {
  /** By default a point, or a comma if points group. */
  readonly decimalSeparator?: string;
  /** By default a comma, or a point if the comma is the decimal separator. */
  readonly groupingSeparator?: string;
  /** `strict` by default. */
  readonly rules?: typeof MASK_RULES[number];
  /** `half_even` by default. */
  readonly rounding?: RoundingMode;
}

export function hasSeparators(separators: Separators | undefined): boolean {
  return (separators?.decimalSeparator ?? separators?.groupingSeparator) !== undefined;
}

/** A mask in the notation of Java's DecimalFormat, such as `#,##0.00`. */
export interface NumberMask {
  format(value: Decimal | number): string;
  /** The number in plain notation, with every digit that the text has. */
  parse(text: string): string;
}

interface Affixes {
  readonly prefix: string;
  readonly suffix: string;
}

interface Layout {
  readonly positive: Affixes;
  readonly negative: Affixes;
  readonly minWhole: number;
  readonly maxWhole: number;
  readonly minFraction: number;
  readonly maxFraction: number;
  readonly alwaysPoint: boolean;
  /** 0 for no grouping. */
  readonly groupSize: number;
  /** 0 for no exponent. */
  readonly exponentDigits: number;
  /** The power of ten that a percent or per-mille sign multiplies by. */
  readonly shift: number;
}

/** A mask and its separators, taken apart. */
export interface NumberStyle {
  readonly layout: Layout;
  readonly point: string;
  readonly group: string;
  /** Matches the text between the affixes: its whole part, fraction and exponent. */
  readonly digits: RegExp;
  /** For messages. */
  readonly how: string;
}

export function numberStyleOf(mask: string | undefined, separators: Separators = {}): NumberStyle {
  const point = separators.decimalSeparator ?? (separators.groupingSeparator === "." ? "," : ".");
  const group = separators.groupingSeparator ?? (point === "," ? "." : ",");
  if (point === group || ![point, group].every((separator) => /^[^\d+\-eE]$/.test(separator))) {
    throw new SamovarError("invalid_value", "The decimal and grouping separators must be two different characters");
  }
  const layout = layoutOf(mask ?? (separators.groupingSeparator ? "#,##0" : "0"));
  const how = mask === undefined ? `the decimal separator ${quoted(point)}` : `the format ${quoted(mask)}`;
  return { layout, point, group, digits: digitsPattern(layout, point, group), how };
}

/** Without a mask, numbers are read with any grouping and written plainly, with the given separators. */
export function compileNumberMask(mask: string | undefined, separators: Separators = {}): NumberMask {
  const { layout, point, group, digits, how } = numberStyleOf(mask, separators);
  const { rules = "strict", rounding = "half_even" } = separators;
  const read = rules === "strict"
    ? strictReader(layout, digits)
    : javaReader(layout, point, group, rules === "lenient");
  const grouped = (digits: string): string => inGroups(digits, layout.groupSize, group);
  return {
    format(value): string {
      if (Number.isNaN(value)) return "NaN";
      const isNegative = typeof value === "number" ? value < 0 || Object.is(value, -0) : value.units < 0n;
      const { prefix, suffix } = isNegative ? layout.negative : layout.positive;
      if (value === Infinity || value === -Infinity) return `${prefix}∞${suffix}`;
      const { size, excess } = magnitudeOf(value, layout.shift);
      const fitted = mask === undefined ? { ...layout, minFraction: size.scale, maxFraction: size.scale } : layout;
      const round: Round = (scale) => roundSize(size, scale, excess, rounding, isNegative);
      const { whole, fraction, exponent } = layout.exponentDigits > 0
        ? scientific(size, round, fitted)
        : fixed(round, fitted);
      return prefix + grouped(whole) + (fraction || layout.alwaysPoint ? point : "") + fraction + exponent + suffix;
    },
    parse(text): string {
      const numeral = read(text);
      if (numeral !== undefined) return numeral;
      throw new SamovarError("invalid_value", `Cannot read ${quoted(text)} as a number with ${how}`);
    },
  };
}

function layoutOf(mask: string): Layout {
  const match = mask.length <= MAX_MASK_LENGTH ? MASK.exec(mask) : null;
  const [, prefix, whole, point, fraction = "", exponent = "", suffix, minus, , , , , minusSuffix] = match ?? [];
  if (!match || !/[#0]/.test(whole + fraction) || whole.endsWith(",")) {
    const hint = "write it like #,##0.00 whatever the separators, and put text in 'quotes'";
    throw new SamovarError("invalid_value", `The format ${quoted(mask)} is not a number mask; ${hint}`);
  }
  const positive = { prefix: unquoted(prefix), suffix: unquoted(suffix) };
  const negative = { prefix: unquoted(minus ?? prefix), suffix: unquoted(minusSuffix ?? suffix) };
  const isDistinct = (minus || minusSuffix) && (minus !== prefix || minusSuffix !== suffix);
  const symbols = (prefix + suffix).replace(/'[^']*'/g, "");
  const maxWhole = whole.replaceAll(",", "").length, zeros = whole.replace(/[#,]/g, "").length;
  // Java reads #.## as 0.##, and .## as .0#.
  const lacksZero = point !== undefined && !(whole + fraction).includes("0");
  return {
    positive,
    negative: isDistinct ? negative : { ...positive, prefix: `-${positive.prefix}` },
    minWhole: lacksZero && maxWhole > 0 ? 1 : zeros,
    maxWhole,
    minFraction: lacksZero && maxWhole === 0 ? 1 : fraction.replaceAll("#", "").length,
    maxFraction: fraction.length,
    alwaysPoint: point !== undefined && (fraction === "" || maxWhole === 0),
    groupSize: whole.includes(",") && exponent === "" ? whole.length - 1 - whole.lastIndexOf(",") : 0,
    exponentDigits: exponent.length,
    shift: symbols.includes("%") ? 2 : symbols.includes("‰") ? 3 : 0,
  };
}

function unquoted(affix: string): string {
  return affix.replace(/''|'/g, (quotes) => quotes.slice(1));
}

/** Digits with a separator before each `size` of them, counted from the right. */
export function inGroups(digits: string, size: number, separator: string): string {
  if (size === 0) return digits;
  let text = digits.slice(0, digits.length % size || size);
  for (let at = text.length; at < digits.length; at += size) text += separator + digits.slice(at, at + size);
  return text;
}

/** A float's shortest digits, and the side of them on which its exact value lies, which settles a seeming tie. */
function magnitudeOf(value: Decimal | number, shift: number): { size: Decimal; excess: () => number } {
  if (typeof value !== "number") return { size: shifted(value.abs(), shift), excess: () => 0 };
  const scaled = Math.abs(value) * 10 ** shift;
  if (scaled === Infinity) return magnitudeOf(Decimal.parse(String(value)), shift);
  const size = Decimal.parse(String(scaled));
  return { size, excess: () => Decimal.parse(scaled.toExponential(99)).compare(size) };
}

/** The float's exact value to that many decimals, with halves to even. */
export function roundFloat(value: number, decimals: number): Decimal {
  const { size, excess } = magnitudeOf(value, 0), result = roundSize(size, decimals, excess, "half_even", false);
  return value < 0 ? result.negated() : result;
}

function shifted({ units, scale }: Decimal, places: number): Decimal {
  return places <= scale ? new Decimal(units, scale - places) : new Decimal(units * 10n ** BigInt(places - scale), 0);
}

function roundSize(
  size: Decimal,
  scale: number,
  excess: () => number,
  mode: RoundingMode,
  isNegative: boolean,
): Decimal {
  const seemsTie = mode.startsWith("half") && size.scale > scale &&
    rounded(size, scale, "half_up").units !== rounded(size, scale, "half_down").units;
  const side = seemsTie ? excess() : 0;
  return rounded(isNegative ? size.negated() : size, scale, side > 0 ? "up" : side < 0 ? "down" : mode).abs();
}

interface Digits {
  readonly whole: string;
  readonly fraction: string;
  readonly exponent: string;
}

type Round = (scale: number) => Decimal;

function fixed(round: Round, { minWhole, minFraction, maxFraction }: Layout): Digits {
  const [before, after = ""] = round(maxFraction).key().split(".");
  const whole = (before === "0" ? "" : before).padStart(minWhole, "0"), fraction = after.padEnd(minFraction, "0");
  return { whole: whole || (fraction ? "" : "0"), fraction, exponent: "" };
}

function scientific(size: Decimal, round: Round, layout: Layout): Digits {
  const { minWhole, maxWhole, minFraction, maxFraction, exponentDigits } = layout;
  const near = round(maxWhole + maxFraction - size.magnitude());
  const isZero = near.units === 0n, isEngineering = maxWhole > 1 && maxWhole > minWhole;
  const magnitude = near.magnitude(), least = isEngineering ? 1 : minWhole;
  const power = isZero ? 0 : isEngineering ? Math.floor((magnitude - 1) / maxWhole) * maxWhole : magnitude - minWhole;
  const wholeDigits = isZero ? least : magnitude - power;
  const digits = String(near.units).replace(/0+$/, "").padEnd(Math.max(minWhole + minFraction, wholeDigits), "0");
  const exponent = `E${power < 0 ? "-" : ""}${String(Math.abs(power)).padStart(exponentDigits, "0")}`;
  return { whole: digits.slice(0, wholeDigits), fraction: digits.slice(wholeDigits), exponent };
}

type DigitsReader = (text: string) => string | undefined;

function strictReader(layout: Layout, digits: RegExp): DigitsReader {
  const readDigits = digitsReader(digits, layout.shift);
  return (text) => readSigned(text, layout, readDigits) ?? readSigned(text.trim(), layout, readDigits);
}

/** Takes grouping separators anywhere before the point. A lenient one ignores whatever follows the number. */
function javaReader(
  { positive, negative, groupSize, shift }: Layout,
  point: string,
  group: string,
  isLenient: boolean,
): DigitsReader {
  const whole = groupSize > 0
    ? String.raw`(?:[\d${RegExp.escape(group)}]*(?:\d|(?=${RegExp.escape(point)})))?`
    : "\\d*";
  const digits = String.raw`(${whole})(?:${RegExp.escape(point)}(\d*))?(?:E(-?\d{1,6}))?`;
  const patternOf = ({ prefix, suffix }: Affixes): RegExp =>
    new RegExp(`^${RegExp.escape(prefix)}${digits}${RegExp.escape(suffix)}${isLenient ? "" : "$"}`);
  const signs = [["-", patternOf(negative)], ["", patternOf(positive)]] as const;
  return (text) => {
    for (const [sign, pattern] of signs) {
      const [, grouped = "", fraction = "", exponent = 0] = pattern.exec(text) ?? [];
      const before = groupSize > 0 ? grouped.replaceAll(group, "") : grouped, power = Number(exponent) - shift;
      if (before || fraction) return sign + (before || "0") + (fraction && `.${fraction}`) + (power ? `e${power}` : "");
    }
  };
}

/** Unlike Java, it takes a grouping separator only where one belongs, so that 1,5 is never read as 15. */
function digitsPattern({ groupSize }: Layout, point: string, group: string): RegExp {
  const separator = /\s/.test(group) ? "[ \\u00a0\\u202f]" : RegExp.escape(group);
  const grouped = groupSize > 0 ? String.raw`|\d{1,${groupSize}}(?:${separator}\d{${groupSize}})+` : "";
  return new RegExp(String.raw`^(\d*${grouped})(?:${RegExp.escape(point)}(\d*))?(?:[eE]([+-]?\d{1,6}))?$`);
}

function digitsReader(pattern: RegExp, shift: number): DigitsReader {
  return (text) => {
    const [, whole = "", fraction = "", exponent = 0] = pattern.exec(text) ?? [];
    if (whole === "" && fraction === "") return text === "∞" ? "Infinity" : undefined;
    const power = Number(exponent) - shift;
    return (whole.replace(/\D/g, "") || "0") + (fraction && `.${fraction}`) + (power === 0 ? "" : `e${power}`);
  };
}

function readSigned(text: string, { positive, negative }: Layout, readDigits: DigitsReader): string | undefined {
  const between = ({ prefix, suffix }: Affixes): string | undefined =>
    text.startsWith(prefix) && text.endsWith(suffix)
      ? readDigits(text.slice(prefix.length, text.length - suffix.length))
      : undefined;
  const size = between(positive) ?? between({ ...positive, prefix: `${positive.prefix}+` });
  if (size !== undefined) return size;
  const negated = between(negative);
  return negated === undefined ? (text === "NaN" ? text : undefined) : `-${negated}`;
}
