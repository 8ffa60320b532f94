import { quoted, SamovarError } from "../errors.ts";
import { characterWidth } from "./text.ts";

/** What lies between two `%`: literal text, and `null` for any one character. */
type Segment = (string | null)[];

/** Each segment takes its earliest match and is never tried again, so no pattern makes the search explode. */
export function likeMatcher(pattern: string, singleWildcards: string): (text: string) => boolean {
  const [first, ...middle] = segmentsOf(pattern, singleWildcards);
  const last = middle.pop();
  if (!last) return (text) => matchAt(first, text, 0) === text.length;
  const lastCharacters = last.reduce((count, piece) => count + (piece === null ? 1 : [...piece].length), 0);
  return (text) => {
    let at = matchAt(first, text, 0);
    for (let i = 0; i < middle.length && at >= 0; i++) at = search(middle[i], text, at);
    if (at < 0) return false;
    let start = text.length;
    for (let i = 0; i < lastCharacters; i++) start -= characterWidth(text, start - 2);
    return start >= at && matchAt(last, text, start) === text.length;
  };
}

function segmentsOf(pattern: string, singleWildcards: string): Segment[] {
  let segment: Segment = [];
  const segments = [segment];
  let escaped = false;
  for (const character of pattern) {
    if (escaped || !(character === "\\" || character === "%" || singleWildcards.includes(character))) {
      segment.push(typeof segment.at(-1) === "string" ? segment.pop() + character : character);
      escaped = false;
    } else if (character === "\\") escaped = true;
    else if (character === "%") segments.push(segment = []);
    else segment.push(null);
  }
  if (escaped) {
    throw new SamovarError("invalid_value", `the LIKE pattern ${quoted(pattern)} ends with a lone backslash`);
  }
  return segments;
}

/** Where the segment ends if it starts here, or -1. */
function matchAt(segment: Segment, text: string, at: number): number {
  for (const piece of segment) {
    if (piece === null ? at >= text.length : !text.startsWith(piece, at)) return -1;
    at += piece === null ? characterWidth(text, at) : piece.length;
  }
  return at;
}

/** Where the segment's earliest match ends, or -1. */
function search(segment: Segment, text: string, from: number): number {
  const [lead] = segment;
  for (let at = from; at <= text.length; at += characterWidth(text, at)) {
    if (lead && (at = text.indexOf(lead, at)) < 0) break;
    const end = matchAt(segment, text, at);
    if (end >= 0) return end;
  }
  return -1;
}

/** The same pattern for the usual escape character. An empty `escape` means that nothing escapes. */
export function withBackslashEscapes(pattern: string, escape: string): string {
  if ([...escape].length > 1) {
    throw new SamovarError("invalid_value", `ESCAPE takes one character, not ${quoted(escape)}`);
  }
  let result = "", escaped = false;
  for (const character of pattern) {
    const escapes: boolean = !escaped && character === escape;
    result += escapes ? "\\" : character === "\\" && !escaped ? "\\\\" : character;
    escaped = escapes;
  }
  return result;
}
