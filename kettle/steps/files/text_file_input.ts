import { isTemporal } from "../../convert.ts";
import type { Element } from "../../element.ts";
import type { KettleField } from "../../fields.ts";
import { column, textLiteral } from "../../sql.ts";
import type { KettleStep, Lowering, NativeOptions, Rows } from "../../step.ts";
import { hasVariables, plain, templated } from "../../text.ts";
import { forgiving } from "./bad_values.ts";
import { fieldSource, LIST_OPTIONS, listedSource } from "./file_list.ts";
import { FileReader, nameFieldOf, refuseErrorFiles } from "./file_reader.ts";
import { asString, encodingOf, filtered, numbered, optionalText, ROW_NUMBER, typed, valueFrom } from "./reading.ts";

export const textFileInput: KettleStep = {
  ids: ["TextFileInput", "TextFileInput2", "OldTextFileInput"],
  title: "Text file input",
  becomes: ["list-files", "text-input", "calculate"],
  notes: [
    "Wrapped lines, pages, zip archives, skipping bad files, and files of bad lines are refused.",
    "So are names of months or days in another language than English, and widths in bytes of UTF-8.",
    "With a limit, a second file fails the step.",
    "Any line end is accepted, whatever the format says.",
    "A misplaced quote, or bytes that are not of the encoding, fail the step.",
  ],
  input: "optional",
  inert: [...LIST_OPTIONS, "add_to_result_filenames", "passing_through_fields", "error_line_skipped", "rownumByFile"],
  lower(step) {
    const { xml } = step, ignoresErrors = xml.flag("error_ignored");
    refuseErrorFiles(xml);
    const skipping = xml.child("skip_bad_files");
    if (skipping.flag() && ignoresErrors) throw skipping.unsupported("Skipping bad files");
    const input = xml.flag("accept_filenames") ? step.input() : undefined;
    const passed = xml.flag("passing_through_fields") ? input : undefined;
    const reader = new FileReader(step, passed, nameFieldOf(xml)), { declared, elements } = reader;
    const isLenientDate = xml.flag("date_format_lenient") ?? true;
    declared.forEach((field, i) => isTemporal(field) && (declared[i] = inEnglish({ ...field, isLenientDate }, xml)));

    const source = input
      ? fieldSource(step, input, xml.child("accept_field"), passed?.fields ?? [])
      : listedSource(step, reader.needsPath, { isForgiving: ignoresErrors });
    const limit = xml.integer("limit") ?? 0, opened = reader.open(source);
    const files = opened && limit > 0 ? onlyOne(step, opened) : opened;
    const number = xml.flag("rownum") && xml.flag("rownumByFile")
      ? reader.spare(files, { name: "row_in_file", ...ROW_NUMBER })
      : [];
    const skip = xml.flag("header") ? xml.integer("nr_headerlines") ?? 1 : 0;
    const lines = step.add("text-input", files, {
      ...source.options,
      ...cellOptions(xml, declared, step.file.isHop),
      skip: skip || undefined,
      skipLast: xml.flag("footer") ? xml.integer("nr_footerlines") ?? 1 : undefined,
      emptyLines: xml.flag("noempty") ? undefined : "keep",
      ...filterOptions(xml),
      rowNumber: number[0]?.name,
      encoding: encodingOf(xml.child("encoding")),
      gzip: xml.child("file/compression", "compression").choice({ None: false, GZip: true }, false) || undefined,
    }, [...files?.fields ?? [], ...declared.map(asString), ...number]);

    // The limit counts the header's lines too.
    const texts = reader.limited(lines, limit > 0 ? Math.max(1, limit - skip) : 0);
    const textOf = (field: KettleField, i: number): string => withNulls(field, elements[i]);
    const [rows, beforeName] = ignoresErrors
      ? forgiving(reader, texts, declared.map((field, i) => [textOf(field, i), valueFrom(textOf(field, i), field)]))
      : [typed(step, texts, declared, textOf), []];
    return reader.finish(reader.repeated(rows), { beforeName, number: number[0] });
  },
};

