import { converted, isNumeric, TEXT, trimmed, withSize } from "../../convert.ts";
import type { Element } from "../../element.ts";
import { declaredField, type KettleField, trimOf } from "../../fields.ts";
import { column, templateLiteral, textLiteral, valueOf } from "../../sql.ts";
import type { KettleStep } from "../../step.ts";
import { rebuilt } from "./names.ts";
import { javaText } from "./operands.ts";

interface Piece {
  readonly field: KettleField;
  /** Its line in the dialog, if fields are listed. */
  readonly element?: Element;
}

export const concatFields: KettleStep = {
  ids: ["ConcatFields"],
  title: "Concat fields",
  becomes: ["calculate", "select"],
  notes: [
    "Headers, footers, an ending line and the option to pad fields are refused.",
    "So is trimming the spaces of a mask in a file from an early Hop.",
  ],
  perRow: true,
  // Left over from Text file output.
  inert: [
    "create_parent_folder",
    "add_to_result_filenames",
    "do_not_open_new_file_init",
    "haspartno",
    "add_date",
    "add_time",
    "split",
    "append",
    "SpecifyFormat",
  ],
  lower(step) {
    const rows = step.input(), { xml } = step, own = xml.child("ConcatFields"), ending = xml.child("endedLine");
    if (ending.text()?.trim()) throw ending.unsupported("An ending line");
    const listed = xml.all("fields/field").map((element) => ({
      field: step.field(rows, element.child("name")),
      element,
    }));
    const pieces: Piece[] = listed.length > 0 ? listed : rows.fields.map((field) => ({ field }));
    const write = step.file.isHop ? hopWriter(xml) : kettleWriter(xml);
    const sql = `concat_ws(${[templateLiteral(xml.text("separator") ?? ""), ...pieces.map(write)].join(", ")})`;
    const length = own.integer("targetFieldLength") || undefined, removes = own.flag("removeSelectedFields");
    const kept = rows.fields.filter((field) => !removes || !pieces.some((piece) => piece.field === field));
    return rebuilt(step, rows, [...kept, [{ name: own.required("targetFieldName"), type: "string", length }, sql]]);
  },
};

function orNullText(sql: string, element: Element | undefined): string {
  return `COALESCE(${sql}, ${textLiteral(element?.text("nullif") ?? "")})`;
}

/** Hop writes each field by the mask that it came with, whatever the dialog says. */
function hopWriter(xml: Element): (piece: Piece) => string {
  const skipsEmpty = xml.flag("skip_value_empty"),
    quote = xml.flag("force_enclosure") ? xml.text("enclosure") : undefined;
  return ({ field, element }) => {
    const printed = converted(valueOf(field), { ...field, trim: undefined }, TEXT);
    const trim = element && trimOf(element.child("trim_type"));
    // Only the versions that still wrote Text file output's options left the spaces of a mask in.
    if (trim && isNumeric(field) && /^ | $/.test(field.mask ?? "") && xml.child("enclosure_forced").exists) {
      const advice = "the versions that saved such a file did not trim them, so save it in a newer one";
      throw element.child("trim_type").unsupported("Trimming the spaces that a mask adds", advice);
    }
    const text = orNullText(trimmed(printed, trim), element);
    const kept = skipsEmpty ? `NULLIF(${text}, '')` : text;
    return quote ? `${textLiteral(quote)} || ${kept} || ${textLiteral(quote)}` : kept;
  };
}

/** Kettle writes a line of a text file. */
function kettleWriter(xml: Element): (piece: Piece) => string {
  const enclosure = xml.text("enclosure"), separator = xml.text("separator"), quote = templateLiteral(enclosure ?? "");
  const isForced = xml.flag("enclosure_forced") && enclosure, isFast = xml.flag("file/fast_dump");
  const protects = xml.flag("enclosure_fix_disabled") === false && enclosure;
  return ({ field, element }) => {
    if (isFast) {
      return `${isForced ? `${quote} || ` : ""}${orNullText(javaText(field), element)}${
        isForced ? ` || ${quote}` : ""
      }`;
    }
    const declared = element ? declaredField(element, field.name) : field;
    const { mask, length, precision, decimal, group, currency, trim } = declared;
    const format = { ...withSize(field, length, precision), ...mask && { mask }, decimal, group, currency, trim };
    if (field.type !== "string") return orNullText(converted(column(field), format, TEXT), element);
    const bare = trimmed(element?.text("nullif") ? valueOf(field) : column(field), format.trim);
    const text = format.length === undefined ? bare : `rpad(${bare}, ${format.length})`;
    const enclosed = `${quote} || replace(${text}, ${quote}, ${quote} || ${quote}) || ${quote}`;
    if (isForced || !protects) return orNullText(isForced ? enclosed : text, element);
    const needsIt = [quote, ...separator ? [templateLiteral(separator)] : []].map((mark) =>
      `contains(${text}, ${mark})`
    ).join(" OR ");
    return orNullText(`CASE WHEN ${needsIt} THEN ${enclosed} ELSE ${text} END`, element);
  };
}
