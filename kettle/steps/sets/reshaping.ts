import { compatibleText, converted, withSize } from "../../convert.ts";
import type { Element } from "../../element.ts";
import { freeName, type KettleField, typeOf } from "../../fields.ts";
import { column, nullOf, templateLiteral, textLiteral, valueOf } from "../../sql.ts";
import type { KettleStep, Lowering, Rows } from "../../step.ts";
import { plain, templated } from "../../text.ts";
import { extreme, mean, refuseNullSettings } from "./aggregates.ts";
import { withRuns } from "./keys.ts";
import {
  byPosition,
  counterField,
  grouped,
  listedFields,
  namedAfter,
  newName,
  type Result,
  wholeNumber,
  withResults,
  workingField,
} from "./pieces.ts";

export const normaliser: KettleStep = {
  ids: ["Normaliser"],
  title: "Row normaliser",
  becomes: ["repeat-rows", "calculate"],
  notes: ["Fields of different types for one new field are converted to the first one's."],
  perRow: true,
  lower(step) {
    const input = step.input();
    const entries = step.xml.all("fields/field").map((xml) => ({
      field: step.field(input, xml.child("name")),
      label: xml.required("value"),
      target: xml.required("norm"),
    }));
    if (entries.length === 0) throw step.xml.child("fields").invalid("It has no field to turn into rows");
    const byLabel = Map.groupBy(entries, ({ label }) => label), labels = [...byLabel.keys()];
    const position = workingField("position", input.fields);
    const rows = step.add("repeat-rows", input, { times: labels.length, position: position.name }, [
      ...input.fields,
      position,
    ]);
    const length = Math.max(...labels.map((label) => label.length));
    const label: Result = [
      { name: step.xml.required("typefield"), type: "string", length },
      byPosition(position, labels.map(textLiteral)),
    ];
    // Kettle fills the new fields in the order that each label lists its own, whatever they are called.
    const values = [...Map.groupBy(entries, ({ target }) => target)].map(([name, [{ field }]], i): Result => [
      { ...field, name },
      byPosition(position, [...byLabel.values()].map((own) => own[i] ? inTypeOf(own[i].field, field) : nullOf(field))),
    ]);
    const kept = input.fields.filter(({ name }) => !entries.some(({ field }) => field.name === name));
    return withResults(step, rows, kept, [label, ...values]);
  },
};

function inTypeOf(field: KettleField, like: KettleField): string {
  return field.type === like.type ? column(field) : converted(column(field), field, like);
}

export const denormaliser: KettleStep = {
  ids: ["Denormaliser"],
  title: "Row denormaliser",
  becomes: ["runs", "group-by"],
  lower(step) {
    refuseNullSettings(step);
    const input = step.input(), key = step.field(input, step.xml.child("key_field"));
    const entries = step.xml.all("fields/field"),
      sources = entries.map((xml) => step.field(input, xml.child("field_name")));
    const kept = input.fields.filter(({ name }) => ![key, ...sources].some((field) => field.name === name));
    const targets = namedAfter(
      kept,
      entries.map((xml, i) => targetOf(xml, sources[i], compatibleText(valueOf(key), key))),
    );
    const results = [...kept.map((field): Result => [field, `last(${column(field)})`]), ...targets];
    return perRun(step, input, listedFields(step, input, "group/field/name"), results);
  },
};

function perRun(step: Lowering, input: Rows, keys: readonly KettleField[], results: readonly Result[]): Rows {
  const fields = results.map(([field]) => field), number = workingField("run", [...input.fields, ...fields]);
  return step.select(grouped(step, withRuns(step, input, keys, { number }), [number], results), fields);
}

function targetOf(xml: Element, source: KettleField, key: string): Result {
  const size = (tag: string): number | undefined => (xml.integer(tag) ?? -1) < 0 ? undefined : xml.integer(tag);
  const typed = { name: xml.required("target_name"), ...typeOf(xml.child("target_type")) ?? { type: source.type } };
  const field = withSize(typed, size("target_length"), size("target_precision"));
  const mask = field.type === "timestamp" ? xml.text("target_format") : undefined;
  const value = source.type === field.type
    ? valueOf(source)
    : converted(column(source), { ...source, mask: mask ?? source.mask }, field);
  const matches = `${key} = ${templateLiteral(xml.text("key_value") ?? "")}`, only = ` FILTER (WHERE ${matches})`;
  const last = `last(${value})${only}`, like = { ...field, ignoresCase: source.ignoresCase };
  const sql = xml.child("target_aggregation_type").choice<() => string>({
    "-": () => last,
    SUM: () => `SUM(${value})${only}`,
    AVERAGE: () => mean(field.type, value, only),
    MIN: () => extreme("MIN", like, value, matches),
    MAX: () => extreme("MAX", like, value, matches),
    COUNT_ALL: () => converted(`COUNT(*)${only}`, { name: "", type: "integer" }, field),
    CONCAT_COMMA: () => `string_agg(${value}, ',')${only}`,
  }, () => last);
  return [field, sql()];
}

