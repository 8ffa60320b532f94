import { isDataError } from "../../engine/errors.ts";
import type { Type } from "../../engine/types.ts";
import { Decimal } from "../../engine/values/decimal.ts";
import { parseTimestamp } from "../../engine/values/time.ts";
import { CELL, type Cells } from "../parse/cells.ts";
import { booleanWord, type Conventions, respellDate, respellNumber, ShortNumeral } from "../parse/spellings.ts";

// What a column's values have been seen to be.
const TEXT = 1, TRUE_OR_FALSE = 2, NO = 4, DATE = 8, TIMESTAMP = 16;
const WHOLE = 32, FRACTION = 64, NOT_FINITE = 128;
/** More digits than a float holds. */
const LONG = 256;
/** Such as (12), 12- or 555 123, which are numbers only in a column of amounts. */
const ODD_NUMBER = 512;
const POINT = 1024, COMMA = 2048, DAY_FIRST = 4096, MONTH_FIRST = 8192;
/** 1.234 and 1,234: each is whole under one decimal mark only. */
const EITHER_POINT = 16_384, EITHER_COMMA = 32_768;
const NUMBER = WHOLE | FRACTION | EITHER_POINT | EITHER_COMMA;

const MAX_COUNTED = 4096;

const numeral = new ShortNumeral();

/** What all the values of one column say about its type and its conventions. */
export class ColumnSurvey {
  #seen = 0;
  /** Dates and booleans that have been counted, since they mostly repeat. */
  readonly #counted = new Set<string>();

