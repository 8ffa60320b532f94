import { converted, isNumeric, isTemporal } from "../../convert.ts";
import type { Element } from "../../element.ts";
import type { KettleField } from "../../fields.ts";
import { column } from "../../sql.ts";
import type { KettleStep, NativeOptions } from "../../step.ts";
import { plain, templated } from "../../text.ts";
import { forgiving } from "./bad_values.ts";
import { fieldSource, LIST_OPTIONS, listedSource } from "./file_list.ts";
import { FileReader, refuseErrorFiles } from "./file_reader.ts";
import { asString, type Named, ROW_NUMBER, typed, valueFrom } from "./reading.ts";

export const excelInput: KettleStep = {
  ids: ["ExcelInput"],
  title: "Microsoft Excel input",
  becomes: ["list-files", "sheet-input", "calculate"],
  notes: [
    "Only .xlsx, .xls and .ods workbooks without a password are read, whichever engine is chosen.",
    "Strict types and files of bad lines are refused.",
    "Empty rows after a sheet's last value give no rows.",
  ],
  input: "optional",
  inert: [...LIST_OPTIONS, "add_to_result_filenames", "error_line_skipped"],
  lower(step) {
    const { xml } = step, ignoresErrors = xml.flag("error_ignored");
    refuseErrorFiles(xml);
    const input = xml.flag("accept_filenames") ? step.input() : undefined;
    const password = xml.child("password");
    if (!/^(Encrypted ?)?$/.test(password.text() ?? "")) throw password.unsupported("A workbook with a password");

    const reader = new FileReader(step, undefined, xml.text("filefield")), { declared } = reader;
    const source = input
      ? fieldSource(step, input, xml.child("accept_field"), [])
      : listedSource(step, reader.needsPath, { isForgiving: ignoresErrors });
    const files = reader.open(source);
    const own = reader.spare(files, asString({ name: "kinds" }), asString({ name: "sheet" }), {
      name: "sheet_row",
      ...ROW_NUMBER,
    });
    const [kinds, sheet, row] = own, skips = xml.flag("noempty"), stops = xml.flag("stoponempty");
    const cells = step.add("sheet-input", files, {
      ...source.options,
      columns: declared.map(({ name }) => plain(name)),
      sheets: sheetsOf(xml),
      emptyRows: skips ? stops ? "stop" : undefined : stops ? "keep-and-stop" : "keep",
      kinds: kinds.name,
      sheetName: sheet.name,
      rowNumber: row.name,
    }, [...files?.fields ?? [], ...declared.map(asString), ...own]);

    const texts = reader.limited(cells);
    const read = (text: string, field: KettleField, i: number): string =>
      cellValue(text, `substr(${column(kinds)}, ${i + 1}, 1)`, field);
    const [rows] = ignoresErrors
      ? forgiving(reader, texts, declared.map((field, i) => [column(field), read(column(field), field, i)]))
      : [typed(step, texts, declared, column, read)];
    const afterName = ([[sheet, "sheetfield"], [row, "sheetrownumfield"]] as const)
      .flatMap(([field, tag]): Named[] => xml.text(tag) ? [[field, xml.required(tag)]] : []);
    const filled = reader.repeated(rows, source.path ? [source.path, sheet] : [sheet]);
    return reader.finish(filled, { afterName, numberName: xml.text("rownumfield") });
  },
};

/** A single line without a name stands for every sheet. */
function sheetsOf(xml: Element): NativeOptions[] {
  const header = Number(xml.flag("header") ?? false), all = xml.all("sheets/sheet");
  const named = all.filter((sheet) => sheet.text("name"));
  return (named.length > 0 ? named : [xml.child("sheets/sheet")]).map((sheet) => ({
    name: sheet.text("name") && templated(sheet.required("name")),
    skip: Math.max(0, sheet.integer("startrow") ?? 0) + header || undefined,
    skipColumns: Math.max(0, sheet.integer("startcol") ?? 0) || undefined,
  }));
}

/** A cell has a type of its own, from which it is converted. */
function cellValue(text: string, kind: string, field: KettleField): string {
  const from = (type: KettleField["type"], sql = text): string =>
    converted(`CAST(${sql} AS ${type})`, { name: "", type }, { ...field, trim: undefined });
  // A time of day stands on the day before the first.
  const dated = `regexp_replace(${text}, '^(\\d\\d:)', '1899-12-31 \\1')`, isText = field.type === "string";
  const cases = [
    field.type !== "binary" && `WHEN 'n' THEN ${from("number")}`,
    (isText || isTemporal(field) || isNumeric(field)) && `WHEN 'd' THEN ${from("timestamp", dated)}`,
    (isText || isNumeric(field)) && `WHEN 'b' THEN ${from("boolean")}`,
  ].filter(Boolean);
  return cases.length > 0
    ? `CASE ${kind} ${cases.join(" ")} ELSE ${valueFrom(text, field)} END`
    : valueFrom(text, field);
}
