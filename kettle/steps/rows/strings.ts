// Steps that rewrite a text field where it stands, or into a new one.
import { quoted } from "../../../engine/errors.ts";
import { literalPattern } from "../../../engine/values/java_pattern.ts";
import { asText, trimmed } from "../../convert.ts";
import type { Element } from "../../element.ts";
import { freeName, type KettleField, trimOf } from "../../fields.ts";
import { patternLiteral } from "../../patterns.ts";
import { templateLiteral, textLiteral } from "../../sql.ts";
import type { KettleStep, Lowering, Rows } from "../../step.ts";
import { hasVariables } from "../../text.ts";
import { newName } from "./names.ts";
import { TEXT_OPERATIONS as DO, type TextOperation } from "./text_operations.ts";

const NEW_FIELD_LENGTH = 100;

type Rewrite = (text: string, element: Element, rows: Rows) => string;

/** If `chains`, each line sees what those before it did. Otherwise all see the input. */
function rewritten(
  step: Lowering,
  rewrite: Rewrite,
  { chains = false, length }: { chains?: boolean; length?: number },
): Rows {
  const rows = step.input(), results: [KettleField, string][] = [], replaced = new Map<KettleField, string>();
  for (const element of step.xml.all("fields/field").filter((each) => each.text("in_stream_name"))) {
    const source = step.field(rows, element.child("in_stream_name")), name = newName(element.child("out_stream_name"));
    const sql = rewrite(asText(source), element, rows), taken = [...rows.fields, ...results.map(([field]) => field)];
    if (source.type !== "string") throw element.invalid(`The field ${quoted(source.name)} must be a String`);
    if (name) results.push([{ name: freeName(name, taken), type: "string", length }, sql]);
    else if (chains) results.push([source, sql]);
    else replaced.set(source, sql);
  }
  return step.calculate(rows, [...results, ...replaced]);
}

export const replaceString: KettleStep = {
  ids: ["ReplaceString"],
  title: "Replace in string",
  becomes: ["calculate"],
  notes: [
    "Look-around, back-references, possessive repeats and intersected classes are refused in regular expressions.",
  ],
  perRow: true,
  lower: (step) => rewritten(step, (text, element, rows) => replacing(step, text, element, rows), { chains: true }),
};

function replacing(step: Lowering, text: string, element: Element, rows: Rows): string {
  const search = element.child("replace_string"),
    sought = search.text() ?? "",
    by = element.text("replace_by_string") ?? "";
  const [isRegex, isWord, mindsCase, isUnicode, empties] = [
    "use_regex",
    "whole_word",
    "case_sensitive",
    "is_unicode",
    "set_empty_string",
  ].map((tag) => element.flag(tag));
  const byField = element.child("replace_field_by_string"), isByField = !empties && byField.text() !== undefined;
  const isVariable = templateLiteral(sought) !== textLiteral(sought);
  const hasCase = !mindsCase && (isVariable || sought.toLowerCase() !== sought.toUpperCase());
  if (sought && !isRegex && !isWord && !hasCase && !isByField && (empties || !/[$\\%]/.test(by))) {
    return `replace(${text}, ${templateLiteral(sought)}, ${textLiteral(empties ? "" : by)})`;
  }
  const core = isRegex ? sought : isVariable ? `\\Q${sought}\\E` : literalPattern(sought), edge = isWord ? "\\b" : "";
  if (isUnicode && isRegex && /\\[wWdDsSpP]/.test(sought)) {
    throw element.child("is_unicode").unsupported("A class such as \\w with Unicode's meaning");
  }
  const whole = (mindsCase ? "" : isUnicode ? "(?iu)" : "(?i)") + edge + core + edge;
  const pattern = patternLiteral(whole, search, { variables: true, searches: true });
  const given = isByField ? asText(step.field(rows, byField)) : templateLiteral(empties ? "" : by);
  // Hop takes a backslash as it is.
  const doubles = step.file.isHop && (isByField || by.includes("\\") || hasVariables(by));
  const replaced = `pattern_replace(${text}, ${pattern}, ${doubles ? `replace(${given}, '\\', '\\\\')` : given})`;
  if (!isByField) return replaced;
  return `CASE WHEN ${given} IS NOT NULL THEN ${replaced} WHEN NOT pattern_matches(${text}, ${pattern}) THEN ${text} END`;
}

const unchanged: TextOperation = (text) => text;

