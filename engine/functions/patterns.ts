import { createRequire } from "node:module";
import type * as Re2 from "re2js";
import { messageOf, quoted, SamovarError } from "../errors.ts";
import { type FunctionFamily, inline, prepared } from "./declaration.ts";
import { likeMatcher } from "./like.ts";

function regexMatcher(pattern: string): (text: string) => boolean {
  const { RE2JS }: typeof Re2 = createRequire(import.meta.url)("re2js");
  try {
    const compiled = RE2JS.compile(pattern);
    return (text) => compiled.matches(text);
  } catch (cause) {
    throw new SamovarError("invalid_value", `invalid regular expression ${quoted(pattern)}: ${messageOf(cause)}`, {
      cause,
    });
  }
}

export const PATTERNS: FunctionFamily = {
  like: {
    description: "Whether text fits a pattern, in which `%` is any run of characters, `_` is one, and `\\` escapes.",
    overloads: [prepared("string", "boolean", (pattern) => likeMatcher(pattern, "_"))],
  },
  like_pentaho: {
    description: "As `like`, and `?` is one character too.",
    overloads: [prepared("string", "boolean", (pattern) => likeMatcher(pattern, "_?"))],
  },
  regex: {
    description: "Whether the whole text matches a regular expression, in RE2's syntax.",
    overloads: [prepared("string", "boolean", regexMatcher)],
  },
  contains: {
    description: "Whether text contains other text.",
    overloads: [inline(["string", "string"], "boolean", ([text, part]) => `${text}.includes(${part})`)],
  },
};
