// Numbers, dates and booleans as people write them, respelled so that the engine's own converters can read them.

export type DecimalMark = "." | ",";
export type DateOrder = "day-first" | "month-first";

/** What settles a value that could be read two ways. */
export interface Conventions {
  readonly decimal?: DecimalMark;
  readonly dateOrder?: DateOrder;
}

const GROUPED = {
  ".": /^(\d*|[1-9]\d{0,2}(?:[, '’]\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.(\d*))?([eE][+-]?\d{1,4})?$/,
  ",": /^(\d*|[1-9]\d{0,2}(?:[. '’]\d{3})+)(?:,(\d+))?([eE][+-]?\d{1,4})?$/,
};

/** The plain numeral that the text is with this decimal mark, if it is one. */
export function respellNumber(text: string, mark: DecimalMark): string | undefined {
  const plain = /[^ -~]/.test(text) ? text.normalize("NFKC").replace("\u2212", "-") : text;
  // NFKC also makes plain digits of raised ones, which are no part of a number.
  if (plain !== text && /\p{No}/u.test(text)) return undefined;
  const negative = /^(?:-(.+)|\((.+)\)|(.+)-)$/.exec(plain);
  const match = GROUPED[mark].exec(negative ? negative[1] ?? negative[2] ?? negative[3] : plain.replace(/^\+/, ""));
  if (!match || !(match[1] || match[2])) return undefined;
  const [, whole, fraction, exponent = ""] = match;
  return `${negative ? "-" : ""}${whole.replace(/\D/g, "") || "0"}${fraction ? `.${fraction}` : ""}${exponent}`;
}

const MONTHS = "january february march april may june july august september october november december".split(" ");
const DATE_AND_TIME =
  /^(.{6,20}?)(?:(?:T|,? +)(\d\d?)(:\d\d(?::\d\d(?:[.,]\d+)?)?) ?([ap]m)? ?(Z|UTC|GMT|[+-][\d:]+)?)?$/i;

/** The ISO 8601 text of a date, perhaps with a time, if it can be one in this order. The year has four digits. */
export function respellDate(text: string, order: DateOrder): string | undefined {
  const [, date = "", hour, rest, half, zone = ""] = DATE_AND_TIME.exec(text) ?? [];
  const [year, month = 0, day] = partsOf(date, order);
  if (!(month >= 1 && month <= 12) || (half && Number(hour) > 12)) return undefined;
  const iso = `${year}-${month}-${day}`;
  if (hour === undefined) return iso;
  return `${iso} ${half ? Number(hour) % 12 + (/p/i.test(half) ? 12 : 0) : hour}${rest}${zone}`;
}

function partsOf(date: string, order: DateOrder): [year: string, month: number, day: number] | [] {
  let match = /^(\d{4})([-/.])(\d\d?)\2(\d\d?)$/.exec(date);
  if (match) return [match[1], Number(match[3]), Number(match[4])];
  match = /^(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4})$/.exec(date);
  if (match) {
    const [first, second] = [Number(match[1]), Number(match[3])];
    return order === "day-first" ? [match[4], second, first] : [match[4], first, second];
  }
  match = /^(\d\d?)\.?[- ]([a-z]{3,9})\.?[- ](\d{4})$/i.exec(date);
  if (match) return [match[3], monthNamed(match[2]), Number(match[1])];
  match = /^([a-z]{3,9})\.? (\d\d?),? (\d{4})$/i.exec(date);
  return match ? [match[3], monthNamed(match[1]), Number(match[2])] : [];
}

function monthNamed(name: string): number {
  return MONTHS.findIndex((month) => month.startsWith(name.toLowerCase())) + 1;
}

/** As spreadsheets in English, German, French and Spanish save them. */
const BOOLEAN_WORDS: ReadonlyMap<string, boolean> = new Map([
  ...["true", "yes", "wahr", "vrai", "verdadero"].map((word) => [word, true] as const),
  ...["false", "no", "falsch", "faux", "falso"].map((word) => [word, false] as const),
]);

export function booleanWord(text: string): boolean | undefined {
  return text.length <= 9 ? BOOLEAN_WORDS.get(text.toLowerCase()) : undefined;
}

const POWERS_OF_TEN = Float64Array.from({ length: 16 }, (_, exponent) => 10 ** exponent);

/** The commonest numbers: up to 15 digits, perhaps with a minus and a point. Each `read` replaces the last. */
export class ShortNumeral {
  value = 0;
  /** Digits after the point. */
  decimals = 0;
  /** As in 007. */
  hasLeadingZero = false;
  /** As in 1.234, where the point might group thousands. */
  mayBeGrouped = false;

  read(text: string, start: number, end: number): boolean {
    const first = text.charCodeAt(start) === 0x2d ? start + 1 : start;
    if (first >= end || end - first > 15) return false;
    let digits = 0, point = end;
    for (let at = first; at < end; at++) {
      const digit = text.charCodeAt(at) - 0x30;
      if (digit >>> 0 < 10) digits = digits * 10 + digit;
      else if (digit === -2 && point === end && at > first && at < end - 1) point = at;
      else return false;
    }
    const startsWithZero = text.charCodeAt(first) === 0x30;
    this.decimals = point === end ? 0 : end - 1 - point;
    // One division of two exact floats is rounded correctly.
    this.value = (first > start ? -digits : digits) / POWERS_OF_TEN[this.decimals];
    this.hasLeadingZero = startsWithZero && point - first > 1;
    this.mayBeGrouped = this.decimals === 3 && point - first <= 3 && !startsWithZero;
    return true;
  }
}
