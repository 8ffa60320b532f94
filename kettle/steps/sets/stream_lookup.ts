import { orderedRecord } from "../../../engine/raw_options.ts";
import type { Element } from "../../element.ts";
import { appended, type KettleField, typeOf } from "../../fields.ts";
import type { KettleStep } from "../../step.ts";
import { hasVariables, plain, templated } from "../../text.ts";
import { withKeysAs } from "./keys.ts";

export const streamLookup: KettleStep = {
  ids: ["StreamLookup"],
  title: "Stream lookup",
  becomes: ["lookup"],
  notes: ["A default for a date is refused."],
  perRow: true,
  inert: ["input_sorted", "preserve_memory", "sorted_list", "integer_pair"],
  lower(step) {
    const { xml } = step, table = step.inputFrom(xml.child("from")), input = step.input();
    const pairs = xml.all("lookup/key"), values = xml.all("lookup/value");
    if (pairs.length === 0) throw xml.child("lookup").invalid("It has no key to look up by");
    const tableKeys = pairs.map((pair) => step.field(table, pair.child("field")));
    if (
      xml.flag("preserve_memory") && xml.flag("sorted_list") &&
      tableKeys.some((key) => key.ignoresCase && key.type === "string")
    ) {
      throw xml.child("sorted_list").unsupported("A sorted list of keys that a sort has made case-insensitive");
    }
    const found = values.map((value) => step.field(table, value.child("name")));
    const fields = appended(
      input.fields,
      found.map((field, i) => ({ ...field, name: values[i].text("rename") ?? field.name })),
    );
    const added = fields.slice(input.fields.length);
    const given = pairs.map((pair) => step.field(input, pair.child("name")));
    const [rows, keys] = withKeysAs(step, input, given, tableKeys, fields);
    const options = {
      table: step.hop(table),
      keys: orderedRecord(keys.map(({ name }, i) => [name, plain(tableKeys[i].name)])),
      nullsMatch: true,
      match: "last",
      fields: found.map((field, i) => {
        const as = added[i].name === field.name ? undefined : plain(added[i].name),
          fallback = defaultOf(values[i], field);
        return as === undefined && fallback === undefined
          ? plain(field.name)
          : { field: plain(field.name), as, default: fallback };
      }),
    };
    return step.select(step.add("lookup", rows, options, [...rows.fields, ...added]), fields);
  },
};

/** Kettle reads it without a mask, and takes a number that it cannot read for NULL. */
function defaultOf(value: Element, field: KettleField): string | boolean | undefined {
  const element = value.child("default"), text = element.text(), type = typeOf(value.child("type"))?.type ?? "string";
  if (text === undefined) return type === "boolean" && field.type === "boolean" ? false : undefined;
  if (field.type === "timestamp" || field.type === "date") throw element.unsupported("A default for a date");
  if (hasVariables(text) || field.type === "string") return templated(text);
  if (field.type === "boolean") return /^(y|true)$/i.test(text);
  const number = type === "integer" ? /^[-+]?\d+$/ : /^\s*[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?\s*$/i;
  return number.test(text) ? text.trim() : undefined;
}