export const flattener: KettleStep = {
  ids: ["Flattener", "Flatterner"],
  title: "Row flattener",
  becomes: ["runs", "group-by"],
  lower(step) {
    const input = step.input(), source = step.field(input, step.xml.child("field_name"));
    const names = step.xml.all("fields/field/name").map((name) => name.required());
    if (names.length === 0) throw step.xml.child("fields").invalid("It has no target field");
    const position = workingField("position", input.fields), group = workingField("group", input.fields);
    const numbered = withRuns(step, input, [], { position }), before = `(${column(position)} - 1)`;
    const kept = input.fields.filter(({ name }) => name !== source.name);
    const targets = names.map((name, i): Result => [
      { ...source, name },
      `first(${column(source)}) FILTER (WHERE ${before} % ${names.length} = ${i})`,
    ]);
    const results = [...kept.map((field): Result => [field, `last(${column(field)})`]), ...namedAfter(kept, targets)];
    return perRun(step, step.calculate(numbered, [[group, `${before} / ${names.length}`]]), [group], results);
  },
};

export const splitFieldToRows: KettleStep = {
  ids: ["SplitFieldToRows3", "SplitFieldToRows"],
  title: "Split field to rows",
  becomes: ["split-to-rows"],
  inert: ["resetrownumber"],
  lower(step) {
    const { xml } = step, input = step.input(), source = step.field(input, xml.child("splitfield"));
    const delimiter = xml.child("delimiter"), separator = delimiter.text();
    if (separator === undefined) throw delimiter.unsupported("Splitting without a delimiter");
    const piece: KettleField = { name: freeName(xml.required("newfield"), input.fields), type: "string" };
    const fields = [...input.fields, piece];
    const number = xml.flag("rownum") ? counterField(newName(xml.child("rownum_field")), fields) : undefined;
    const position = xml.flag("resetrownumber") ? number : undefined;
    if (number === position) step.copies();
    const options = {
      field: plain(source.name),
      separator: templated(separator),
      regex: xml.flag("delimiter_is_regex") || undefined,
      as: plain(piece.name),
      position: position && plain(position.name),
    };
    const rows = step.add("split-to-rows", input, options, position ? [...fields, position] : fields);
    if (position) return step.calculate(rows, [[position, `COALESCE(${column(position)}, 1)`]]);
    return number ? withRuns(step, rows, [], { position: number }) : rows;
  },
};

export const cloneRow: KettleStep = {
  ids: ["CloneRow"],
  title: "Clone row",
  becomes: ["repeat-rows"],
  perRow: true,
  lower(step) {
    const { xml } = step, input = step.input();
    const counter = xml.flag("nrcloneinfield") ? step.field(input, xml.child("nrclonefield")) : undefined;
    const clones = counter ? inTypeOf(counter, { name: "", type: "integer" }) : wholeNumber(xml.child("nrclones"), 0);
    const times = /^\d{1,9}$/.test(clones)
      ? Number(clones) + 1
      : `CASE WHEN ${clones} < 0 THEN 1 ELSE ${clones} + 1 END`;
    const position = workingField("position", input.fields), results: Result[] = [];
    if (xml.flag("addcloneflag")) {
      results.push([{ name: newName(xml.child("cloneflagfield")), type: "boolean" }, `${column(position)} > 1`]);
    }
    if (xml.flag("addclonenum")) {
      results.push([{ name: newName(xml.child("clonenumfield")), type: "integer" }, `${column(position)} - 1`]);
    }
    if (results.length === 0) return step.add("repeat-rows", input, { times }, input.fields);
    const rows = step.add("repeat-rows", input, { times, position: position.name }, [...input.fields, position]);
    return withResults(step, rows, input.fields, results);
  },
};
