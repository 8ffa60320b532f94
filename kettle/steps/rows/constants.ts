// Steps whose values are typed into their dialog.
import { orderedRecord } from "../../../engine/raw_options.ts";
import { constant, converted, declaration, isNumeric, isTrue, numeralOf, TEXT } from "../../convert.ts";
import type { Element } from "../../element.ts";
import { appended, declaredField, type KettleField } from "../../fields.ts";
import { column } from "../../sql.ts";
import type { KettleStep, Lowering, Rows } from "../../step.ts";
import { hasVariables, plain, templated } from "../../text.ts";

const FIELD = "fields/field";

function namedFields({ xml }: Lowering): Element[] {
  return xml.all(FIELD).filter((field) => field.text("name"));
}

function valueIn(element: Element, field: KettleField, text = element.text("nullif")): string {
  if (element.flag("set_empty_string")) return field.type === "string" ? "''" : constant(undefined, field);
  return element.within(() => constant(text, field));
}

export const dataGrid: KettleStep = {
  ids: ["DataGrid"],
  title: "Data grid",
  becomes: ["data-grid", "calculate"],
  input: "none",
  lower(step) {
    const elements = namedFields(step), fields = appended([], elements.map((element) => declaredField(element)));
    if (fields.length === 0) throw step.xml.unsupported("A data grid without fields");
    const isEmpty = elements.map((element) => element.flag("set_empty_string"));
    const rows = step.xml.all("data/line").map((line) => {
      const items = line.all("item"), texts = items.map((item) => item.text());
      return fields.map((field, i) =>
        isEmpty[i]
          ? cellOf("", field)
          : texts[i] === undefined
          ? null
          : items[i].within(() => cellOf(texts[i]!, field, elements[i].text("field_null_if")))
      );
    });
    const declared = fields.map((field) =>
      isNumeric(field) || field.type === "boolean" ? field.type : declaration(field)
    );
    const options = { fields: orderedRecord(fields.map(({ name }, i) => [name, declared[i] ?? "string"])), rows };
    const late = fields.filter((_, i) => declared[i] === undefined);
    const grid = step.add("data-grid", undefined, options, fields);
    return step.calculate(grid, late.map((field) => [field, converted(column(field), TEXT, field)]));
  },
};

function cellOf(text: string, field: KettleField, nullIf?: string): unknown {
  const isNull = nullIf ? text.replace(/ +$/, "").toLowerCase() === nullIf.toLowerCase() : /^ *$/.test(text);
  if (isNull) return field.type === "string" ? "" : null;
  if (field.type === "boolean") return isTrue(text);
  if (!isNumeric(field)) return plain(text);
  const numeral = numeralOf(text, field);
  return field.type !== "decimal" && Math.abs(Number(numeral)) < 1e15 ? Number(numeral) : numeral;
}

export const rowGenerator: KettleStep = {
  ids: ["RowGenerator"],
  title: "Generate rows",
  becomes: ["generate-rows"],
  notes: ["When it never ends, rows of one batch share a time, and the previous row's is that less the interval."],
  input: "none",
  lower(step) {
    const { xml } = step, isEndless = xml.flag("never_ending");
    const values = namedFields(step).map((element): [KettleField, string] => {
      const field = declaredField(element);
      return [field, valueIn(element, field)];
    });
    if (!isEndless) return generated(step, { count: countOf(xml.child("limit")) }, values);
    const interval = xml.child("interval_in_ms");
    if (hasVariables(interval.content)) throw interval.unsupported("An interval from a variable");
    const millis = Math.max(interval.integer() ?? 0, 0);
    const times = [
      ["row_time_field", "now()"],
      ["last_time_field", `CASE WHEN row_number > 1 THEN now() - INTERVAL '${millis} milliseconds' END`],
    ].filter(([tag]) => xml.text(tag)).map(([tag, sql]): [KettleField, string] => [
      { name: xml.required(tag), type: "timestamp" },
      sql,
    ]);
    return generated(step, { rate: 1000 / (millis || 0.001) }, [...times, ...values]);
  },
};

function countOf(limit: Element): number | string {
  const text = limit.required().trim();
  if (hasVariables(text)) return templated(text);
  const count = Number(text.replace(/[ ,_]/g, "").replace(/k$/i, "e3").replace(/m$/i, "e6"));
  if (Number.isSafeInteger(count) && count >= 0) return count;
  throw limit.invalid("The limit must be a whole number of rows");
}

function generated(step: Lowering, pace: object, values: readonly [KettleField, string][]): Rows {
  const fields = appended([], values.map(([field]) => field));
  const expressions = orderedRecord(fields.map(({ name }, i) => [name, values[i][1]]));
  return step.add("generate-rows", undefined, { ...pace, fields: expressions }, fields);
}

export const addConstants: KettleStep = {
  ids: ["Constant"],
  title: "Add constants",
  becomes: ["calculate"],
  perRow: true,
  lower(step) {
    const rows = step.input(), elements = namedFields(step);
    const declared = elements.map((element) => declaredField(element));
    const fields = appended(rows.fields, declared).slice(rows.fields.length);
    // One format reads them all, so what a field leaves out stays as the field before set it.
    let numbers: KettleField = { name: "", type: "number", mask: "#,##0.###", isLenientNumber: true };
    let dates: KettleField = { name: "", type: "timestamp", isLenientDate: true };
    return step.calculate(
      rows,
      fields.map(({ decimal, group, currency, ...field }, i) => {
        const text = elements[i].text("nullif"), { type, isTimestamp, mask } = field;
        let format: KettleField = { name: "", type, isTimestamp };
        if (text && type === "number") {
          const own = Object.entries({ mask, decimal, group, currency }).filter(([, value]) => value);
          format = numbers = { ...numbers, ...Object.fromEntries(own) };
        } else if (text && type === "timestamp" && !isTimestamp) {
          format = dates = { ...dates, mask: mask ?? dates.mask };
          if (!dates.mask) {
            throw elements[i].unsupported("A date without a format", "Kettle reads it by the host's locale");
          }
        }
        const value = type === "boolean" && text
          ? String(/^(y|true)$/i.test(text))
          : isNumeric(field)
          ? text?.replace(/^\+/, "")
          : text;
        return [field, valueIn(elements[i], format, value)];
      }),
    );
  },
};
