import { orderedRecord } from "../../../engine/raw_options.ts";
import { freeName } from "../../fields.ts";
import { column } from "../../sql.ts";
import type { KettleStep } from "../../step.ts";
import { plain } from "../../text.ts";
import { commitOption, tableOptions } from "./options.ts";

export const postgresBulkLoader: KettleStep = {
  ids: ["PGBulkLoader"],
  title: "PostgreSQL bulk loader",
  becomes: ["table-output"],
  notes: [
    "It inserts many rows with each statement, in one transaction. Another database than the connection's is refused.",
  ],
  perRow: true,
  inert: ["stop_on_error"],
  lower(step) {
    const { xml } = step, database = xml.child("dbname_override", "db_override");
    if (database.text()?.trim()) throw database.unsupported("Another database than the connection's");
    const input = step.input(), mappings = xml.all("mapping");
    if (mappings.length === 0) throw xml.invalid("It names no field to load");
    let ready = input;
    // Its tags are the wrong way round: "stream_name" is the column.
    const pairs = mappings.map((each) => {
      const field = step.field(input, each.child("field_name"));
      const isDay = /^date$/i.test(each.text("date_mask") ?? "") && field.type === "timestamp";
      const name = isDay ? freeName(`${field.name}_day`, ready.fields) : field.name;
      if (isDay) ready = step.calculate(ready, [[{ name, type: "date" }, `CAST(${column(field)} AS date)`]]);
      return [each.required("stream_name"), plain(name)] as const;
    });
    const own = step.add("table-output", ready, {
      ...tableOptions(step, xml),
      fields: orderedRecord(pairs),
      truncate: xml.child("load_action").choice({ insert: null, truncate: true }, null) ?? undefined,
      ...commitOption(step),
    }, ready.fields);
    return step.select(own, input.fields);
  },
};
