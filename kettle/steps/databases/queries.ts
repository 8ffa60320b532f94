import { orderedRecord } from "../../../engine/raw_options.ts";
import { connectionOf } from "../../connections.ts";
import { declaredField, type KettleField } from "../../fields.ts";
import type { KettleStep, Lowering, Rows } from "../../step.ts";
import { plain } from "../../text.ts";
import { limitOf, sendingOptions, statementOptions } from "./options.ts";

const NOT_CODE = /'[^']*'|"[^"]*"|--.*|\/\*[^]*?\*\//g;

const QUERY_NOTES = [
  "A variable is pasted into the SQL as in Kettle, except that a value from a query's caller, or one from a row that " +
  "is more than names or numbers, is bound: outside quotes it must be a number.",
  "An exact numeric column is a BigNumber whatever its size, and carries no length or precision. `char(n)` loses its padding.",
];

/** The fields that a query turns out to have, after those that it `keeps`. */
export function queried(step: Lowering, rows: Rows, keeps: readonly KettleField[] = []): Rows {
  const { from, fields } = step.discovered(rows, keeps);
  return {
    from,
    fields: fields.map((field, i) =>
      i >= keeps.length && field.type === "timestamp" ? { ...field, isTimestamp: true } : field
    ),
  };
}

export const tableInput: KettleStep = {
  ids: ["TableInput"],
  title: "Table input",
  becomes: ["table-input", "database-join"],
  notes: [...QUERY_NOTES, "Hop's SQL from a file and named parameters are refused."],
  input: "optional",
  inert: [
    "lazy_conversion_active",
    "cached_row_meta_active",
    "validate_specified_fields",
    // These stand in the fields that Spoon remembers.
    "collator_disabled",
    "date_format_lenient",
    "lenient_string_to_number",
  ],
  lower(step) {
    const { xml, file } = step, lookup = xml.child("lookup"), sqlFile = xml.child("sql_from_file");
    if (sqlFile.text()?.trim()) throw sqlFile.unsupported("SQL from a file");
    const text = xml.required("sql"), code = text.replace(NOT_CODE, ""), eachRow = xml.flag("execute_each_row");
    const named = xml.child("use_named_parameters");
    if (named.flag() && /(?<![$\w])\{[^{}]+\}/.test(code)) throw named.unsupported("A named parameter");
    const declared = xml.flag("specify_fields") ? xml.all("fields/field").map((each) => declaredField(each)) : [];
    const columns = declared.length > 0 ? orderedRecord(declared.map(({ name, type }) => [name, type])) : undefined;
    const query = { ...statementOptions(text, xml.flag("variables_active")), limit: limitOf(xml.child("limit")) };
    const hasLookup = !!lookup.text()?.trim(), takesValues = code.includes("?");
    const readsHops = file.isHop && step.sources.length > 0 && (takesValues || eachRow);
    const input = hasLookup ? step.inputFrom(lookup) : readsHops ? step.input() : undefined;
    const options = input
      ? { ...sendingOptions(step), ...query, columns, replace: true, gather: !eachRow || undefined }
      : { connection: connectionOf(file, xml.child("connection")), ...query, fields: columns };
    const rows = step.add(input ? "database-join" : "table-input", input, options, declared);
    return columns ? rows : queried(step, rows);
  },
};

export const databaseJoin: KettleStep = {
  ids: ["DBJoin"],
  title: "Database join",
  becomes: ["database-join"],
  notes: QUERY_NOTES,
  perRow: true,
  inert: ["cache"],
  lower(step) {
    const { xml } = step, input = step.input();
    const joined = step.add("database-join", input, {
      ...sendingOptions(step),
      ...statementOptions(xml.required("sql"), xml.flag("replace_vars")),
      fields: xml.all("parameter/field").map((each) => plain(step.field(input, each.child("name")).name)),
      limit: limitOf(xml.child("rowlimit")),
      outer: xml.flag("outer_join") || undefined,
    }, input.fields);
    return queried(step, joined, input.fields);
  },
};
