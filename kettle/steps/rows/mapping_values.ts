import { compatibleText, constant, converted, TEXT } from "../../convert.ts";
import type { Element } from "../../element.ts";
import { freeName, type KettleField, typeOf } from "../../fields.ts";
import { column, textLiteral } from "../../sql.ts";
import type { KettleStep } from "../../step.ts";
import { valueAs } from "./operands.ts";

export const valueMapper: KettleStep = {
  ids: ["ValueMapper"],
  title: "Value mapper",
  becomes: ["calculate"],
  perRow: true,
  lower(step) {
    const rows = step.input(), { xml, file: { isHop } } = step, source = step.field(rows, xml.child("field_to_use"));
    const name = xml.text("target_field"),
      fallback = xml.text("non_match_default"),
      type = typeOf(xml.child("target_type"));
    const target: KettleField = name
      ? { ...TEXT, ...type, name: freeName(name, rows.fields) }
      : isHop && !type && source.type !== "string"
      ? { ...TEXT, name: source.name }
      : source;
    const plainly = ({ type, isTimestamp }: KettleField): KettleField => ({ name: "", type, isTimestamp });
    const mapped = (text: string | undefined, at: Element): string =>
      at.within(() => constant(text, plainly(target), { variables: isHop }));

    // Kettle compares texts, and Hop values. Of two lines for one value, the later counts.
    const key = isHop ? column(source) : compatibleText(column(source), source);
    const isEmpty = `${isHop && source.type !== "string" ? key : `NULLIF(${key}, '')`} IS NULL`;
    const results = new Map<string, string>();
    for (const line of xml.all("fields/field")) {
      const from = line.text("source_value"), to = line.text("target_value");
      const test = from ? `${key} = ${line.within(() => constant(from, isHop ? plainly(source) : TEXT))}` : isEmpty;
      if (!from && results.has(test)) throw line.invalid("Only one source value may be empty");
      const keepsEmpty = line.flag("empty_string_equals_null") === false && !to && target.type === "string";
      results.set(test, keepsEmpty ? "''" : mapped(to, line));
    }
    const keeps = xml.flag("keep_original_value_on_non_match") ?? (!name && !fallback);
    const otherwise = keeps
      ? converted(column(source), source, target)
      : mapped(fallback, xml.child("non_match_default"));
    if (!keeps && fallback && !results.has(isEmpty)) results.set(isEmpty, mapped(undefined, xml));
    const cases = Array.from(results, ([test, result]) => `WHEN ${test} THEN ${result}`).join(" ");
    return step.calculate(rows, [[target, cases ? `CASE ${cases} ELSE ${otherwise} END` : otherwise]]);
  },
};

export const numberRange: KettleStep = {
  ids: ["NumberRange"],
  title: "Number range",
  becomes: ["calculate"],
  perRow: true,
  lower(step) {
    const rows = step.input(), { xml } = step, value = valueAs(step.field(rows, xml.child("inputField")), "number");
    const labels = xml.all("rules/rule").filter((rule) => rule.text("value")).map((rule) => {
      const tests = [
        bounded(`${value} >=`, rule.child("lower_bound")),
        bounded(`${value} <`, rule.child("upper_bound")),
      ];
      const test = tests.filter(Boolean).join(" AND ") || `${value} IS NOT NULL`;
      return `CASE WHEN ${test} THEN ${textLiteral(rule.required("value"))} END`;
    });
    const fallback = constant(xml.text("fallBackValue"), TEXT);
    const field = { ...TEXT, name: freeName(xml.required("outputField"), rows.fields), length: 255 };
    return step.calculate(rows, [[
      field,
      `COALESCE(NULLIF(concat_ws(${["','", ...labels].join(", ")}), ''), ${fallback})`,
    ]]);
  },
};

/** Spoon writes the largest float for no bound. */
function bounded(comparison: string, bound: Element): string | undefined {
  const limit = Number(bound.text()?.trim() || Infinity);
  if (Number.isNaN(limit)) throw bound.invalid(`<${bound.tag}> must be a number`);
  return Math.abs(limit) < Number.MAX_VALUE ? `${comparison} ${limit}` : undefined;
}
