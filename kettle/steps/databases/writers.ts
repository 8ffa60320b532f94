import { orderedRecord } from "../../../engine/raw_options.ts";
import { REJECTED_PORT } from "../../../engine/runner/rejected.ts";
import type { Element } from "../../element.ts";
import { freeName } from "../../fields.ts";
import type { KettleStep, Lowering, NativeOptions, Rows } from "../../step.ts";
import { plain } from "../../text.ts";
import { COMMIT_NOTE, commitOption, Sending, tableOptions, whereOf } from "./options.ts";

const TRUNCATE_NOTE = "Truncating deletes the rows, so MySQL's counter for new ids goes on.";

/** A map from columns to fields, or nothing for no items. */
function assignments(sending: Sending, items: readonly Element[], column: string, field: string): unknown {
  const pairs = items.map((item) =>
    [item.required(column), sending.nameOf(item.text(field) ? item.child(field) : item.child(column))] as const
  );
  return pairs.length > 0 ? orderedRecord(pairs) : undefined;
}

/** Nothing where each field goes to its column as it is. */
function everyField(sending: Sending): unknown {
  const pairs = sending.input.fields.map((field) => [field.name, sending.nameOf(field)] as const);
  return sending.rounds ? orderedRecord(pairs) : undefined;
}

export const tableOutput: KettleStep = {
  ids: ["TableOutput"],
  title: "Table output",
  becomes: ["table-output"],
  notes: [
    COMMIT_NOTE,
    TRUNCATE_NOTE,
    "A table named by a field or a date, returning generated keys, and Hop's changes to the table's structure are refused.",
  ],
  perRow: true,
  inert: [
    "partitioning_daily",
    "partitioning_monthly",
    "tablename_in_table",
    "add_columns",
    "drop_columns",
    "change_column_types",
    "always_drop_and_recreate",
  ],
  lower(step) {
    const { xml } = step, sending = new Sending(step);
    const refused = {
      tablename_in_field: "A table's name from a field",
      partitioning_enabled: "A table for each day or month",
      return_keys: "Returning the generated key",
    };
    for (const [tag, what] of Object.entries(refused)) if (xml.flag(tag)) throw xml.child(tag).unsupported(what);
    const listed = xml.flag("specify_fields") &&
      assignments(sending, xml.all("fields/field"), "column_name", "stream_name");
    const onlyWithRows = xml.flag("only_when_have_rows"),
      inBatches = xml.flag("use_batch") && xml.text("commit") !== "0";
    const { own, rows } = sending.add("table-output", {
      ...tableOptions(step, xml),
      fields: listed || everyField(sending),
      truncate: xml.flag("truncate") ? onlyWithRows ? "if-rows" : true : undefined,
      ...commitOption(step),
    });
    if (!xml.flag("ignore_errors") || inBatches || step.hasErrorHop) return rows;
    if (commitOption(step).commit) {
      throw xml.child("ignore_errors").unsupported("Ignoring errors before a step that reads a database");
    }
    // A row that could not be written still goes on, in its place.
    step.add("pass", step.port(own, REJECTED_PORT), {}, own.fields);
    return sending.input;
  },
};

function changed(step: Lowering, sending: Sending, options: NativeOptions, found?: string): Rows {
  const lookup = step.xml.child("lookup"), where = whereOf(lookup, (name) => sending.nameOf(name));
  const all = { ...tableOptions(step, lookup), where, ...options, found: found && plain(found), ...commitOption(step) };
  return sending.add("table-update", all, found === undefined ? [] : [{ name: found, type: "boolean" }]).rows;
}

export const insertUpdate: KettleStep = {
  ids: ["InsertUpdate"],
  title: "Insert / update",
  becomes: ["table-update"],
  notes: [COMMIT_NOTE],
  perRow: true,
  lower(step) {
    const sending = new Sending(step), values = step.xml.all("lookup/value");
    if (values.length === 0) throw step.xml.child("lookup").invalid("It names no field to insert");
    const updated = values.filter((each) => each.flag("update") ?? true);
    return changed(step, sending, {
      set: assignments(sending, step.xml.flag("update_bypassed") ? [] : updated, "name", "rename"),
      insert: assignments(sending, values, "name", "rename"),
    });
  },
};

export const update: KettleStep = {
  ids: ["Update"],
  title: "Update",
  becomes: ["table-update"],
  notes: [COMMIT_NOTE],
  perRow: true,
  inert: ["use_batch"],
  lower(step) {
    const { xml } = step, sending = new Sending(step), flag = xml.child("ignore_flag_field");
    const set = assignments(sending, xml.all("lookup/value"), "name", "rename");
    if (!set) throw xml.child("lookup").invalid("It names no field to update");
    const skips = xml.flag("skip_lookup"), ignores = xml.flag("error_ignored");
    const found = flag.text() && freeName(flag.content, sending.input.fields);
    const rows = changed(
      step,
      sending,
      { set, missing: skips || ignores ? undefined : "reject" },
      skips ? undefined : found,
    );
    return skips && found ? step.calculate(rows, [[{ name: found, type: "boolean" }, "TRUE"]]) : rows;
  },
};

export const deleteRows: KettleStep = {
  ids: ["Delete"],
  title: "Delete",
  becomes: ["table-update"],
  notes: [COMMIT_NOTE],
  perRow: true,
  inert: ["use_batch"],
  lower: (step) => changed(step, new Sending(step), { delete: true }),
};
