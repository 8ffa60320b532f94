import { allocateValues, type Column, dictionaryColumn, flatColumn, type Nulls } from "../../engine/column.ts";
import { isDataError, quoted, SamovarError } from "../../engine/errors.ts";
import type { DeclaredField } from "../../engine/field_declaration.ts";
import type { Value } from "../../engine/types.ts";
import { jsonReader } from "../../engine/values/json_reader.ts";
import { hasSeparators } from "../../engine/values/number_mask.ts";
import { CELL, type Cells } from "./cells.ts";
import { booleanWord, type Conventions, respellDate, respellNumber, ShortNumeral } from "./spellings.ts";

const { BARE, NATIVE } = CELL;
const MAX_DICTIONARY = 65_536;
const MAX_DICTIONARY_CHARACTERS = 4_000_000;
const MAX_REMEMBERED = 20_000;

/** A value that can be read two ways, where no convention says which. */
export class AmbiguousValue extends SamovarError {
  constructor(text: string, readings: readonly [string, string], options: string) {
    super("invalid_value", `${quoted(text)} could be ${readings.join(" or ")}; set ${options}`);
  }
}

export interface CellOptions {
  readonly timeZone: string;
  /** Texts that stand for NULL. */
  readonly nulls: readonly string[];
}

/** Converts the given cells, one for each row. A cell that does not fit is reported and left NULL. */
export type CellsReader = (
  cells: Cells,
  picked: Int32Array,
  onFault: (row: number, error: SamovarError) => void,
) => Column;

export function cellsReader(field: DeclaredField, conventions: Conventions, options: CellOptions): CellsReader {
  if (field.type === "string") return stringsReader(options);
  const { type } = field, { decimal } = conventions;
  const read = valueReader(field, conventions, options.timeZone);
  const numeral = new ShortNumeral();
  const quick = (type === "number" || type === "integer") && !isFormatted(field) && options.nulls.length === 0;
  return (cells, picked, onFault) => {
    const { spans, text } = cells;
    let values = allocateValues(type, picked.length) as Value[];
    let nulls: Nulls = null;
    for (let row = 0; row < picked.length; row++) {
      const cell = picked[row];
      if (quick && numeral.read(text, spans[3 * cell], spans[3 * cell + 1])) {
        const pointIsSure = decimal === "." || (decimal === undefined && !numeral.mayBeGrouped);
        if (numeral.decimals === 0 || (type === "number" && pointIsSure)) {
          // Adding 0 turns -0 into 0.
          values[row] = type === "integer" ? numeral.value + 0 : numeral.value;
          continue;
        }
      }
      let value: Value = null;
      try {
        const written = cells.value(cell).trim();
        if (written === "") value = type === "binary" && cells.kind(cell) !== BARE ? new Uint8Array() : null;
        else if (!options.nulls.includes(written)) value = read(written, cells.kind(cell) === NATIVE);
      } catch (error) {
        if (!isDataError(error)) throw error;
        onFault(row, error);
      }
      if (typeof value === "bigint" && !Array.isArray(values)) values = Array.from(values);
      if (value === null) (nulls ??= new Uint8Array(picked.length))[row] = 1;
      else values[row] = value;
    }
    return flatColumn(type, values, nulls);
  };
}

type ValueReader = (text: string, native: boolean) => Value;

function isFormatted(field: DeclaredField): boolean {
  return field.format !== undefined || hasSeparators(field);
}

function valueReader(field: DeclaredField, conventions: Conventions, timeZone: string): ValueReader {
  const { type, format } = field;
  const plain = jsonReader(type).string, formatted = jsonReader(type, format, field).string;
  if (format?.startsWith("epoch")) return (text) => formatted(text, timeZone);
  if (isFormatted(field)) return (text, native) => (native ? plain : formatted)(text, timeZone);
  switch (type) {
    case "integer":
    case "number":
    case "decimal":
      return (text, native) => plain(native ? text : plainNumeral(text, conventions), timeZone);
    case "timestamp":
      return (text) => plain(isoText(text, conventions), timeZone);
    case "date":
      return remembered((text) => plain(isoText(text, conventions), timeZone));
    case "boolean":
      return remembered((text) => booleanWord(text) ?? plain(text, timeZone));
    default:
      return (text) => plain(text, timeZone);
  }
}

function remembered(read: (text: string) => Value): ValueReader {
  const known = new Map<string, Value>();
  return (text) => {
    let value = known.get(text);
    if (value === undefined) {
      if (known.size === MAX_REMEMBERED) known.clear();
      known.set(detached(text), value = read(text));
    }
    return value;
  };
}

/** Text that is no number comes back as it is, for the converter to read or refuse. */
function plainNumeral(text: string, { decimal }: Conventions): string {
  const withPoint = respellNumber(text, "."), withComma = respellNumber(text, ",");
  if (withPoint === withComma) return withPoint ?? text;
  if (decimal === undefined) {
    if (withPoint === undefined || withComma === undefined) return withPoint ?? withComma!;
    throw new AmbiguousValue(text, [withPoint, withComma], 'decimal: "." or decimal: ","');
  }
  const numeral = decimal === "." ? withPoint : withComma;
  if (numeral !== undefined) return numeral;
  throw new SamovarError("invalid_value", `Cannot read ${quoted(text)} as a number whose decimal mark is "${decimal}"`);
}

function isoText(text: string, { dateOrder }: Conventions): string {
  if (text[4] === "-" && !/m$/i.test(text)) return text;
  if (dateOrder) return respellDate(text, dateOrder) ?? text;
  const dayFirst = respellDate(text, "day-first"), monthFirst = respellDate(text, "month-first");
  if (!dayFirst || !monthFirst || dayFirst === monthFirst) return dayFirst ?? monthFirst ?? text;
  throw new AmbiguousValue(text, [dayFirst, monthFirst], "dateOrder: day-first or dateOrder: month-first");
}

/** Keeps one dictionary from batch to batch. When it fills, the next is begun, unless the values hardly repeat. */
function stringsReader({ nulls: nullTexts }: CellOptions): CellsReader {
  let dictionary: string[] = [], codeOf = new Map<string, number>();
  let characters = 0, rowsCoded = 0, repeats = true;
  return (cells, picked) => {
    if (dictionary.length >= MAX_DICTIONARY || characters >= MAX_DICTIONARY_CHARACTERS) {
      repeats = rowsCoded >= 2 * dictionary.length;
      [dictionary, codeOf, characters, rowsCoded] = [[], new Map(), 0, 0];
    }
    const codes = new Int32Array(repeats ? picked.length : 0);
    const values = allocateValues("string", repeats ? 0 : picked.length) as Value[];
    let nulls: Nulls = null;
    for (let row = 0; row < picked.length; row++) {
      const value = cells.value(picked[row]);
      if (value === "" ? cells.kind(picked[row]) === BARE : nullTexts.length > 0 && nullTexts.includes(value)) {
        (nulls ??= new Uint8Array(picked.length))[row] = 1;
      } else if (!repeats) values[row] = value;
      else {
        let code = codeOf.get(value);
        if (code === undefined) {
          code = dictionary.push(detached(value)) - 1;
          codeOf.set(dictionary[code], code);
          characters += value.length;
        }
        codes[row] = code;
      }
    }
    if (!repeats) return flatColumn("string", values, nulls);
    rowsCoded += picked.length;
    // Even the code under a NULL names an entry.
    return dictionaryColumn(codes, dictionary.length > 0 ? dictionary : [""], nulls);
  };
}

/** A copy, because V8 keeps a whole text alive for as long as any slice of it. */
function detached(slice: string): string {
  return ` ${slice}`.slice(1);
}
