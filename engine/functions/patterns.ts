import { createRequire } from "node:module";
import type * as Re2 from "re2js";
import { messageOf, quoted, SamovarError } from "../errors.ts";
import { type FunctionDeclaration, type FunctionFamily, inline, plain, preparedBy } from "./declaration.ts";
import { likeMatcher, withBackslashEscapes } from "./like.ts";
import { SUBSTRING_BY_POSITION } from "./text.ts";
import { appended, growing } from "./text_size.ts";

const MAX_PATTERN_LENGTH = 10_000;

/** `source` is the pattern in RE2's syntax. */
export function compileRegex(pattern: string, source = pattern, longest = false): Re2.RE2JS {
  const { RE2JS }: typeof Re2 = createRequire(import.meta.url)("re2js");
  try {
    if (pattern.length > MAX_PATTERN_LENGTH) throw new Error(`it is longer than ${MAX_PATTERN_LENGTH} characters`);
    return RE2JS.compile(source, longest ? RE2JS.LONGEST_MATCH : 0);
  } catch (cause) {
    const message = `invalid regular expression ${quoted(pattern)}: ${messageOf(cause)}`;
    throw new SamovarError("invalid_value", message, { cause });
  }
}

/** As PostgreSQL: a point matches a line end too, `\y` is a word's edge, and the longest match wins unless a `?` says otherwise. */
function compilePosix(pattern: string, flags: string): Re2.RE2JS {
  if (!/^[icnms]*$/.test(flags)) {
    throw new SamovarError(
      "invalid_value",
      `the flags ${quoted(flags)} of a regular expression may be i, c, n, m or s`,
    );
  }
  const modes = (/i[^c]*$/.test(flags) ? "i" : "") + (/[nm][^s]*$/.test(flags) ? "m" : "s");
  const spelled = pattern.replace(
    /\\./gs,
    (escape) => ({ "\\y": "\\b", "\\Y": "\\B", "\\Z": "\\z" })[escape] ?? escape,
  );
  return compileRegex(spelled, `(?${modes})${spelled}`, !/[*+?}]\?/.test(pattern));
}

/** The pattern compiled for each set of flags that it meets. */
function byFlags(pattern: string): (flags: string) => Re2.RE2JS {
  let last = { flags: "", compiled: compilePosix(pattern, "") };
  return (flags) => (last.flags === flags ? last : last = { flags, compiled: compilePosix(pattern, flags) }).compiled;
}

function searching(flags: string, wanted: boolean, description: string): FunctionDeclaration {
  const prepare = (pattern: string): (text: string) => boolean => {
    const compiled = compilePosix(pattern, flags);
    return (text) => compiled.test(text) === wanted;
  };
  return { description, overloads: [preparedBy(1, ["string"], "boolean", prepare)] };
}

function replacer(pattern: string): (text: string, replacement: string, flags: string) => string {
  const compiledFor = byFlags(pattern);
  return (text, replacement, flags) => {
    const matcher = compiledFor(flags.replaceAll("g", "")).matcher(text), pieces = replacement.split(/\\([1-9&\\])/);
    const group = (index: number): string => index <= matcher.groupCount() && matcher.group(index) || "";
    let result = "", end = 0;
    while (matcher.find()) {
      result += text.slice(end, matcher.start());
      pieces.forEach((piece, i) =>
        result = appended(result, i % 2 === 0 || piece === "\\" ? piece : group(piece === "&" ? 0 : Number(piece)))
      );
      end = matcher.end();
      if (!flags.includes("g")) break;
    }
    return result + text.slice(end);
  };
}

function extractor(pattern: string): (text: string) => string | null {
  const compiled = compilePosix(pattern, "");
  return (text) => {
    const matcher = compiled.matcher(text);
    return matcher.find() ? matcher.group(Math.min(matcher.groupCount(), 1)) : null;
  };
}

const MATCHES = searching("", true, "Whether a regular expression matches anywhere in the text.");

export const PATTERNS: FunctionFamily = {
  like: {
    description:
      "Whether text fits a pattern, in which `%` is any run of characters, `_` is one, and `\\` or the `ESCAPE` character escapes. `ILIKE` ignores case.",
    overloads: [preparedBy(1, ["string"], "boolean", (pattern) => likeMatcher(pattern, "_"))],
  },
  like_pentaho: {
    description: "As `like`, and `?` is one character too.",
    internal: true,
    overloads: [preparedBy(1, ["string"], "boolean", (pattern) => likeMatcher(pattern, "_?"))],
  },
  like_escape: {
    description: "A LIKE pattern with backslashes for its own escape character.",
    internal: true,
    overloads: [plain(["string", "string"], "string", withBackslashEscapes)],
  },
  regex: {
    description: "Whether the whole text matches a regular expression.",
    overloads: [preparedBy(1, ["string"], "boolean", (pattern) => {
      const compiled = compileRegex(pattern);
      return (text) => compiled.matches(text);
    })],
  },
  contains: {
    description: "Whether text contains other text.",
    overloads: [inline(["string", "string"], "boolean", ([text, part]) => `${text}.includes(${part})`)],
  },
  "~": MATCHES,
  "~*": searching("i", true, "As `~`, ignoring case."),
  "!~": searching("", false, "The opposite of `~`."),
  "!~*": searching("i", false, "The opposite of `~*`."),
  regexp_like: {
    description: "As `~`, with flags: `i` ignores case, and `n` makes `^`, `$` and `.` mind line ends.",
    overloads: [
      ...MATCHES.overloads,
      preparedBy(1, ["string", "string"], "boolean", (pattern) => {
        const compiledFor = byFlags(pattern);
        return (text, flags) => compiledFor(flags).test(text);
      }),
    ],
  },
  regexp_replace: {
    description: "Replaces the first match, or with the flag `g` every one. `\\1` is a group and `\\&` the match.",
    overloads: [
      preparedBy(1, ["string", "string"], "string", (pattern) => {
        const replace = replacer(pattern);
        return (text, replacement) => replace(text, replacement, "");
      }),
      preparedBy(1, ["string", "string", "string"], "string", replacer),
    ].map(growing),
  },
  substring: {
    description:
      "As `substr`, also written `SUBSTRING(text FROM start FOR count)`. With a regular expression, its first group or else its match.",
    overloads: [...SUBSTRING_BY_POSITION, { ...preparedBy(1, ["string"], "string", extractor), givesNull: true }],
  },
};
