// The steps that read a whole document, from files or from a field.
import { asText } from "../../convert.ts";
import type { Element } from "../../element.ts";
import type { KettleField } from "../../fields.ts";
import { column, templateLiteral, textLiteral } from "../../sql.ts";
import type { KettleStep, Lowering, Rows } from "../../step.ts";
import { lenient, plain, templated } from "../../text.ts";
import { FACTS, fieldSource, freePrefix, LIST_OPTIONS, listedSource, withFacts } from "./file_list.ts";
import { FileReader, nameFieldOf } from "./file_reader.ts";
import { asString, encodingOf, filtered, numbered, typed, valueFrom } from "./reading.ts";
import { orderedRecord } from "../../../engine/raw_options.ts";

export const DOCUMENT_OPTIONS = [
  ...LIST_OPTIONS,
  "addresultfile",
  "IsAFile",
  "readurl",
  "doNotFailIfNoFile",
  "IsIgnoreEmptyFile",
];

export interface Documents {
  readonly reader: FileReader;
  readonly rows: Rows;
  readonly text: KettleField;
}

/** A row for each document, for the steps that may take one, or its file's name or its URL, from the field `given`. */
export function documentsOf(step: Lowering, given: Element): Documents {
  const { xml } = step, input = xml.flag("IsInFields") ? step.input() : undefined;
  const reader = new FileReader(step, input, nameFieldOf(xml));
  // Copies treat each document alone, unless they count rows or carry values over.
  const carries = xml.flag("rownum") || xml.integer("limit") || reader.elements.some((field) => field.flag("repeat"));
  if (input && !carries) step.copies();
  if (input && !xml.flag("IsAFile")) {
    const field = step.field(input, given), rows = reader.withoutFile(input);
    if (field.type === "string" && !xml.flag("readurl")) return { reader, rows, text: field };
    const [text] = reader.spare(rows, asString({ name: "content" }));
    if (!xml.flag("readurl")) return { reader, rows: step.calculate(rows, [[text, asText(field)]]), text };
    const options = { url: { field: plain(field.name) }, response: { body: text.name } };
    return { reader, rows: step.add("rest-client", rows, options, [...rows.fields, text]), text };
  }
  const source = input
    ? fieldSource(step, input, given, input.fields, (sql) => withTypedVariables(step, sql))
    : listedSource(step, reader.needsPath, { needsOne: !xml.flag("doNotFailIfNoFile") });
  const [rows, text] = reader.wholeText(source, { encoding: encodingOf(xml.child("encoding")) });
  const where = `${column(text)} IS NOT NULL`;
  return {
    reader,
    text,
    rows: filtered(
      step,
      rows,
      xml.flag("IsIgnoreEmptyFile") ? where : `CASE WHEN ${where} THEN TRUE ELSE error('The file is empty') END`,
    ),
  };
}

/** Kettle expands variables in a path from a field. Here, only those that the file's own constants hold are. */
function withTypedVariables({ file }: Lowering, sql: string): string {
  const constants = file.root.all("step", "transform")
    .flatMap((xml) => [...xml.all("data/line/item"), ...xml.all("fields/field/nullif")]);
  return [...new Set(constants.flatMap(({ content }) => content.match(/\$\{[\w.]+\}/g) ?? []))]
    .reduce((path, variable) => `replace(${path}, ${textLiteral(variable)}, '${lenient(variable)}')`, sql);
}

