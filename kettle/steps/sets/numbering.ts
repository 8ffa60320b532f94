import { orderedRecord } from "../../../engine/raw_options.ts";
import { connectionOf, declaredTypeOf } from "../../connections.ts";
import type { Element } from "../../element.ts";
import { freeName, type KettleField } from "../../fields.ts";
import { nodesOf } from "../../graph.ts";
import { column, nullOf } from "../../sql.ts";
import type { KettleStep, Lowering, Rows } from "../../step.ts";
import { hasVariables, plain, templated } from "../../text.ts";
import { statementOptions } from "../databases/options.ts";
import { withRuns } from "./keys.ts";
import {
  counterField,
  filtered,
  grouped,
  listedFields,
  newName,
  type Result,
  wholeNumber,
  windowed,
  workingField,
} from "./pieces.ts";

/** A maximum that is this far off, as Spoon's default is, is left out. */
const OUT_OF_REACH = 900_000_000;

export const addSequence: KettleStep = {
  ids: ["Sequence"],
  title: "Add sequence",
  becomes: ["sequence", "database-join"],
  notes: [
    "A database's sequence must be in the file's own PostgreSQL.",
    "A maximum more than 900,000,000 rows away is never met.",
  ],
  inert: ["use_counter"],
  lower(step) {
    const { xml } = step, input = step.input(), database = xml.child("use_database");
    const field = workingField(xml.required("valuename"), input.fields);
    if (database.flag() && !xml.flag("use_counter")) return fromDatabase(step, input, field);
    const [start, increment, limit] = ["start_at", "increment_by", "max_value"].map((tag) =>
      numberOption(xml.child(tag))
    );
    if (increment === 0) return step.calculate(input, [[field, wholeNumber(xml.child("start_at"), 1)]]);
    const rowsToLimit = (Number(limit) - Number(start ?? 1)) / Number(increment ?? 1);
    const sharers = nodesOf(step.file.root).filter((node) =>
      node.xml.child("type").content === "Sequence" && counterOf(node.xml) === counterOf(xml)
    );
    // Its copies share one counter.
    step.copies();
    const options = {
      field: plain(field.name),
      start: start === 1 ? undefined : start,
      step: increment === 1 ? undefined : increment,
      limit: rowsToLimit > OUT_OF_REACH || rowsToLimit <= 0 ? undefined : limit,
      ...sharers.length > 1 ? { counter: plain(counterOf(xml)) } : { perBatch: true },
    };
    return step.add("sequence", input, options, [...input.fields, field]);
  },
};

function fromDatabase(step: Lowering, input: Rows, field: KettleField): Rows {
  const { xml, file } = step, connection = xml.child("connection"), own = xml.child("seqname");
  if (declaredTypeOf(file, connection) !== "postgres") {
    throw xml.child("use_database").unsupported("A sequence other than in the file's own PostgreSQL");
  }
  // Kettle leaves plain names without quotes, so that the database folds their case.
  const name = [xml.text("schema")?.trim(), own.required().trim()].filter(Boolean).join(".");
  if (!/^[\w.${}%]+$/.test(name)) throw own.unsupported("A sequence's name that needs quotes");
  step.copies();
  return step.add("database-join", input, {
    connection: connectionOf(file, connection),
    ...statementOptions(`SELECT nextval('${name}') AS ${column(field)}`, true),
    fields: [],
    columns: orderedRecord([[field.name, "integer"]]),
  }, [...input.fields, field]);
}

/** Without a name, a counter goes by its field's. */
function counterOf(xml: Element): string {
  return xml.text("counter_name") ?? xml.text("valuename") ?? "";
}

function numberOption(element: Element): number | string | undefined {
  const text = element.text()?.trim() ?? "";
  if (hasVariables(text)) return templated(text);
  return element.tag === "max_value" && /^\d{16,}$/.test(text) ? undefined : element.integer();
}

export const fieldsChangeSequence: KettleStep = {
  ids: ["FieldsChangeSequence"],
  title: "Add value fields changing sequence",
  becomes: ["runs"],
  lower(step) {
    const { xml } = step, input = step.input(), keys = listedFields(step, input, "fields/field/name");
    const position = counterField(xml.required("resultfieldName"), input.fields);
    const rows = withRuns(step, input, keys.length > 0 ? keys : input.fields, { position });
    const start = wholeNumber(xml.child("start"), 1), increment = wholeNumber(xml.child("increment"), 1);
    if (start === "1" && increment === "1") return rows;
    return step.calculate(rows, [[position, `${start} + (${column(position)} - 1) * ${increment}`]]);
  },
};

export const sampleRows: KettleStep = {
  ids: ["SampleRows"],
  title: "Sample rows",
  becomes: ["runs", "filter"],
  notes: ["A variable in the range is refused."],
  lower(step) {
    const { xml } = step, input = step.input(), range = xml.child("linesrange"), name = xml.child("linenumfield");
    if (hasVariables(range.required())) throw range.unsupported("A variable in the range of lines");
    const position = counterField(name.text() ? newName(name) : "position", input.fields);
    const tests = range.required().split(",").flatMap((part) => {
      const [, from, to] = /^(\d+)(?:\.\.(\d+))?$/.exec(part) ?? [];
      return from ? [`${column(position)} ${to ? `BETWEEN ${from} AND ${to}` : `= ${from}`}`] : [];
    });
    const rows = filtered(step, withRuns(step, input, [], { position }), tests.join(" OR ") || "FALSE");
    return name.text() ? rows : step.select(rows, input.fields);
  },
};

export const detectLastRow: KettleStep = {
  ids: ["DetectLastRow"],
  title: "Identify last row in a stream",
  becomes: ["runs", "sql"],
  lower(step) {
    const input = step.input();
    const flag: KettleField = {
      name: freeName(newName(step.xml.child("resultfieldname")), input.fields),
      type: "boolean",
    };
    const fields = [...input.fields, flag],
      number = workingField("run", fields),
      position = workingField("position", fields);
    const isLast: Result = [flag, `lead(${column(position)}) OVER w IS NULL`];
    return step.select(
      windowed(step, withRuns(step, input, [], { number, position }), [isLast], number, position),
      fields,
    );
  },
};

export const detectEmptyStream: KettleStep = {
  ids: ["DetectEmptyStream"],
  title: "Detect empty stream",
  becomes: ["group-by", "filter"],
  lower(step) {
    const input = step.input(), count = workingField("rows", input.fields);
    const none = filtered(step, grouped(step, input, [], [[count, "COUNT(*)"]]), `${column(count)} = 0`);
    return step.select(step.calculate(none, input.fields.map((field) => [field, nullOf(field)])), input.fields);
  },
};
