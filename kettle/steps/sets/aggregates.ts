// Kettle's aggregates as SQL.
import { asText, converted, isNumeric } from "../../convert.ts";
import type { Element } from "../../element.ts";
import type { KettleField } from "../../fields.ts";
import { column, templateLiteral, valueOf } from "../../sql.ts";
import type { Lowering } from "../../step.ts";
import type { Result } from "./pieces.ts";

export interface Subject {
  /** The field that is aggregated. */
  readonly field: KettleField;
  /** The name of the result. */
  readonly name: string;
  /** The dialog's "Value". */
  readonly value: Element;
  /** What tells one group from another, and a row's place in its group. */
  readonly groups: readonly KettleField[];
  readonly order: KettleField;
  readonly isHop: boolean;
  /** A condition that holds for the first row of a group with each of the field's values. */
  isFirstOfValue(): string;
}

type Aggregate = (subject: Subject) => Result;

const NUMBER: KettleField = { name: "", type: "number" };
const NAN = "CAST('NaN' AS number)";

function asNumber(field: KettleField): string {
  return converted(column(field), field, NUMBER);
}

function addend(field: KettleField): string {
  return isNumeric(field) ? column(field) : asNumber(field);
}

/** Of a number's options, only the mask travels to a result. */
function result({ name, field }: Subject, type: KettleField["type"], sql: string): Result {
  const mask = isNumeric(field) && type !== "string" ? field.mask : undefined;
  return [{ name, type, ...mask !== undefined && { mask } }, sql];
}

function total(subject: Subject, sql: (value: string) => string): Result {
  const { field } = subject;
  return result(subject, isNumeric(field) ? field.type : "number", sql(addend(field)));
}

function counted({ name }: Pick<Subject, "name">, sql: string): Result {
  return [{ name, type: "integer" }, sql];
}

function present(field: KettleField): string {
  return `FILTER (WHERE ${valueOf(field)} IS NOT NULL)`;
}

function picked(sql: (field: KettleField) => string): Aggregate {
  return ({ field, name }) => [{ ...field, name }, sql(field)];
}

export function extreme(which: "MIN" | "MAX", field: KettleField, value = valueOf(field), only?: string): string {
  const filter = only ? ` FILTER (WHERE ${only})` : "";
  if (field.type === "boolean") return `${which === "MIN" ? "bool_and" : "bool_or"}(${value})${filter}`;
  if (field.type !== "string" || !field.ignoresCase) return `${which}(${value})${filter}`;
  return `first(${value} ORDER BY lower(${value})${which === "MAX" ? " DESC NULLS LAST" : ""})${filter}`;
}

/** The mean of Integers is an Integer, and in Hop that of BigNumbers has no more digits than their sum. */
export function mean(type: KettleField["type"], value: string, suffix = "", isHop = false): string {
  const sum = `SUM(${value})${suffix}`, count = `COUNT(${value})${suffix}`;
  if (type === "decimal" && isHop) return `significant_quotient(${sum}, ${count})`;
  return type === "integer" ? `${sum} / ${count}` : `AVG(${value})${suffix}`;
}

function joined(separator: (value: Element) => string): Aggregate {
  return (subject) => {
    const { field, value } = subject, text = field.type === "string" ? valueOf(field) : asText(field);
    return result(subject, "string", `string_agg(${text}, ${separator(value)})`);
  };
}

function typedSeparator(value: Element): string {
  return templateLiteral(value.text() ?? "");
}

function percentOf(value: Element): number {
  const percent = Number(value.required());
  if (percent > 0 && percent <= 100) return percent;
  throw value.invalid("A percentile must be above 0, and at most 100");
}

function percentile(name: string, { field, value }: Subject): string {
  return `${name}(CAST(${percentOf(value)} AS number) / 100) WITHIN GROUP (ORDER BY ${asNumber(field)})`;
}

export function rowCount(name: string): Result {
  return counted({ name }, "COUNT(*)");
}

/** Those of both Group by and Memory group by, apart from `COUNT_ANY`, which has no subject. */
export const AGGREGATES: Readonly<Record<string, Aggregate>> = {
  SUM: (subject) => total(subject, (value) => `SUM(${value})`),
  AVERAGE: (subject) => total(subject, (value) => mean(subject.field.type, value, "", subject.isHop)),
  MEDIAN: (subject) => result(subject, "number", `COALESCE(median(${asNumber(subject.field)}), ${NAN})`),
  PERCENTILE: (subject) => result(subject, "number", `COALESCE(${percentile("percentile_exc", subject)}, ${NAN})`),
  PERCENTILE_NEAREST_RANK: (subject) => result(subject, "number", percentile("percentile_disc", subject)),
  MIN: picked((field) => extreme("MIN", field)),
  MAX: picked((field) => extreme("MAX", field)),
  FIRST: picked((field) => `first(${column(field)}) ${present(field)}`),
  LAST: picked((field) => `last(${column(field)}) ${present(field)}`),
  FIRST_INCL_NULL: picked((field) => `first(${column(field)})`),
  LAST_INCL_NULL: picked((field) => `last(${column(field)})`),
  COUNT_ALL: (subject) => counted(subject, `COUNT(${valueOf(subject.field)})`),
  COUNT_DISTINCT: (subject) => counted(subject, `COUNT(DISTINCT ${valueOf(subject.field)})`),
  STD_DEV: (subject) => result(subject, "number", `stddev_pop(${asNumber(subject.field)})`),
  STD_DEV_SAMPLE(subject) {
    const value = asNumber(subject.field);
    return result(subject, "number", `CASE COUNT(${value}) WHEN 1 THEN ${NAN} ELSE stddev_samp(${value}) END`);
  },
  CONCAT_COMMA: joined(() => "', '"),
  CONCAT_STRING: joined(typedSeparator),
  CONCAT_STRING_CRLF: joined(() => "chr(10)"),
  CONCAT_DISTINCT(subject) {
    const { field, value } = subject, call = `${asText(field)}, ${typedSeparator(value)} ORDER BY ${column(field)}`;
    const only = `${subject.isFirstOfValue()} AND ${valueOf(field)} IS NOT NULL`;
    return result(subject, "string", `string_agg(${call}) FILTER (WHERE ${only})`);
  },
};

/** Over the window `w`: the rows of the group up to this one. */
export const RUNNING_AGGREGATES: Readonly<Record<string, Aggregate>> = {
  CUM_SUM: (subject) => total(subject, (value) => `SUM(${value}) OVER w`),
  CUM_AVG(subject) {
    const type = subject.field.type === "decimal" ? "decimal" : "number";
    return result(subject, type, mean(type, addend(subject.field), " OVER w", subject.isHop));
  },
  // Hop's window passes over NULLs, and gives nothing until it is full.
  MOVING_AVG(subject) {
    const value = asNumber(subject.field), size = Math.max(subject.value.integer() ?? 1, 1);
    const window = `(PARTITION BY ${subject.groups.map(column).join(", ")}, ${value} IS NULL ORDER BY ${
      column(subject.order)
    } ROWS ${size - 1} PRECEDING)`;
    return result(
      subject,
      "number",
      `CASE COUNT(${value}) OVER ${window} WHEN ${size} THEN AVG(${value}) OVER ${window} END`,
    );
  },
};

/** Kettle's settings that change what aggregates make of NULL. */
export function refuseNullSettings({ file }: Lowering): void {
  const setting = file.root.all("info/parameters/parameter/name")
    .find((name) => /^(KETTLE|HOP)_AGGREGATION_/.test(name.content));
  if (setting) throw setting.unsupported(`The setting ${setting.content}`);
}
