import assert from "node:assert/strict";
import { compileJavaPattern, JAVA_PATTERNS } from "./java_patterns.ts";

const prepared = (name, pattern) => JAVA_PATTERNS[name].overloads[0].prepared!.prepare(pattern) as CallableFunction;

Deno.test("a pattern keeps the meaning that it has in Java", () => {
  const cases = [
    [".", "\r", false],
    ["\\s", "\v", true],
    ["(?i)é", "É", false],
    ["(?iu)é", "É", true],
    ["(?i)[a-c]+", "aBC", true],
    ["(?x) a b # comment\n c", "abc", true],
    ["[a[0-9]]\\p{Alpha}\\Q.\\E\\u00e9", "7x.é", true],
    ["[[:alpha:]]", "b", false],
  ];
  for (const [pattern, text, matches] of cases) {
    assert.equal(prepared("pattern_matches", pattern)(text), matches, `${pattern}`);
  }
});

Deno.test("a replacement names groups, and minds Java's ends of words and text", () => {
  const cases = [
    ["(a)(?<second>b)", "abab", "${second}$10\\$", "ba0$ba0$"],
    ["(x$)", "x\nx\n", "[$1]", "x\n[x]\n"],
    ["a*", "baa", "-", "-b--"],
    ["\\bcaf\\b", "café caf", "X", "café X"],
  ];
  for (const [pattern, text, by, result] of cases) assert.equal(prepared("pattern_replace", pattern)(text, by), result);
  assert.throws(() => prepared("pattern_replace", "a")("a", "$1"), /names no group/);
});

Deno.test("what would mean something else is refused", () => {
  for (const pattern of ["a(?=b)", "(?<!a)b", "(a)\\1", "a++", "[a-z&&[^b]]", "(?U)\\w", "\\p{InGreek}"]) {
    assert.throws(() => compileJavaPattern(pattern, true), { code: "not_supported" }, pattern);
  }
  assert.throws(() => prepared("pattern_matches", "\\w\\b.")("aé"), /beyond ASCII/);
});
