import assert from "node:assert/strict";
import * as fc from "fast-check";
import { int64 } from "./int64.ts";
import { formatDate, formatTimestamp, isTimeZone, parseDate, parseTimestamp, timestampFromMillis } from "./time.ts";

const instants = fc.oneof(fc.bigInt(-62135596800000000n, 253402300799999999n), fc.bigInt(-(2n ** 54n), 2n ** 54n));

Deno.test("timestamps and dates of the years 0001 to 9999 are written and read as Temporal does", async () => {
  const property = fc.property(instants, (micros) => {
    const text = new Temporal.Instant(micros * 1000n).toString({ fractionalSecondDigits: micros % 1000n ? 6 : 3 });
    assert.equal(formatTimestamp(int64(micros)), text);
    assert.equal(parseTimestamp(text, "Asia/Tokyo"), int64(micros));
    assert.equal(formatDate(parseDate(text)), text.slice(0, 10));
  });
  await fc.assert(property, { seed: 1, numRuns: 5000 });
});

Deno.test("every day of a 400-year cycle is written as Date does", () => {
  for (let days = 0; days < 146_097; days++) {
    assert.equal(formatDate(days), new Date(days * 86_400_000).toISOString().slice(0, 10));
  }
});

Deno.test("a local time that the clocks skip or repeat is the later reading", () => {
  for (const zone of ["Europe/Berlin", "America/Sao_Paulo", "Australia/Lord_Howe", "Pacific/Apia"]) {
    let change = Temporal.Instant.from("2010-01-01T00:00Z").toZonedDateTimeISO(zone);
    for (let i = 0; i < 6; i++) {
      change = change.getTimeZoneTransition("next");
      for (let minutes = -1500; minutes <= 1500; minutes += 30) {
        const local = change.toPlainDateTime().add({ minutes });
        const expected = local.toZonedDateTime(zone, { disambiguation: "later" }).epochMilliseconds;
        assert.equal(parseTimestamp(local.toString(), zone), timestampFromMillis(expected), `${local} ${zone}`);
      }
    }
  }
});

Deno.test("impossible dates, times and zones are refused", () => {
  const texts = [
    "2026-02-30",
    "1900-02-29",
    "2026-13-01T00:00:00Z",
    "2026-01-01 24:00:01",
    "2026-01-01 00:00+99",
    "1/2/26",
  ];
  for (const text of texts) assert.throws(() => parseTimestamp(text, "UTC"), { code: "invalid_value" }, text);
  assert.throws(() => timestampFromMillis(1.7e15), { code: "out_of_range" });
  assert.deepEqual(["Europe/Berlin", "Mars/Olympus"].map(isTimeZone), [true, false]);
});
