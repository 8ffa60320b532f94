import assert from "node:assert/strict";
import { KETTLE_ENTRIES } from "../../kettle/jobs/entries.ts";
import { KETTLE_STEPS } from "../../kettle/steps/mod.ts";
import { ENTRY_TYPES } from "../../steps/entries/mod.ts";
import { KETTLE_REFERENCE_FILE, withKettleTables } from "./kettle_reference.ts";
import { ALL_STEP_TYPES } from "./all_step_types.ts";

Deno.test("docs/from-pentaho.md matches the declarations (run `deno task docs`)", async () => {
  const page = await Deno.readTextFile(KETTLE_REFERENCE_FILE);
  assert.equal(page, withKettleTables(page));
});

Deno.test("each Kettle type is declared once, and becomes types that exist", () => {
  for (const [kinds, native] of [[KETTLE_STEPS, ALL_STEP_TYPES], [KETTLE_ENTRIES, ENTRY_TYPES]]) {
    const ids = kinds.flatMap(({ ids }) => [...new Set(ids.map((id) => id.toLowerCase()))]);
    assert.deepEqual(ids.filter((id, i) => ids.indexOf(id) < i), []);
    assert.deepEqual(
      kinds.flatMap(({ becomes }) => becomes).filter((name) => !native.some(({ type }) => type === name)),
      [],
    );
  }
});
