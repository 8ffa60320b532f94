import { orderedRecord } from "../../../engine/raw_options.ts";
import { REJECTED_PORT } from "../../../engine/runner/rejected.ts";
import { constant, converted, trimmed } from "../../convert.ts";
import type { Element } from "../../element.ts";
import { appended, freeName, type KettleField, trimOf, typeOf } from "../../fields.ts";
import { column } from "../../sql.ts";
import type { KettleStep, Lowering, Rows } from "../../step.ts";
import { plain } from "../../text.ts";
import { tableOptions, whereOf } from "./options.ts";
import { queried } from "./queries.ts";

const SORT_KEY = /^\s*(?:(\w+)|"([^"]+)"|`([^`]+)`)(?:\s+(asc|desc))?\s*$/i;

export const databaseLookup: KettleStep = {
  ids: ["DBLookup"],
  title: "Database lookup",
  becomes: ["database-lookup", "calculate"],
  notes: [
    '"Order by" may list only columns.',
    'The database compares the keys, with "Load all data from table" too, so a NULL key matches nothing.',
    "A key is not rounded to fit an integer column. The cache keeps a match for a minute, and never a miss.",
  ],
  perRow: true,
  inert: ["cache_load_all"],
  lower(step) {
    const { xml } = step, lookup = xml.child("lookup"), input = step.input(), values = lookup.all("value");
    if (values.length === 0) throw lookup.invalid("It names no value to return");
    const wanted = values.map((each): KettleField => ({
      name: each.text("rename") ?? each.required("name"),
      type: "string",
    }));
    const all = appended(input.fields, wanted), names = all.slice(input.fields.length).map(({ name }) => name);
    const columns = values.map((each) => each.required("name").toLowerCase());
    const firsts = [...columns.keys()].filter((i) => columns.indexOf(columns[i]) === i);
    const renamed = firsts.filter((i) => columns[i] !== names[i]).map((i) => [columns[i], plain(names[i])] as const);
    const found = values.some((each) => each.text("default")) ? freeName("found", all) : undefined;
    const order = orderOf(lookup.child("orderby"));
    const own = step.add("database-lookup", input, {
      ...tableOptions(step, lookup),
      where: whereOf(lookup, (name) => plain(step.field(input, name).name)),
      fields: firsts.map((i) => plain(columns[i])),
      as: renamed.length > 0 ? orderedRecord(renamed) : undefined,
      orderBy: lookup.flag("fail_on_multiple") ? undefined : order,
      found,
      cache: xml.flag("cache") ? undefined : false,
    }, input.fields);
    routeFailures(step, own, input, lookup.flag("eat_row_on_failure"));

    const rows = queried(step, own, input.fields);
    const results = values.map((each, i): [KettleField, string] => {
      const stored = step.field(rows, names[columns.indexOf(columns[i])], each), fallback = each.text("default");
      const field = { name: names[i], ...typeOf(each.child("type")) ?? { type: stored.type } };
      const text = stored.type === "string" ? trimmed(column(stored), trimOf(each.child("trim_type"))) : column(stored);
      const sql = converted(text, stored, field);
      if (fallback === undefined) return [field, sql];
      return [field, `CASE WHEN ${column({ name: found! })} THEN ${sql} ELSE ${constant(fallback, field)} END`];
    });
    // A column that is returned twice is read again before its first field replaces it.
    const changed = results.filter(([field, sql]) => sql !== column(field)).reverse();
    return step.select(step.calculate(rows, changed), [...input.fields, ...results.map(([field]) => field)]);
  },
};

function orderOf(element: Element): Record<string, unknown> {
  const keys = element.text()?.trim() ? element.content.split(",").map((key) => SORT_KEY.exec(key)) : [];
  return orderedRecord(keys.map((key) => {
    if (!key) throw element.unsupported('An "Order by" with more than columns in it');
    return [key[1] ?? key[2] ?? key[3], key[4]?.toLowerCase() ?? "asc"];
  }));
}

function routeFailures(step: Lowering, own: Rows, { fields }: Rows, dropsMisses = false): void {
  const missing = step.port(own, "missing", fields);
  if (dropsMisses) step.add("pass", missing, {}, fields);
  else step.sendErrors(missing, fields, { description: "'No lookup found'", codes: "'DBL001'" });
  const rejected = step.port(own, REJECTED_PORT, appended(fields, [{ name: "rejected_reason", type: "string" }]));
  step.sendErrors(rejected, fields, { description: column(rejected.fields.at(-1)!), codes: "'DBLOOKUPD001'" });
}
