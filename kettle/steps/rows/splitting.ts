// Steps that read several fields out of one.
import { quoted } from "../../../engine/errors.ts";
import { fieldIndex } from "../../../engine/types.ts";
import { literalPattern, translatePattern } from "../../../engine/values/java_pattern.ts";
import { asText, converted, TEXT } from "../../convert.ts";
import type { Element } from "../../element.ts";
import { declaredField, type KettleField, trimOf } from "../../fields.ts";
import { patternLiteral } from "../../patterns.ts";
import { column, templateLiteral, textLiteral, valueOf } from "../../sql.ts";
import type { KettleStep } from "../../step.ts";
import { hasVariables, templated } from "../../text.ts";
import { newName, type Output, rebuilt } from "./names.ts";

const REGEX_FLAGS = { caseinsensitive: "i", comment: "x", dotall: "s", multiline: "m", unicode: "u", unix: "d" };
/** Stands for an escaped delimiter while the text is split. */
const HIDDEN = "chr(1)";

function partField(element: Element): KettleField {
  return { ...declaredField(element), trim: trimOf(element.child("trimtype")) };
}

/** A piece of text as its field's value, with the texts that stand for NULL and replace it. */
function partValue(part: string, field: KettleField, element: Element): string {
  const nullIf = element.text("nullif"), ifNull = element.text("ifnull");
  const isNull = `lower(rtrim(${part})) = ${textLiteral(nullIf?.trimEnd().toLowerCase() ?? "")}`;
  const text = ifNull && ifNull.toLowerCase() !== nullIf?.toLowerCase()
    ? `CASE WHEN ${nullIf ? `${part} = '' OR ` : ""}(${isNull}) IS NOT FALSE THEN ${
      textLiteral(ifNull)
    } ELSE ${part} END`
    : nullIf || !field.trim
    ? `CASE WHEN ${isNull} THEN NULL ELSE ${part} END`
    : `NULLIF(${part}, '')`;
  return element.within(() => converted(text, TEXT, field));
}

export const fieldSplitter: KettleStep = {
  ids: ["FieldSplitter"],
  title: "Split fields",
  becomes: ["calculate", "select"],
  notes: ["An enclosure must be one character, and cannot be combined with an escape string."],
  perRow: true,
  lower(step) {
    const rows = step.input(), { xml } = step, source = step.field(rows, xml.child("splitfield"));
    const elements = xml.all("fields/field"), isById = elements[0]?.text("id") !== undefined;
    const partOf = splitter(xml, asText(source));
    if (source.type !== "string") throw xml.invalid(`The field ${quoted(source.name)} must be a String`);
    const parts = elements.map((element, i): Output => {
      const field = partField(element), removesId = element.flag("idrem");
      const part = partOf(isById ? { id: element.text("id") ?? "", removesId } : i);
      return [field, partValue(part, field, element)];
    });
    const keepsSource = xml.flag("keep_split_field");
    return rebuilt(
      step,
      rows,
      keepsSource ? [...rows.fields, ...parts] : rows.fields.flatMap((field) => field === source ? parts : [field]),
    );
  },
};

type Wanted = number | { readonly id: string; readonly removesId?: boolean };

/** Gives the part at a position from 0, or the first that starts with an id. An enclosure stays on its part. */
function splitter(xml: Element, source: string): (wanted: Wanted) => string {
  const delimiter = xml.required("delimiter"), enclosure = xml.child("enclosure"), escape = xml.text("escape_string");
  const quote = templated(enclosure.text() ?? "");
  if (quote.length > 1 || (quote && escape)) {
    throw enclosure.unsupported(escape ? "An enclosure with an escape string" : "An enclosure of several characters");
  }
  const text = escape ? `replace(${source}, ${templateLiteral(escape + delimiter)}, ${HIDDEN})` : source;
  const isVariable = templateLiteral(delimiter) !== textLiteral(delimiter);
  const between = isVariable ? `\\Q${delimiter}\\E` : literalPattern(delimiter), mark = literalPattern(quote);
  const item = quote ? `(?:${mark}[^${mark}]*${mark}|[^${mark}])*?` : ".*?";
  const part = (wanted: Wanted): string => {
    if (typeof wanted === "number" && !quote) {
      return `split_part(${text}, ${templateLiteral(delimiter)}, ${wanted + 1})`;
    }
    const id = typeof wanted === "number" ? "" : literalPattern(wanted.id);
    const found = typeof wanted === "number" ? `{${wanted}}(` : wanted.removesId ? `*?${id}(` : `*?(${id}`;
    const pattern = `(?s)(?:${item}${between})${found}${item})(?:${between}.*)?`;
    return `pattern_group(${text}, ${patternLiteral(pattern, xml, { variables: true })}, 1)`;
  };
  return (wanted) => escape ? `replace(${part(wanted)}, ${HIDDEN}, ${templateLiteral(delimiter)})` : part(wanted);
}

export const regexEval: KettleStep = {
  ids: ["RegexEval"],
  title: "Regex evaluation",
  becomes: ["calculate", "select"],
  notes: [
    "Look-around, back-references, possessive repeats, intersected classes and canonical equivalence are refused.",
  ],
  perRow: true,
  lower(step) {
    const rows = step.input(), { xml } = step, script = xml.child("script"), variables = xml.flag("usevar");
    const flags = Object.entries(REGEX_FLAGS).map(([tag, flag]) => xml.flag(tag) ? flag : "").join("");
    const written = (flags && `(?${flags})`) + script.required(),
      pattern = patternLiteral(written, script, { variables });
    const source = step.field(rows, xml.child("matcher")), text = asText(source), replaces = xml.flag("replacefields");
    const hasText = `${valueOf(source)} IS NOT NULL`, outputs: Output[] = [...rows.fields];
    const put = (field: KettleField, sql: (old?: KettleField) => string): void => {
      const at = replaces ? fieldIndex(rows.fields, field.name) : -1, old = rows.fields[at];
      outputs[old ? at : outputs.length] = [{ ...field, name: (old ?? field).name }, sql(old)];
    };

    const result = newName(xml.child("resultfieldname")), captures = xml.flag("allowcapturegroups");
    if (result) put({ name: result, type: "boolean" }, () => `${hasText} AND pattern_matches(${text}, ${pattern})`);
    const elements = captures ? xml.all("fields/field") : [];
    if (captures && !(variables && hasVariables(written))) {
      const count = translatePattern(written, true).groups.length - 1;
      if (count !== elements.length) {
        throw script.invalid(`The expression has ${count} groups, but there are ${elements.length} fields`);
      }
    }
    elements.forEach((element, i) => {
      const field = partField(element), group = `pattern_group(${text}, ${pattern}, ${i + 1})`;
      put(field, (old) => {
        const value = partValue(old ? `COALESCE(${group}, ${asText(old)})` : group, field, element);
        return `CASE WHEN ${hasText} THEN ${value}${old?.type === field.type ? ` ELSE ${column(old)}` : ""} END`;
      });
    });
    return rebuilt(step, rows, outputs);
  },
};