const CASES = { none: unchanged, lower: DO.LOWER_CASE, upper: DO.UPPER_CASE };
/** Those after padding, in the order that they apply. Kettle 9 writes the words of its dialog in place of the codes. */
const LATER_OPERATIONS: Readonly<Record<string, Readonly<Record<string, TextOperation>>>> = {
  init_cap: { no: unchanged, n: unchanged, yes: DO.INIT_CAP, y: DO.INIT_CAP },
  mask_xml: spelt([
    [DO.MASK_XML, "escapexml", "Escape XML"],
    [(text) => DO.USE_CDATA(`NULLIF(${text}, '')`), "cdata", "Use CDATA"],
    [DO.UNESCAPE_XML, "unescapexml", "Unescape XML"],
    [DO.ESCAPE_SQL, "escapesql", "Escape SQL"],
    [DO.ESCAPE_HTML, "escapehtml", "Escape HTML"],
    [DO.UNESCAPE_HTML, "unescapehtml", "Unescape HTML"],
  ]),
  digits: spelt([[DO.GET_ONLY_DIGITS, "digits_only", "only"], [DO.REMOVE_DIGITS, "remove_digits", "remove"]]),
  remove_special_characters: spelt([
    [DO.REMOVE_CR, "cr", "carriage return (CR)"],
    [DO.REMOVE_LF, "lf", "line feed (LF)"],
    [DO.REMOVE_CRLF, "crlf", "carriage return & line feed", "carriage return  & line feed"],
    [DO.REMOVE_TAB, "tab", "horizontal tab"],
    [(text) => `replace(${text}, ' ', '')`, "espace", "space"],
  ]),
};

function spelt(operations: readonly (readonly [TextOperation, ...string[]])[]): Record<string, TextOperation> {
  return Object.fromEntries(operations.flatMap(([operation, ...names]) => names.map((name) => [name, operation])));
}

export const stringOperations: KettleStep = {
  ids: ["StringOperations"],
  title: "String operations",
  becomes: ["calculate"],
  perRow: true,
  lower(step) {
    const rewrite: Rewrite = (text, element) => {
      const cased = element.child("lower_upper").choice(CASES, unchanged)(
        trimmed(text, trimOf(element.child("trim_type"))),
        step.file,
      );
      return Object.entries(LATER_OPERATIONS).reduce(
        (sql, [tag, table]) => element.child(tag).choice({ none: unchanged, ...table }, unchanged)(sql, step.file),
        padded(cased, element),
      );
    };
    return rewritten(step, rewrite, { length: NEW_FIELD_LENGTH });
  },
};

function padded(text: string, element: Element): string {
  const side = element.child("padding_type").choice({ none: "", left: "left", right: "right" }, "");
  const filler = element.text("pad_char"), length = side && integerIn(element.child("pad_len"));
  if (!side || !filler || length === "0") return text;
  const value = `NULLIF(${text}, '')`, size = `greatest(length(${text}), ${length})`, fill = templateLiteral(filler);
  if (side === "right" || filler.length === 1) return `${side[0]}pad(${value}, ${size}, ${fill})`;
  return `right(repeat(${fill}, ${length}) || ${value}, ${size})`;
}

/** Kettle takes what is no whole number for 0. */
function integerIn(element: Element): string {
  const text = element.text() ?? "";
  if (hasVariables(text)) return `CAST(${templateLiteral(text)} AS integer)`;
  return /^[-+]?\d{1,9}$/.test(text) ? String(Number(text)) : "0";
}

export const stringCut: KettleStep = {
  ids: ["StringCut"],
  title: "Strings cut",
  becomes: ["calculate"],
  notes: ["A character outside the Basic Multilingual Plane counts as one, not two."],
  perRow: true,
  lower: (step) => rewritten(step, cut, { length: NEW_FIELD_LENGTH }),
};

/** Negative positions count from the end, and then `to` is the one further left. */
function cut(text: string, element: Element): string {
  const from = integerIn(element.child("cut_from")), to = integerIn(element.child("cut_to"));
  const [start, end] = [Number(from), Number(to)];
  if (Number.isNaN(start + end)) {
    const forward = `WHEN ${from} >= 0 AND ${to} > 0 THEN substr(left(${text}, ${to}), ${from} + 1)`;
    const last = `WHEN ${from} = 0 AND ${to} < 0 THEN right(${text}, -(${to}))`;
    const backward = `WHEN ${from} < 0 AND ${to} < 0 THEN left(right(${text}, -(${to})), ${from})`;
    return `CASE ${forward} ${last} ${backward} WHEN ${from} <= 0 OR ${to} < 0 THEN ${text} END`;
  }
  if (start < 0 && end < 0) {
    if (start < end) return "CAST(NULL AS string)";
    return `CASE WHEN length(${text}) >= ${-start} THEN left(right(${text}, ${-end}), ${start}) END`;
  }
  if (start === 0 && end < 0) return `right(${text}, ${-end})`;
  if (start < 0 || end < 0 || (start === 0 && end === 0)) return text;
  if (end < start) return "CAST(NULL AS string)";
  const part = `substr(${text}, ${start + 1}, ${end - start})`;
  return start === 0 ? part : `CASE WHEN length(${text}) >= ${start} THEN ${part} END`;
}
