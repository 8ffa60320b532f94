import assert from "node:assert/strict";
import { FUNCTION_REFERENCE_FILE, functionReference } from "./function_reference.ts";

Deno.test("docs/functions.md matches the declarations (run `deno task docs`)", async () => {
  assert.equal(await Deno.readTextFile(FUNCTION_REFERENCE_FILE), functionReference());
});
