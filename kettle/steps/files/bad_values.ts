import type { KettleField } from "../../fields.ts";
import { column, textLiteral } from "../../sql.ts";
import type { Rows } from "../../step.ts";
import { orderedRecord } from "../../../engine/raw_options.ts";
import type { FileReader } from "./file_reader.ts";
import { asString, filtered, type Named, ROW_NUMBER } from "./reading.ts";

/** SQL for a declared field's text, which is NULL where there is no value, and for that text converted. */
export type Reading = readonly [text: string, value: string];

/** Converts the declared fields under Ignore errors, and gives the fields that tell of the errors. */
export function forgiving(reader: FileReader, rows: Rows, readings: readonly Reading[]): [Rows, Named[]] {
  const { step, declared } = reader, { xml } = step;
  const fallible = declared.flatMap((field, i) => field.type === "string" ? [] : [{ field, text: readings[i][0] }]);
  const given = reader.spare(
    rows,
    ...fallible.map(({ field }): KettleField => ({ name: `has_${field.name}`, type: "boolean" })),
  );
  const marked = step.calculate(
    rows,
    fallible.map(({ text }, i) => [given[i], `NULLIF(strip(${text}), '') IS NOT NULL`]),
  );
  const converted = step.add(
    "calculate",
    marked,
    { fields: orderedRecord(declared.map(({ name }, i) => [name, readings[i][1]])), nullOnError: true },
    marked.fields.map((own) => declared.find(({ name }) => name === own.name) ?? own),
  );
  const failures = fallible.map(({ field }, i) => `${column(given[i])} AND ${column(field)} IS NULL`);
  const listOf = (separator: string, lead: string): string => {
    const items = fallible.map(({ field }, i) => `CASE WHEN ${failures[i]} THEN ${textLiteral(lead + field.name)} END`);
    return items.length > 0 ? `NULLIF(concat_ws(${[separator, ...items].join(", ")}), '')` : "CAST(NULL AS string)";
  };
  const wanted = ([
    ["error_count_field", ROW_NUMBER, failures.map((failed) => `CAST(${failed} AS integer)`).join(" + ") || "0"],
    ["error_fields_field", asString({ name: "" }), listOf("chr(9)", "")],
    ["error_text_field", asString({ name: "" }), listOf("chr(10)", "Cannot read the field ")],
  ] as const).filter(([tag]) => xml.text(tag));
  const details = reader.spare(converted, ...wanted.map(([tag, type]) => ({ ...type, name: xml.required(tag) })));
  const skips = xml.flag("error_line_skipped") && failures.length > 0;
  const kept = skips ? filtered(step, converted, `NOT (${failures.join(" OR ")})`) : converted;
  return [
    step.calculate(kept, details.map((field, i) => [field, wanted[i][2]])),
    details.map((field, i) => [field, xml.required(wanted[i][0])]),
  ];
}
