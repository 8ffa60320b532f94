import { constant, converted } from "../../convert.ts";
import type { Element } from "../../element.ts";
import { appended, freeName, type KettleField, typeOf } from "../../fields.ts";
import { column } from "../../sql.ts";
import type { KettleStep, Lowering, Rows } from "../../step.ts";
import { DATE_CALCULATIONS } from "./calculator_dates.ts";
import { NUMBER_CALCULATIONS } from "./calculator_numbers.ts";
import { type Calculation, giving, javaText, type Operands, valueAs } from "./operands.ts";
import { TEXT_OPERATIONS, type TextOperation } from "./text_operations.ts";

function ofText(operation: TextOperation): Calculation {
  return giving("string", ({ a, file }) => operation(javaText(a), file));
}

function comparing(name: string, type: "integer" | "number"): Calculation {
  return giving(type, ({ a, b }) => `${name}(${javaText(a)}, ${javaText(b)})`);
}

function toHex(encoding: string): Calculation {
  return giving("string", ({ a }) => `upper(encode(text_to_bytes(${valueAs(a, "string")}, '${encoding}'), 'hex'))`);
}

function fromHex(encoding: string, width: number): Calculation {
  return giving("string", ({ a }) => {
    const text = valueAs(a, "string"), size = `(length(${text}) + ${width - 1}) / ${width} * ${width}`;
    return `bytes_to_text(decode(lpad(${text}, ${size}, '0'), 'hex'), '${encoding}')`;
  });
}

function base64(field: KettleField): string {
  const bytes = field.type === "binary" ? column(field) : `utf8_bytes(${valueAs(field, "string")})`;
  return `replace(encode(${bytes}, 'base64'), chr(10), '')`;
}

/** `null` is a constant, whose first operand is no field. */
const CALCULATIONS: Readonly<Record<string, Calculation | null>> = {
  CONSTANT: null,
  COPY_FIELD: { result: ({ a }) => [column(a), a.type] },
  NVL: { result: ({ a, b }) => [`COALESCE(${valueAs(a, a.type)}, ${valueAs(b, a.type)})`, a.type] },
  ...NUMBER_CALCULATIONS,
  ...DATE_CALCULATIONS,
  ...Object.fromEntries(Object.entries(TEXT_OPERATIONS).map(([name, operation]) => [name, ofText(operation)])),
  STRING_LEN: giving("integer", ({ a }) => `COALESCE(length(${javaText(a)}), 0)`),
  LEVENSHTEIN_DISTANCE: comparing("levenshtein", "integer"),
  DAMERAU_LEVENSHTEIN: comparing("damerau_levenshtein", "integer"),
  JARO: comparing("jaro", "number"),
  JARO_WINKLER: comparing("jaro_winkler", "number"),
  SOUNDEX: ofText((text) => `soundex(${text})`),
  REFINED_SOUNDEX: ofText((text) => `refined_soundex(${text})`),
  BYTE_TO_HEX_ENCODE: toHex("LATIN1"),
  CHAR_TO_HEX_ENCODE: toHex("UTF16BE"),
  HEX_TO_BYTE_DECODE: fromHex("LATIN1", 2),
  HEX_TO_CHAR_DECODE: fromHex("UTF16BE", 4),
  URL_ENCODE: ofText((text) => `form_encode(${text})`),
  URL_DECODE: ofText((text) => `form_decode(${text})`),
  BASE64_ENCODE: giving("string", ({ a }) => `rtrim(${base64(a)}, '=')`),
  BASE64_ENCODE_PADDED: giving("string", ({ a }) => base64(a)),
  BASE64_DECODE: {
    usualType: "string",
    result({ a, target }) {
      const text = valueAs(a, "string"), bytes = `decode(rpad(${text}, (length(${text}) + 3) / 4 * 4, '='), 'base64')`;
      return target.type === "binary" ? [bytes, "binary"] : [`utf8_text(${bytes})`, "string"];
    },
  },
};

export const calculator: KettleStep = {
  ids: ["Calculator"],
  title: "Calculator",
  becomes: ["calculate", "select"],
  notes: [
    "Refused: the functions that read files, check XML or substitute variables, the Metaphones, and Needleman-Wunsch.",
    "Jaro and Jaro-Winkler are those of Hop and of recent Kettle versions.",
    "Weeks of the year are those of the United States.",
    "In a .ktr, a product of BigNumbers is exact and a quotient has at least 16 digits.",
    "An Integer that overflows is an error, and a NULL date plus days is NULL.",
  ],
  perRow: true,
  inert: ["failIfNoFile"],
  lower(step) {
    const input = step.input(), results: [KettleField, string][] = [], kept: [KettleField, string][] = [];
    for (const element of step.xml.all("calculation")) {
      const isRemoved = element.flag("remove");
      if (!element.text("field_name")) continue;
      const fields = [...input.fields, ...results.map(([field]) => field)];
      const [target, sql] = element.within(() => calculated(step, { from: input.from, fields }, element));
      const field = { ...target, name: freeName(target.name, fields) };
      results.push([field, sql]);
      if (!isRemoved) kept.push([field, target.name]);
    }
    const shown = appended(input.fields, kept.map(([field, name]) => ({ ...field, name }))).slice(input.fields.length);
    const added = kept.map(([field], i) => [field, shown[i].name] as const);
    return step.select(step.calculate(input, results), [...input.fields, ...added]);
  },
};

function calculated(step: Lowering, rows: Rows, element: Element): [KettleField, string] {
  const calculation = element.child("calc_type").choice(CALCULATIONS);
  const size = (tag: string): number | undefined => {
    const value = element.integer(tag) ?? -1;
    return value < 0 ? undefined : value;
  };
  const symbols = {
    name: element.required("field_name"),
    mask: element.text("conversion_mask"),
    decimal: element.text("decimal_symbol"),
    group: element.text("grouping_symbol"),
    currency: element.text("currency_symbol"),
  };
  const operand = (tag: string): KettleField => step.field(rows, element.child(tag));
  const type = typeOf(element.child("value_type")) ??
    { type: calculation ? calculation.usualType ?? operand("field_a").type : "string" };
  const target: KettleField = { ...symbols, ...type, length: size("value_length"), precision: size("value_precision") };
  if (!calculation) return [target, constant(element.text("field_a"), target)];

  const operands: Operands = {
    get a(): KettleField {
      return operand("field_a");
    },
    get b(): KettleField {
      return operand("field_b");
    },
    get c(): KettleField {
      return operand("field_c");
    },
    hasC: element.text("field_c") !== undefined,
    target,
    file: step.file,
  };
  const [sql, resultType] = calculation.result(operands);
  const isTimestamp = !calculation.usualType && operands.a.isTimestamp;
  return [target, converted(sql, { ...symbols, type: resultType, isTimestamp }, target)];
}
