import type { Matcher } from "re2js";
import { quoted, SamovarError } from "../errors.ts";
import { type TranslatedPattern, translatePattern } from "../values/java_pattern.ts";
import { type FunctionFamily, preparedBy, remembering } from "./declaration.ts";
import { compileRegex } from "./patterns.ts";
import { appended, growing } from "./text_size.ts";

const OTHER_LINE_ENDS = /[\r\u0085\u2028\u2029]|\n$/;
const OTHER_LETTER = /(?![\0-\x7f])[\p{L}\p{Nd}]/u;
const WHOLE_WORD = /^((?:\(\?iu?\))?)\\b((?:[^\\^$.|?*+()[\]{}]|\\\W)+|\\Q[^\\]+\\E)\\b$/;

interface JavaPattern extends TranslatedPattern {
  /** It is plain text between two `\b`, which are left to the caller, since RE2 knows only ASCII words. */
  readonly isWord: boolean;
  matcher(text: string): Matcher;
}

/** Throws if the pattern is bad, or needs what a search in linear time cannot do. */
export function compileJavaPattern(pattern: string, isWhole: boolean): JavaPattern {
  const word = isWhole ? null : WHOLE_WORD.exec(pattern);
  const translated = translatePattern(word ? word[1] + word[2] : pattern, isWhole),
    compiled = compileRegex(pattern, translated.source);
  return {
    ...translated,
    isWord: word !== null,
    matcher(text): Matcher {
      if (translated.mindsLines && OTHER_LINE_ENDS.test(text)) {
        throw unsure(pattern, text, "its lines must be separated by line feeds alone, with none at the end");
      }
      if (translated.mindsWords && OTHER_LETTER.test(text)) {
        throw unsure(pattern, text, "beside letters beyond ASCII, \\b works only around a plain word");
      }
      return compiled.matcher(text);
    },
  };
}

function unsure(pattern: string, text: string, why: string): SamovarError {
  return new SamovarError("invalid_value", `Cannot match ${quoted(pattern)} against ${quoted(text)}: ${why}`);
}

/** Texts, and the numbers of groups. */
function piecesOf(replacement: string, { groups, names }: TranslatedPattern): (string | number)[] {
  return (replacement.match(/\\.?|\$(?:\d+|\{\w+\})?|[^\\$]+/gs) ?? []).flatMap((piece) => {
    if (piece[0] !== "$" && piece !== "\\") return [piece.replace(/^\\/, "")];
    const name = piece.slice(1);
    // Digits belong to the group's number for as long as there is such a group.
    let length = 1;
    while (length < name.length && Number(name.slice(0, length + 1)) < groups.length) length++;
    const group = name[0] === "{" ? names.get(name.slice(1, -1)) : parseInt(name.slice(0, length));
    if (group !== undefined && group < groups.length) return [groups[group], name[0] === "{" ? "" : name.slice(length)];
    throw new SamovarError("invalid_value", `${piece} in the replacement ${quoted(replacement)} names no group`);
  });
}

function* matchesIn(
  text: string,
  compiled: JavaPattern,
): Generator<{ matcher: Matcher; start: number; end: number }> {
  const matcher = compiled.matcher(text);
  for (let from = 0; from <= text.length && matcher.find(from);) {
    const start = matcher.start(), lineEnd = compiled.lastLineEnds.find((group) => matcher.start(group) >= 0);
    const end = lineEnd === undefined ? matcher.end() : matcher.start(lineEnd);
    if (compiled.isWord && !(isWordEdge(text, start) && isWordEdge(text, end))) {
      from = start + unitsAt(text, start);
      continue;
    }
    yield { matcher, start, end };
    from = end > start ? end : end + (text.startsWith("\r\n", end) && lineEnd ? 2 : unitsAt(text, end));
  }
}

/** Gives the pieces between matches. An empty match at the start cuts nothing off. */
export function splitterAt(pattern: string): (text: string) => string[] {
  const compiled = compileJavaPattern(pattern, false);
  return (text) => {
    const pieces: string[] = [];
    let done = 0;
    for (const { start, end } of matchesIn(text, compiled)) {
      if (end > 0) pieces.push(text.slice(done, start));
      done = end;
    }
    return [...pieces, text.slice(done)];
  };
}

export function replacer(pattern: string): (text: string, replacement: string) => string {
  const compiled = compileJavaPattern(pattern, false),
    piecesFor = remembering((text) => piecesOf(text, compiled));
  return (text, replacement) => {
    let result = "", done = 0;
    for (const { matcher, start, end } of matchesIn(text, compiled)) {
      result += text.slice(done, start);
      for (const piece of piecesFor(replacement)) {
        if (typeof piece === "string") result = appended(result, piece);
        else if (matcher.start(piece) >= 0) {
          result = appended(result, text.slice(matcher.start(piece), Math.min(matcher.end(piece), end)));
        }
      }
      done = end;
    }
    return result + text.slice(done);
  };
}

function isWordEdge(text: string, at: number): boolean {
  const [before, after] = [text[at - 1], text[at]].map((character = "") => /[\p{L}\p{Nd}\p{Mn}_]/u.test(character));
  return before !== after;
}

function unitsAt(text: string, at: number): number {
  return (text.codePointAt(at) ?? 0) > 0xffff ? 2 : 1;
}

export const JAVA_PATTERNS: FunctionFamily = {
  pattern_matches: {
    description: "Whether the whole text matches a regular expression in Java's syntax, with flags such as `(?i)`.",
    overloads: [preparedBy(1, ["string"], "boolean", (pattern) => {
      const { matcher } = compileJavaPattern(pattern, true);
      return (text) => matcher(text).matches();
    })],
  },
  pattern_group: {
    description: "The group of that number if `pattern_matches`, or else NULL.",
    overloads: [{
      ...preparedBy(1, ["string", "integer"], "string", (pattern) => {
        const { matcher, groups } = compileJavaPattern(pattern, true);
        const matchOf = remembering((text) => {
          const match = matcher(text);
          return match.matches() ? match : undefined;
        });
        return (text, group) => Number(group) in groups ? matchOf(text)?.group(Number(group)) ?? null : null;
      }),
      givesNull: true,
    }],
  },
  pattern_replace: {
    description: "Replaces every match of a regular expression in Java's syntax. `$1` is a group, and `\\$` a dollar.",
    overloads: [growing(preparedBy(1, ["string", "string"], "string", replacer))],
  },
};
