// What Calculator and String operations both do to text.
import type { KettleFile } from "../../step.ts";

export type TextOperation = (text: string, file: KettleFile) => string;

const without = (...codes: number[]): TextOperation => (text) =>
  `translate(${text}, ${codes.map((code) => `chr(${code})`).join(" || ")}, '')`;
const escaping = (markup: string): TextOperation => (text, { isHop }) =>
  `escape_markup(${text}, '${markup}'${isHop ? "" : ", TRUE"})`;

/** By Calculator's names. */
export const TEXT_OPERATIONS = {
  UPPER_CASE: (text) => `full_upper(${text})`,
  LOWER_CASE: (text) => `full_lower(${text})`,
  INIT_CAP: (text, { isHop }) => `capitalize(${text}${isHop ? ", ' _,:;-'" : ""})`,
  MASK_XML: escaping("xml"),
  ESCAPE_HTML: escaping("html"),
  UNESCAPE_XML: (text) => `unescape_markup(${text}, 'xml')`,
  UNESCAPE_HTML: (text) => `unescape_markup(${text}, 'html')`,
  ESCAPE_SQL: (text) => `replace(${text}, '''', '''''')`,
  USE_CDATA: (text) => `('<![CDATA[' || ${text} || ']]>')`,
  REMOVE_CR: without(13),
  REMOVE_LF: without(10),
  REMOVE_CRLF: without(13, 10),
  REMOVE_TAB: without(9),
  GET_ONLY_DIGITS: (text) => `pattern_replace(NULLIF(${text}, ''), '\\P{Nd}+', '')`,
  REMOVE_DIGITS: (text) => `pattern_replace(NULLIF(${text}, ''), '\\p{Nd}+', '')`,
} satisfies Record<string, TextOperation>;
