import assert from "node:assert/strict";
import { SamovarError } from "../engine/errors.ts";
import { RATE_SAMPLES } from "../wire/overview.ts";
import { Overview } from "./overview.ts";

const PLAIN = { name: "ada", roles: ["plant"] };

Deno.test("a rate is rows per second between samples, with a gap where the stream was away, and few are kept", () => {
  let rowsOut: number | undefined;
  const overview = new Overview(() => [{ name: "a", kind: "streaming", status: "running", rowsOut }]);
  const rates = () => overview.describe(PLAIN, [], "/plant").services[0].rates;
  for (const [second, total] of [[0, 500], [2, 520], [6, 540], [8, undefined], [10, 600], [12, 4], [14, 4]]) {
    rowsOut = total;
    overview.sample(second! * 1000);
  }
  assert.deepEqual(rates(), [10, 5, null, null, null, 0]);
  for (let i = 0; i < 2 * RATE_SAMPLES; i++) overview.sample(20_000 + i);
  assert.equal(rates().length, RATE_SAMPLES);
});

Deno.test("definition errors are told to operators alone", () => {
  const place = { file: "/plant/hall/a.yaml", line: 2, column: 3 };
  const problems = [new SamovarError("syntax_error", "Bad", { place })], overview = new Overview(() => []);
  assert.deepEqual(overview.describe({ name: "o", roles: ["operations"] }, problems, "/plant").problems, [{
    message: "Bad",
    ...place,
    file: "hall/a.yaml",
  }]);
  assert.deepEqual(overview.describe(PLAIN, problems, "/plant").problems, []);
});