/** Past a limit, some versions of Kettle stop, and others still take a line of each further file. */
function onlyOne(step: Lowering, files: Rows): Rows {
  const [counted, count] = numbered(step, files), why = "A limit on the lines of several files is not supported";
  const checked = filtered(step, counted, `CASE WHEN ${column(count)} = 1 THEN TRUE ELSE error('${why}') END`);
  return step.select(checked, files.fields);
}

function inEnglish(field: KettleField, xml: Element): KettleField {
  const locale = xml.child("date_format_locale"), hasWords = /MMM|E/.test(field.mask?.replace(/'[^']*'/g, "") ?? "");
  if (hasWords && !/^en/i.test(locale.text() ?? "en")) throw locale.unsupported("Reading dates in this language");
  return field;
}

function cellOptions(xml: Element, fields: readonly KettleField[], isHop: boolean): NativeOptions {
  const breaks = xml.flag("enclosure_breaks");
  if (xml.child("file/type", "file_type").choice({ CSV: true, Fixed: false }, true)) {
    const quote = optionalText(xml.child("enclosure")), escape = optionalText(xml.child("escapechar"));
    return {
      columns: fields.map(({ name }) => plain(name)),
      delimiter: optionalText(xml.child("separator")) ?? xml.required("separator"),
      quote,
      escape: escape === quote ? undefined : escape,
      lineBreaks: isHop && !breaks ? "none" : undefined,
    };
  }
  const unit = xml.child("length");
  if (unit.text() === "Bytes" && /^(utf|gb|big5|shift|euc|ms9)/i.test(xml.text("encoding") ?? "")) {
    throw unit.unsupported("A width in bytes of this encoding");
  }
  const columns = xml.all("fields/field").map((element, i) => {
    const start = element.integer("position") ?? -1, length = fields[i].length ?? 0;
    return { name: plain(fields[i].name), ...start < 0 ? { start: 0, length: 0 } : { start, length } };
  });
  return { columns };
}

function filterOptions(xml: Element): NativeOptions {
  const patterns: Record<string, string[]> = {};
  for (const filter of xml.all("filters/filter")) {
    const stops = filter.flag("filter_is_last_line"), keeps = filter.flag("filter_is_positive");
    const text = filterText(filter.child("filter_string")), position = filter.integer("filter_position") ?? -1;
    if (!text && !keeps) continue;
    const literal = hasVariables(text)
      ? `\\Q${templated(text)}\\E`
      : templated(text).replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
    const pattern = !text ? "$.^" : position < 0 ? literal : `(?is:^.{${position}}${literal})`;
    (patterns[keeps ? "include" : stops ? "until" : "exclude"] ??= []).push(pattern);
  }
  return Object.fromEntries(Object.entries(patterns).map(([option, all]) => [option, all.join("|")]));
}

function filterText(element: Element): string {
  const text = element.text() ?? "";
  if (!text.startsWith("Base64: ")) return text;
  try {
    return new TextDecoder().decode(Uint8Array.fromBase64(text.slice("Base64: ".length)));
  } catch {
    throw element.invalid("The filter's text is not Base64");
  }
}

/** Text that means NULL may have any case and trailing spaces. Without one, spaces alone mean it. */
function withNulls(field: KettleField, element: Element): string {
  const text = column(field), nullText = element.text("nullif") ?? "", fallback = element.text("ifnull");
  const isNull = nullText
    ? `lower(rtrim(${text})) = ${textLiteral(nullText.toLowerCase().replace(/ +$/, ""))}`
    : `rtrim(${text}) = ''`;
  if (fallback) return `CASE WHEN ${text} IS NULL OR ${isNull} THEN ${textLiteral(fallback)} ELSE ${text} END`;
  return !nullText && field.trim ? text : `CASE WHEN NOT ${isNull} THEN ${text} END`;
}
