import { messageOf, quoted, SamovarError } from "../errors.ts";

/** An object's key or an array's position. */
type Step = string | number | bigint;

const POSITION = /^-?\d{1,9}$/;

/**
 * The text at a path, exactly as the document has it, so that no digit of a number is lost. With `textIndexes`, a key
 * made of digits serves as a position too.
 */
export function extractJson(document: string, path: readonly Step[], textIndexes = false): string | null {
  try {
    JSON.parse(document);
  } catch (cause) {
    throw new SamovarError("invalid_value", `Cannot read ${quoted(document)} as JSON: ${messageOf(cause)}`, { cause });
  }
  let json: string | undefined = document.trim();
  for (const step of path) {
    if (json[0] === "{" && typeof step === "string") json = memberOf(json, step);
    else if (json[0] === "[" && (typeof step !== "string" || (textIndexes && POSITION.test(step)))) {
      json = piecesOf(json).at(Number(step));
    } else return null;
    if (json === undefined) return null;
  }
  return json;
}

/** A string without its quotes, NULL for null, and any other value as it is. */
export function jsonAsText(json: string | null): string | null {
  return json === null || json === "null" ? null : json[0] === '"' ? JSON.parse(json) : json;
}

/** The last of equal keys wins. */
function memberOf(object: string, key: string): string | undefined {
  const pieces = piecesOf(object);
  for (let i = pieces.length - 2; i >= 0; i -= 2) if (JSON.parse(pieces[i]) === key) return pieces[i + 1];
}

/** The items of a valid array, or the keys and values of a valid object in turn. */
function piecesOf(json: string): string[] {
  const pieces: string[] = [];
  for (let at = 1, start = 1, depth = 0; at < json.length; at++) {
    const character = json[at];
    if (character === '"') { while (json[++at] !== '"') if (json[at] === "\\") at++; }
    else if (character === "{" || character === "[") depth++;
    else if (depth > 0) depth -= character === "}" || character === "]" ? 1 : 0;
    else if (character === "," || character === ":" || at === json.length - 1) {
      pieces.push(json.slice(start, at).trim());
      start = at + 1;
    }
  }
  return pieces[0] === "" ? [] : pieces;
}