  addCell(cells: Cells, cell: number, nulls: readonly string[]): void {
    if (cells.isEmpty(cell) || (nulls.length > 0 && nulls.includes(cells.value(cell).trim()))) return;
    const { text, spans } = cells, native = cells.kind(cell) === CELL.NATIVE;
    if (numeral.read(text, spans[3 * cell], spans[3 * cell + 1])) {
      if (numeral.hasLeadingZero) this.#seen |= TEXT;
      if (numeral.decimals === 0) this.#seen |= WHOLE;
      else this.#seen |= native ? FRACTION : numeral.mayBeGrouped ? EITHER_POINT : FRACTION | POINT;
    } else if (!(this.#seen & TEXT && text.charCodeAt(spans[3 * cell]) > 0x39)) {
      // In a column known to hold text, only a value that starts like a number can still tell of a convention.
      const value = cells.value(cell).trim();
      if (value !== "") this.#addText(value, native);
    }
  }

  /** A JSON number as it was written. */
  addNumeral(written: string): void {
    this.#seen |= sizeOf(written);
  }

  addBoolean(): void {
    this.#seen |= TRUE_OR_FALSE;
  }

  /** A JSON string, object or array, which is text unless it is an ISO 8601 date or time. */
  addString(value: string): void {
    if (this.#seen & TEXT || this.#counted.has(value)) return;
    if (value.length === 10 && this.#counted.size < MAX_COUNTED) this.#counted.add(value);
    this.#seen |= /^\d{4}-\d\d-\d\d(?:$|[T ]\d\d:)/.test(value) ? temporalKind(value) : TEXT;
  }

  get isEmpty(): boolean {
    return this.#seen === 0;
  }

  /** What the values decide. Where none does, a point is a decimal point if `pointIsUsual`. */
  conventions(pointIsUsual: boolean): Conventions {
    const marks = this.#seen & (POINT | COMMA), orders = this.#seen & (DAY_FIRST | MONTH_FIRST);
    const onlyPoints = marks === 0 && pointIsUsual && !(this.#seen & EITHER_COMMA);
    return {
      decimal: marks === POINT || onlyPoints ? "." : marks === COMMA ? "," : undefined,
      dateOrder: orders === DAY_FIRST ? "day-first" : orders === MONTH_FIRST ? "month-first" : undefined,
    };
  }

  /** The narrowest type that holds every value exactly. */
  type({ decimal }: Conventions = {}): Type {
    const seen = this.#seen;
    const kinds = [TRUE_OR_FALSE | NO, DATE | TIMESTAMP, NUMBER | NOT_FINITE].filter((kind) => seen & kind);
    if (seen & TEXT || kinds.length !== 1) return "string";
    if (seen & TRUE_OR_FALSE) return "boolean";
    if (seen & (DATE | TIMESTAMP)) return seen & TIMESTAMP ? "timestamp" : "date";
    const fractional = FRACTION | NOT_FINITE | (decimal === "," ? 0 : EITHER_POINT) |
      (decimal === "." ? 0 : EITHER_COMMA);
    // A column of nothing but NO is more likely Norway.
    if (!(seen & NUMBER)) return "string";
    if (!(seen & fractional)) return seen & ODD_NUMBER ? "string" : "integer";
    return !(seen & LONG) ? "number" : seen & NOT_FINITE ? "string" : "decimal";
  }

  #addText(value: string, native: boolean): void {
    if (this.#counted.has(value)) return;
    const kind = wordKind(value) || dateKind(value);
    if (kind && value.length <= 12 && this.#counted.size < MAX_COUNTED) this.#counted.add(value);
    this.#seen |= kind || (native ? sizeOf(value) : numberKind(value));
  }
}

/** 0 if the value is neither a boolean nor the name of a float. */
function wordKind(value: string): number {
  if (booleanWord(value) !== undefined) return value.length === 2 ? NO : TRUE_OR_FALSE;
  return /^(?:nan|[+-]?inf(?:inity)?)$/i.test(value) ? NOT_FINITE : 0;
}

/** With a leading zero or plus, or the shape of an IP address, digits are a code and not an amount. */
const CODE = /^-?0\d|^\+\d+$|^\d{1,3}(?:\.[0-2]\d\d){3}$/;

function numberKind(value: string): number {
  const withPoint = respellNumber(value, "."), withComma = respellNumber(value, ",");
  if (withPoint === undefined && withComma === undefined) return TEXT;
  const flags = (CODE.test(value) ? TEXT : 0) | (/[( ]|[-.]$/.test(value) ? ODD_NUMBER : 0);
  if (withPoint === withComma) return flags | sizeOf(withPoint!);
  if (withPoint && withComma) return flags | (value.includes(".") ? EITHER_POINT : EITHER_COMMA);
  return flags | sizeOf(withPoint ?? withComma!) | (withPoint ? POINT : COMMA);
}

function sizeOf(plain: string): number {
  const near = Number(plain);
  if (/^-?\d+$/.test(plain)) {
    if (Number.isSafeInteger(near)) return WHOLE;
    return plain.length <= 20 && BigInt.asIntN(64, BigInt(plain)) === BigInt(plain) ? WHOLE | LONG : TEXT;
  }
  if (!Number.isFinite(near) || plain.length > 1000 || /e[+-]?\d{4}/i.test(plain)) return TEXT;
  if (String(near) === plain || (plain.length <= 15 && near !== 0)) return FRACTION;
  return Decimal.parse(plain).compare(Decimal.parse(String(near))) === 0 ? FRACTION : FRACTION | LONG;
}

/** 0 if the value is not written like a date. */
function dateKind(value: string): number {
  if (/^\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d:\d\d(?:\.\d+)?Z?)?$/.test(value)) return temporalKind(value);
  const dayFirst = respellDate(value, "day-first"), monthFirst = respellDate(value, "month-first");
  if (!dayFirst && !monthFirst) return 0;
  const order = !monthFirst ? DAY_FIRST : !dayFirst ? MONTH_FIRST : 0;
  const kind = temporalKind(dayFirst ?? monthFirst!);
  return kind === TEXT ? TEXT : kind | order;
}

function temporalKind(iso: string): number {
  try {
    parseTimestamp(iso, "UTC");
    return iso.length > 10 ? TIMESTAMP : DATE;
  } catch (error) {
    if (!isDataError(error)) throw error;
    return TEXT;
  }
}

/** The names, with `_2`, `_3` and so on after any that SQL could not tell from an earlier one. */
export function distinctNames(names: readonly string[]): string[] {
  const written = new Set(names.map((name) => name.toLowerCase())), uses = new Map<string, number>();
  return names.map((name) => {
    const folded = name.toLowerCase();
    let use = (uses.get(folded) ?? 0) + 1;
    while (use > 1 && written.has(`${folded}_${use}`)) use++;
    uses.set(folded, use);
    return use === 1 ? name : `${name}_${use}`;
  });
}
