import assert from "node:assert/strict";
import { compileJavaMask } from "./java_mask.ts";
import { compileNumberMask } from "./number_mask.ts";
import { formatTimestamp, parseTimestamp } from "./time.ts";

const read = (mask, text, isLenient = false) => formatTimestamp(compileJavaMask(mask, isLenient).parse(text, "UTC"));

Deno.test("Java's rules read what SimpleDateFormat reads", () => {
  assert.equal(read("yyyy-MM-dd", "2026-7-5 14:03 and more"), "2026-07-05T00:00:00.000Z");
  assert.equal(read("yyyyMMddHHmm", "202607051403"), "2026-07-05T14:03:00.000Z");
  assert.equal(read("ss.SSS", "01.5"), "1970-01-01T00:00:01.005Z");
  assert.equal(read("d MMM yyyy hh a Z", "5 july 2026 12 AM +0200"), "2026-07-04T22:00:00.000Z");
  assert.equal(read("yyyyww", "202602"), "2026-01-04T00:00:00.000Z");
  assert.equal(read("YYYY-MM-dd", "2026-07-05"), "2025-12-28T00:00:00.000Z");
});

Deno.test("only a lenient mask rolls over", () => {
  for (const [mask, text, rolled] of [["yyyy-MM-dd", "2026-02-30", "2026-03-02"], ["yyyyww", "202601", "2025-12-28"]]) {
    assert.throws(() => read(mask, text), /no such date/);
    assert.equal(read(mask, text, true), `${rolled}T00:00:00.000Z`);
  }
});

Deno.test("Java's rules write weeks from Sunday, and milliseconds as a number", () => {
  const at = parseTimestamp("2025-12-28 00:00:00.045", "UTC");
  assert.equal(compileJavaMask("Y w W F u k K S SSSSS", false).format(at, "UTC"), "2026 1 5 4 7 24 0 45 00045");
});

Deno.test("Java's rules take grouping anywhere, and lenient ones stop at other text", () => {
  assert.equal(compileNumberMask("#,##0", { rules: "java" }).parse("-1,5.25"), "-15.25");
  assert.throws(() => compileNumberMask("#", { rules: "java" }).parse("1,5"), { code: "invalid_value" });
  assert.equal(compileNumberMask("#", { rules: "lenient" }).parse("12 kg"), "12");
  assert.equal(compileNumberMask("0.0", { rounding: "floor" }).format(-1.21), "-1.3");
});
