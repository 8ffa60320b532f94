import { SamovarError } from "../../engine/errors.ts";

export const MAX_LINES = 100_000;

const JSON_LINES = /^application\/(x-)?(ndjson|jsonl|jsonlines)$/;
const BOM = [0xef, 0xbb, 0xbf];
const [LF, CR, QUOTE] = [0x0a, 0x0d, 0x22];
/** A quote opens a CSV cell only after a delimiter or at the start of a line. */
const BEFORE_QUOTED_CELL = new Set(Array.from(",;\t|\r\n", (character) => character.charCodeAt(0)));

/** A request's messages: one for each line of NDJSON or CSV, and otherwise the body as it is. */
export function messagesOf(body: Uint8Array, contentType = ""): Uint8Array[] {
  const [type, ...parameters] = contentType.toLowerCase().split(";").map((part) => part.trim().replaceAll('"', ""));
  const isCsv = type === "text/csv";
  if (!isCsv && !JSON_LINES.test(type)) return [body];
  const lines = linesOf(BOM.every((byte, i) => body[i] === byte) ? body.subarray(BOM.length) : body, isCsv);
  return isCsv && parameters.includes("header=present") ? lines.slice(1) : lines;
}

/** The lines that are not empty. In CSV, a line break within quotes belongs to its cell. */
function linesOf(text: Uint8Array, isCsv: boolean): Uint8Array[] {
  const lines: Uint8Array[] = [];
  let start = 0, inQuotes = false;
  for (let at = 0; at <= text.length; at++) {
    const byte = at < text.length ? text[at] : LF;
    if (byte === QUOTE && isCsv) {
      if (!inQuotes) inQuotes = at === 0 || BEFORE_QUOTED_CELL.has(text[at - 1]);
      else if (text[at + 1] === QUOTE) at++;
      else inQuotes = false;
    } else if ((byte === LF || byte === CR) && !inQuotes) {
      if (at > start && lines.push(text.subarray(start, at)) > MAX_LINES) {
        throw new SamovarError("limit_exceeded", `A request may have at most ${MAX_LINES} lines`);
      }
      start = at + 1;
    }
  }
  if (inQuotes) throw new SamovarError("invalid_request", `A quote in CSV record ${lines.length + 1} is never closed`);
  return lines;
}
