// Kettle's conversions between types, as SQL.
import { SamovarError } from "../engine/errors.ts";
import { converter, type Separators } from "../engine/values/convert.ts";
import { canReadJavaMask, compileJavaMask } from "../engine/values/java_mask.ts";
import { compileNumberMask } from "../engine/values/number_mask.ts";
import { stripped } from "../engine/functions/text_cleaning.ts";
import type { KettleField } from "./fields.ts";
import { column, templateLiteral, textLiteral } from "./sql.ts";
import { hasVariables, plain } from "./text.ts";

export const TEXT: KettleField = { name: "", type: "string" };
export const DATE_MASK = "yyyy/MM/dd HH:mm:ss.SSS";

const NUMBER_MASKS: Readonly<Record<string, string>> = {
  integer: "0",
  number: "0.0#########",
  decimal: "0.0###################",
};
const STRIPS = { left: "lstrip", right: "rstrip", both: "strip" };
const TRUE_WORDS = ["y", "yes", "true", "1"];
/** Kettle reads a Timestamp in this form whatever its mask. */
const JDBC_TIMESTAMP = String.raw`\d{4}-\d\d-\d\d \d\d:\d\d:\d\d(\.\d{1,9})?`;

export function isNumeric({ type }: KettleField): boolean {
  return type in NUMBER_MASKS;
}

export function isTemporal({ type }: KettleField): boolean {
  return type === "timestamp" || type === "date";
}

/** The value as the type of `to`. Where both fields have a mask, a symbol or a trim, that of `from` counts. */
export function converted(sql: string, from: KettleField, to: KettleField): string {
  const own = Object.fromEntries(Object.entries(from).filter(([, value]) => value !== undefined));
  if (from.type === "string") return fromText(sql, { ...to, ...own, type: to.type, isTimestamp: to.isTimestamp });
  if (to.type === "string") {
    return toText(sql, { ...to, length: undefined, precision: undefined, isTimestamp: undefined, ...own });
  }
  if (from.type === to.type) return sql;
  const cast = (value: string): string => `CAST(${value} AS ${to.type})`;
  if (isTemporal(from) && isTemporal(to)) return cast(sql);
  if (isTemporal(from) && isNumeric(to)) {
    const millis = `CAST(${converted(sql, from, { ...from, type: "timestamp" })} AS integer)`;
    return to.type === "integer" ? millis : cast(millis);
  }
  if (from.type === "boolean" && isNumeric(to)) return cast(to.type === "integer" ? sql : `CAST(${sql} AS integer)`);
  if (isNumeric(from)) {
    const whole = from.type === "integer" ? sql : `trunc(${sql})`;
    if (to.type === "boolean") return `(${from.type === "number" ? whole : sql} <> 0)`;
    // A Timestamp counts nanoseconds.
    if (isTemporal(to)) return cast(to.isTimestamp ? `CAST(${whole} AS decimal) * 0.000001` : whole);
    if (to.type === "integer") return cast(from.type === "number" ? `floor(${sql} + 0.5)` : whole);
    // A cast straight from a float would keep only 15 digits.
    if (isNumeric(to)) return cast(from.type === "number" ? `CAST(${sql} AS string)` : sql);
  }
  throw new SamovarError("type_mismatch", `Cannot convert ${from.type} to ${to.type}`);
}

/** A value typed into a dialog, as SQL of the field's type. Throws if it is a number that cannot be read. */
export function constant(text: string | undefined, field: KettleField, options: { variables?: boolean } = {}): string {
  if (options.variables && text && hasVariables(text)) return fromText(templateLiteral(text), field);
  const value = field.trim ? stripped(text ?? "", field.trim) : text;
  if (!value) return `CAST(NULL AS ${field.type})`;
  const literal = options.variables ? templateLiteral(value) : textLiteral(value);
  if (field.type === "string") return literal;
  if (field.type === "boolean") return isTrue(value) ? "TRUE" : "FALSE";
  if (isNumeric(field)) {
    const digits = numeralOf(value, field);
    return field.type === "integer" ? digits.replace(/^-.*/, "($&)") : `CAST('${digits}' AS ${field.type})`;
  }
  if (field.isTimestamp && new RegExp(`^${JDBC_TIMESTAMP}$`).test(value)) return `CAST(${literal} AS timestamp)`;
  return field.type === "binary" ? fromText(literal, field) : dateFromText(literal, field);
}

export function isTrue(text: string): boolean {
  return TRUE_WORDS.includes(text.toLowerCase());
}

/** The number that Kettle reads in this text, in plain notation. */
export function numeralOf(text: string, field: KettleField): string {
  const rules = field.isLenientNumber ? "lenient" : "java";
  return String(converter("string", field.type, numberMask(field), { ...separatorsOf(field), rules })(text, "UTC"));
}

/** The field as Kettle would print it. */
export function asText(field: KettleField): string {
  return converted(column(field), field, TEXT);
}

/** As Kettle prints a value to compare or join it: an Integer or a Number as Java does, whatever its mask. */
export function compatibleText(sql: string, field: KettleField): string {
  if (field.type === "integer") return `CAST(${sql} AS string)`;
  if (field.type !== "number") return converted(sql, field, TEXT);
  const digits = "0.0###################", isPlain = `${sql} = 0 OR abs(${sql}) >= 0.001 AND abs(${sql}) < 10000000`;
  return `number_to_str(${sql}, CASE WHEN ${isPlain} THEN '${digits}' ELSE '${digits}E0' END)`;
}

/**
 * A native `fields:` entry that reads text as Kettle would, apart from trimming. It is `undefined` where none does:
 * read a string then, and use {@link converted}.
 */
