import { asText, compatibleText, isTemporal, trimmed } from "../../convert.ts";
import type { Element } from "../../element.ts";
import { declaredField, type KettleField } from "../../fields.ts";
import { column, templateLiteral, textLiteral, valueOf } from "../../sql.ts";
import type { KettleStep } from "../../step.ts";
import { plain, templated } from "../../text.ts";
import { roundingOf } from "../rows/select_values.ts";
import { fieldSource } from "./file_list.ts";
import { numbered } from "./reading.ts";
import { fileOptions, WRITER_OPTIONS } from "./writing.ts";

const LINE_ENDS = { DOS: "\r\n", UNIX: "\n", CR: "\r", None: "" };

export const textFileOutput: KettleStep = {
  ids: ["TextFileOutput", "TextFileOutputLegacy"],
  title: "Text file output",
  becomes: ["text-output"],
  notes: [
    "Compression, commands and servlet output are refused.",
    "The file changes only once the run has succeeded, and its folder is always made.",
  ],
  inert: WRITER_OPTIONS,
  lower(step) {
    const { xml } = step, input = step.input(), elements = xml.all("fields/field");
    xml.child("compression").choice({ None: true }, true);
    const listed = elements.map((element) => restyled(step.field(input, element.child("name")), element));
    const fields = listed.length > 0 ? listed : input.fields, format = new LineFormat(xml);
    const lineEnd = xml.child("format").choice(LINE_ENDS, "\n");
    const names = format.header(fields, elements.map((element) => element.required("name"))) + lineEnd;
    const [hasHeader = false, hasFooter = false] = [xml.flag("header"), xml.flag("footer")],
      ending = xml.text("endedLine");

    const source = xml.flag("fileNameInField") ? fieldSource(step, input, xml.child("fileNameField")) : undefined;
    const split = xml.child("file/splitevery"),
      lines = split.integer() ?? 0,
      size = lines - Number(hasHeader) - Number(hasFooter);
    if (lines > 0 && (source || size < 1)) throw split.unsupported("Splitting such a file");
    if ((lines > 0 && ending?.trim()) || (source && (hasFooter || ending?.trim()))) {
      throw xml.unsupported("An ending for only the last of several files");
    }
    const [rows, number] = lines > 0 ? numbered(step, input, { start: 0 }) : [source?.rows ?? input];
    const written = step.add("text-output", rows, {
      ...fileOptions(xml, { fileField: source?.path.name, part: number && `${column(number)} / ${size}` }),
      text: format.row(fields, elements.map((element) => element.text("nullif"))),
      lineEnd: lineEnd === "\n" ? undefined : lineEnd,
      opening: hasHeader ? names : undefined,
      closing: (hasFooter ? names : "") + (ending?.trim() ? templated(ending) : "") || undefined,
    }, rows.fields);
    return step.select(written, input.fields.map((own) => listed.findLast(({ name }) => name === own.name) ?? own));
  },
};

/** The step's settings replace the field's own, also for later steps. Only an empty mask does not. */
function restyled(field: KettleField, element: Element): KettleField {
  const { mask, length, precision, decimal, group, currency, trim } = declaredField(element);
  return {
    ...field,
    mask: mask ?? field.mask,
    length,
    precision,
    decimal,
    group,
    currency,
    trim,
    rounding: roundingOf(element, field),
  };
}

class LineFormat {
  readonly #separator: string;
  readonly #quote: string;
  readonly #isForced: boolean;
  readonly #isPadded: boolean;
  readonly #quotesWhenNeeded: boolean;
  readonly #isRaw: boolean;

  constructor(xml: Element) {
    this.#separator = xml.text("separator") ?? "";
    this.#quote = xml.text("enclosure") ?? "";
    this.#isForced = xml.flag("enclosure_forced") ?? false;
    this.#isPadded = xml.flag("file/pad") ?? false;
    this.#quotesWhenNeeded = xml.flag("enclosure_fix_disabled") === false;
    this.#isRaw = xml.flag("file/fast_dump") ?? false;
  }

  /** `names` are as the step spells them. */
  header(fields: readonly KettleField[], names: readonly string[]): string {
    const separator = templated(this.#separator), quote = templated(this.#quote);
    return fields.map(({ name: own, type }, i) => {
      const name = names[i] ?? own, isNeeded = [separator, quote].some((mark) => mark && name.includes(mark));
      const isQuoted = (this.#isForced && type === "string") || (this.#quotesWhenNeeded && isNeeded);
      return isQuoted ? quote + plain(name) + quote : plain(name);
    }).join(separator);
  }

  row(fields: readonly KettleField[], nullTexts: readonly (string | undefined)[]): string {
    const cells = fields.map((field, i) => {
      const text = this.#text(field), nullText = nullTexts[i];
      const filled = nullText
        ? `CASE WHEN ${valueOf(field)} IS NULL THEN ${textLiteral(nullText)} ELSE ${text} END`
        : text;
      return field.type === "string" && this.#quote ? this.#quoted(filled) : filled;
    });
    return `concat(${cells.join(this.#separator ? `, ${templateLiteral(this.#separator)}, ` : ", ") || "''"})`;
  }

  #text(field: KettleField): string {
    const value = column(field);
    if (field.type === "string") {
      if (this.#isRaw) return value;
      const text = trimmed(value, field.trim);
      return field.length === undefined ? text : `rpad(${trimmed(valueOf(field), field.trim)}, ${field.length})`;
    }
    if (!this.#isRaw) return asText(field);
    if (field.isTimestamp) {
      return `regexp_replace(${asText({ ...field, mask: "yyyy-MM-dd HH:mm:ss.SSSSSSSSS" })}, '0{1,8}$', '')`;
    }
    if (isTemporal(field)) return asText({ ...field, mask: "EEE MMM dd HH:mm:ss zzz yyyy" });
    return ["boolean", "decimal"].includes(field.type) ? `CAST(${value} AS string)` : compatibleText(value, field);
  }

  #quoted(text: string): string {
    const quote = templateLiteral(this.#quote), marks = [this.#separator, this.#quote].filter(Boolean);
    const when = this.#isForced && !this.#isPadded
      ? `${text} <> ''`
      : this.#quotesWhenNeeded && marks.map((mark) => `contains(${text}, ${templateLiteral(mark)})`).join(" OR ");
    const doubled = `replace(${text}, ${quote}, ${templateLiteral(this.#quote.repeat(2))})`;
    return when ? `CASE WHEN ${when} THEN ${quote} || ${doubled} || ${quote} ELSE ${text} END` : text;
  }
}
