/**
 * What a spreadsheet would evaluate. Some trim leading space first, and some accept the full-width signs. A reader takes
 * one `'` off such text, so text that already has some gets one more.
 */
export const FORMULA = /^'*(?:[\t\r\n]|\s*[=+\-@＝＋－＠])/;
/** Beyond RFC 4180: the empty string, which bare would be NULL, and what some readers split on or trim. */
const NEEDS_QUOTES = /^$|[",\r\n;\t]|^\s|\s$/;

/** Text as a cell of CSV that a spreadsheet shows and does not run. */
export function textCell(text: string): string {
  const inert = FORMULA.test(text) ? `'${text}` : text;
  return NEEDS_QUOTES.test(inert) ? `"${inert.replaceAll('"', '""')}"` : inert;
}