export function declaration(field: KettleField): unknown {
  const { type } = field;
  if (type === "string") return type;
  if (isTemporal(field) && !field.isTimestamp && !field.timeZone) {
    return { type, format: plain(dateMask(field)), rules: dateRules(field) };
  }
  if (!isNumeric(field)) return undefined;
  const format = numberMask(field), separators = separatorsOf(field);
  const isPlain = /^[#0.]+(;-[#0.]+)?$/.test(format) && !separators && !field.isLenientNumber;
  if (isPlain && type !== "integer") return type;
  return { type, format: plain(format), ...separators, rules: field.isLenientNumber ? "lenient" : "java" };
}

/** A length pads only a field declared with an empty mask. One that never had a mask has Kettle's default. */
export function withSize(field: KettleField, length: number | undefined, precision: number | undefined): KettleField {
  const hasDefault = !("mask" in field) && field.length === undefined && length !== undefined && isNumeric(field);
  return { ...field, ...hasDefault && { mask: NUMBER_MASKS[field.type] }, length, precision };
}

export function trimmed(sql: string, trim: KettleField["trim"]): string {
  return trim ? `${STRIPS[trim]}(${sql})` : sql;
}

function fromText(sql: string, field: KettleField): string {
  const { type } = field, bare = trimmed(sql, field.trim);
  if (type === "string") return bare;
  const text = /^NULLIF\([^()]*, ''\)$/.test(bare) ? bare : `NULLIF(${bare}, '')`;
  if (type === "boolean") return `(lower(${text}) IN (${TRUE_WORDS.map(textLiteral).join(", ")}))`;
  if (type === "binary") return `utf8_bytes(${text})`;
  if (isNumeric(field)) {
    const rules = field.isLenientNumber ? "lenient" : "java";
    const number = call("str_to_number", text, numberMask(field), rules, separatorText(field));
    return type === "decimal" ? number : `CAST(${type === "integer" ? `trunc(${number})` : number} AS ${type})`;
  }
  const masked = dateFromText(text, field);
  if (!field.isTimestamp) return masked;
  return `CASE WHEN regex(${text}, '${JDBC_TIMESTAMP}') THEN CAST(${text} AS timestamp) ELSE ${masked} END`;
}

function dateFromText(text: string, field: KettleField): string {
  const mask = dateMask(field);
  if (!canReadJavaMask(mask)) {
    throw new SamovarError("not_supported", `Reading a date by its week, as the mask ${mask} does, is not supported`);
  }
  const timestamp = call("str_to_date", text, mask, dateRules(field), field.timeZone);
  return field.type === "date" ? `CAST(${timestamp} AS date)` : timestamp;
}

function toText(sql: string, field: KettleField): string {
  if (field.type === "binary") return `utf8_text(${sql})`;
  if (field.type === "boolean") {
    const [yes, no] = (field.length ?? 0) >= 3 ? ["true", "false"] : ["Y", "N"];
    return `CASE ${sql} WHEN TRUE THEN '${yes}' WHEN FALSE THEN '${no}' END`;
  }
  if (isTemporal(field)) {
    const rules = hasFineFraction(field) ? "strict" : "java";
    return call("date_to_str", sql, dateMask(field), rules, field.timeZone);
  }
  const mask = numberMask({ ...field, mask: field.mask ?? paddingMask(field) }), { rounding } = field;
  if (field.type === "integer" && /^(#+0?|0)(;-\1)?$/.test(mask)) return `CAST(${sql} AS string)`;
  return call("number_to_str", sql, mask, separatorText(field) ?? (rounding && ".,"), rounding);
}

function call(name: string, value: string, ...texts: (string | undefined)[]): string {
  return `${name}(${[value, ...texts.filter((text) => text !== undefined).map(textLiteral)].join(", ")})`;
}

function dateMask({ mask, isTimestamp }: KettleField): string {
  if (mask !== undefined) compileJavaMask(mask, false);
  return mask ?? (isTimestamp ? `${DATE_MASK}SSSSSS` : DATE_MASK);
}

/** In a Timestamp's mask, more than three S are a fraction of a second. Otherwise they count milliseconds. */
function hasFineFraction(field: KettleField): boolean {
  return !!field.isTimestamp && dateMask(field).includes("SSSS");
}

function dateRules(field: KettleField): string {
  return hasFineFraction(field) ? "strict" : field.isLenientDate ? "lenient" : "java";
}

function numberMask({ mask, type, currency }: KettleField): string {
  const spelled = mask?.replace("¤", () => `'${currency ?? "$"}'`) ?? NUMBER_MASKS[type];
  compileNumberMask(spelled);
  return spelled;
}

/** A number with a length and no mask is filled with zeros, after a space or a minus. */
function paddingMask({ type, length = 0, precision = -1 }: KettleField): string | undefined {
  if (length < 1) return undefined;
  const zeros = "0".repeat(Math.min(length, 90)), point = length - precision;
  const digits = type === "integer"
    ? zeros
    : precision < 0
    ? `${zeros}.00`
    : point < 0
    ? `${zeros}0`
    : `${zeros.slice(0, point)}.${zeros.slice(point)}`;
  return ` ${digits};-${digits}`;
}

/** Java lets the two be the same character, and then takes it for the decimal separator. */
function separatorsOf({ decimal = ".", group }: KettleField): Separators | undefined {
  const point = decimal[0], grouping = group?.[0] ?? ",";
  if (point === "." && (grouping === "," || grouping === ".")) return undefined;
  return { decimalSeparator: point, groupingSeparator: grouping === point ? undefined : grouping };
}

function separatorText(field: KettleField): string | undefined {
  const separators = separatorsOf(field);
  return separators && `${separators.decimalSeparator}${separators.groupingSeparator ?? ""}`;
}
