import { appended, declaredField, type KettleField } from "../../fields.ts";
import { column, templateLiteral } from "../../sql.ts";
import type { KettleStep } from "../../step.ts";
import { plain } from "../../text.ts";
import { asString, encodingOf, localPath, optionalText, pathIn, spare, typed } from "./reading.ts";

export const csvInput: KettleStep = {
  ids: ["CsvInput"],
  title: "CSV file input",
  becomes: ["text-input", "calculate"],
  notes: [
    "An empty line gives no row.",
    "A misplaced quote, or bytes that are not of the encoding, fail the step.",
    "Values are converted at once, also under lazy conversion.",
    "An error hop gets the values of a bad row as text.",
  ],
  input: "optional",
  inert: ["lazy_conversion", "add_filename_result", "parallel"],
  lower(step) {
    const { xml } = step, nameField = xml.text("filename_field"), numberField = xml.text("rownum_field");
    // Copies that run in parallel share the file's rows.
    if (xml.flag("parallel") && !numberField) step.copies();
    const declared = appended([], xml.all("fields/field").map((field) => declaredField(field)));
    if (declared.length === 0) throw xml.invalid("It lists no fields");
    const extra = (name: string | undefined, field: Omit<KettleField, "name">): KettleField[] =>
      name ? [{ ...field, name }] : [];
    const named = extra(xml.flag("include_filename") ? nameField : undefined, { type: "string" });
    const fields = appended(declared, [...named, ...extra(numberField, { type: "integer", length: 10 })]);
    const number = numberField ? fields.slice(-1) : [];
    const [path] = named.length > 0
      ? [fields[declared.length]]
      : spare({ from: [], fields }, asString({ name: "file" }));

    const input = step.sources.length > 0 ? step.input() : undefined;
    const given = input && step.field(input, xml.child("filename_field"));
    const names = given && step.select(input, [[given, path.name]]);
    const paths = names && step.calculate(names, [[path, pathIn(names.fields[0])]]);
    const read = step.add("text-input", paths, {
      ...paths ? { fileField: plain(path.name) } : { file: localPath(xml.child("filename")) },
      columns: declared.map(({ name }) => plain(name)),
      delimiter: optionalText(xml.child("separator")) ?? xml.required("separator"),
      quote: optionalText(xml.child("enclosure")),
      lineBreaks: xml.flag("newline_possible") ? "anywhere" : undefined,
      skip: xml.flag("header") ? 1 : undefined,
      rowNumber: number[0] && plain(number[0].name),
      encoding: encodingOf(xml.child("encoding")),
    }, [...paths ? [path] : [], ...declared.map(asString), ...number]);
    const texts = paths || named.length === 0
      ? read
      : step.calculate(read, [[path, templateLiteral(xml.required("filename"))]]);
    const rows = typed(step, texts, declared);
    if (step.hasErrorHop) {
      const [reason] = spare(texts, asString({ name: "rejected_reason" }));
      const failed = rows.from === texts.from
        ? step.add("filter", step.calculate(texts, [[reason, "''"]]), { where: "FALSE" }, [...texts.fields, reason])
        : step.port(rows, "rejected", [...texts.fields, reason]);
      const kept = fields.map((field, i) => i < declared.length ? asString(field) : field);
      step.sendErrors(failed, kept, { description: column(reason), codes: "'CSVINPUT001'" });
    }
    return step.select(rows, fields);
  },
};