export const getXmlData: KettleStep = {
  ids: ["getXMLData"],
  title: "Get data from XML",
  becomes: ["text-input", "query-xml", "calculate"],
  notes: [
    "Validation and tokens are refused, and a document's own entities fail it.",
    "A name without a prefix matches in any namespace.",
    "A document is read whole, whatever the prune path.",
    "An error hop gets only the input's fields.",
  ],
  input: "optional",
  inert: [...DOCUMENT_OPTIONS, "namespaceaware"],
  lower(step) {
    const { xml } = step, { reader, rows, text } = documentsOf(step, xml.child("XmlField"));
    const { declared, elements } = reader, hasTokens = xml.flag("usetoken");
    const found = step.add("query-xml", rows, {
      field: plain(text.name),
      each: templated(xml.required("loopxpath").trim()).replace(/^(?!\/|\$\{)/, "/"),
      fields: orderedRecord(declared.map(({ name }, i) => [name, xpathOf(elements[i], hasTokens)])),
      comments: xml.flag("ignorecomments") ? false : undefined,
    }, [...rows.fields, ...declared.map(asString)]);
    return reader.finish(reader.repeated(typed(step, reader.limited(found), declared)));
  },
};

function xpathOf(field: Element, hasTokens?: boolean): unknown {
  const element = field.child("xpath"), written = templated(element.required());
  if (hasTokens && written.includes("@_")) throw element.unsupported("A token in an XPath");
  const isAttribute = field.child("element_type").choice({ node: false, attribut: true, attribute: true }, false);
  const path = isAttribute ? written.replace(/(^|\/)([^/@][^/]*)$/, "$1@$2") : written;
  return field.child("result_type").choice({ valueof: false, singlenode: true }, false) ? { xml: path } : path;
}

export const propertyInput: KettleStep = {
  ids: ["PropertyInput"],
  title: "Property input",
  becomes: ["text-input", "parse-properties", "calculate"],
  notes: ["Rows come in the file's order.", "Resolving variables in the values is refused."],
  input: "optional",
  inert: [...LIST_OPTIONS, "isaddresult", "resetrownumber", "ini_section"],
  lower(step) {
    const { xml } = step, input = xml.flag("filefield") ? step.input() : undefined;
    const reader = new FileReader(step, input, nameFieldOf(xml)), { declared, elements } = reader;
    const source = input ? fieldSource(step, input, xml.child("filename_Field")) : listedSource(step, reader.needsPath);
    const isIni = xml.child("file_type").choice({ property: false, ini: true }, false);
    // Java reads a .properties file as Latin-1, whatever the step says.
    const [files, text] = reader.wholeText(source, {
      encoding: isIni ? encodingOf(xml.child("encoding")) : "iso-8859-1",
    });
    const prefix = freePrefix("setting_", [...files.fields, ...declared]);
    const own = ["section", "key", "value"].map((name) => asString({ name: prefix + name })),
      [section, key, value] = own;
    const options = { field: text.name, format: isIni ? "ini" : undefined, prefix };
    let rows = step.add("parse-properties", files, options, [...files.fields, ...own]), number;
    const wanted = isIni && xml.text("section");
    if (wanted) rows = filtered(step, rows, `${column(section)} = ${templateLiteral(wanted)}`);
    if (xml.flag("resetrownumber") && source.path) [rows, number] = numbered(step, rows, { by: [source.path.name] });
    const columnOf = (i: number): KettleField => elements[i].child("column").choice({ key, value }, key);
    rows = step.calculate(
      reader.limited(rows),
      declared.map((field, i) => [field, valueFrom(column(columnOf(i)), field)]),
    );
    const sectionName = xml.flag("ini_section") ? xml.text("ini_section_field") : undefined;
    return reader.finish(reader.repeated(rows), { number, afterNumber: sectionName ? [[section, sectionName]] : [] });
  },
};

export const loadFileInput: KettleStep = {
  ids: ["LoadFileInput"],
  title: "Load file content in memory",
  becomes: ["text-input", "calculate"],
  notes: ["Binary content is refused."],
  input: "optional",
  inert: [...LIST_OPTIONS, "addresultfile"],
  lower(step) {
    const { xml } = step, input = xml.flag("IsInFields") ? step.input() : undefined;
    const reader = new FileReader(step, input, nameFieldOf(xml)), { declared, elements } = reader;
    const source = input ? fieldSource(step, input, xml.child("DynamicFilenameField")) : listedSource(step, true);
    const sized = withFacts(step, source, [["file_size", FACTS.size]], declared), size = column(sized.fields[0]);
    const required = xml.flag("IsIgnoreMissingPath") ? false : undefined;
    const [read, text] = reader.wholeText({ ...source, rows: sized.rows }, {
      required,
      encoding: encodingOf(xml.child("encoding")),
    });
    const rows = xml.flag("IsIgnoreEmptyFile") ? filtered(step, read, `${size} > 0`) : read;
    return reader.finish(step.calculate(
      reader.limited(rows),
      declared.map((field, i) => {
        if (field.type === "binary") throw elements[i].unsupported("Binary content");
        const sql = elements[i].child("element_type").choice(
          { content: column(text), size: `CAST(${size} AS string)` },
          column(text),
        );
        return [field, valueFrom(sql, field)];
      }),
    ));
  },
};
