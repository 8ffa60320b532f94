import assert from "node:assert/strict";
import { compileMask } from "./mask.ts";
import { formatTimestamp, parseTimestamp } from "./time.ts";

const ZONE = "Europe/Berlin";

Deno.test("a mask writes a timestamp and reads it back", () => {
  const at = parseTimestamp("2026-07-05 14:03:00", ZONE);
  const cases = {
    "dd.MM.yyyy HH:mm": "05.07.2026 14:03",
    "yyyyMMddHHmmssSSS": "20260705140300000",
    "EEE, d MMM yy h:mm a Z": "Sun, 5 Jul 26 2:03 PM +0200",
    "EEEE MMMM dd yyyy hh 'o''clock' mm a zzzz": "Sunday July 05 2026 02 o'clock 03 PM Central European Summer Time",
    "yyyy-D'T'HH:mmXXX": "2026-186T14:03+02:00",
    "EEE MMM dd HH:mm:ss z yyyy": "Sun Jul 05 14:03:00 CEST 2026",
    "(yyyy/M/d) H:m X": "(2026/7/5) 14:3 +02",
  };
  for (const [mask, text] of Object.entries(cases)) {
    assert.equal(compileMask(mask).format(at, ZONE), text);
    assert.equal(compileMask(mask).parse(text, ZONE), at, mask);
  }
});

Deno.test("a zone in the text outranks the project's", () => {
  const read = (zone) => formatTimestamp(compileMask("yyyy-MM-dd hh a z").parse(`2026-01-01 12 am ${zone}`, ZONE));
  assert.equal(read("UTC"), "2026-01-01T00:00:00.000Z");
  assert.equal(read("GMT-03:30"), "2026-01-01T03:30:00.000Z");
  assert.equal(read("America/New_York"), "2026-01-01T05:00:00.000Z");
  assert.throws(() => read("CST"), /its zone/);
});

Deno.test("a mask never rolls over or guesses", () => {
  const cases = [["dd.MM.yyyy", "30.02.2026"], ["dd.MM.yyyy", "01.02.26"], ["yyyy D", "2026 366"], ["HH:mm", "24:00"]];
  for (const [mask, text] of cases) assert.throws(() => compileMask(mask).parse(text, ZONE), { code: "invalid_value" });
  assert.throws(() => compileMask("yyyy-mm-dd HH:mm").parse("2026-01-02 03:04", ZONE), /uses m in more than one place/);
  assert.throws(() => compileMask("YYYY"), /unknown letter Y/);
  assert.throws(() => compileMask("yyyy 'at"), /not closed/);
});
