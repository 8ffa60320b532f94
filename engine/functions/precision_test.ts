import assert from "node:assert/strict";
import { constantText } from "../../tests/support/constant.ts";

Deno.test("each mode rounds its own way", () => {
  const modes = {
    up: "3 -3 4",
    down: "2 -2 3",
    ceiling: "3 -2 4",
    floor: "2 -3 3",
    half_up: "3 -3 4",
    half_down: "2 -2 3",
    half_even: "2 -2 4",
    half_ceiling: "3 -2 4",
  };
  for (const [mode, results] of Object.entries(modes)) {
    assert.equal(
      [2.5, -2.5, 3.5].map((value) => constantText(`round_by(${value}, 0, '${mode}')`)).join(" "),
      results,
      mode,
    );
  }
  assert.equal(constantText("round_by(250, -2, 'half_even')"), "200");
  assert.equal(constantText("round_by(CAST(1.005 AS number), 2, 'half_up')"), "1.01");
  assert.throws(() => constantText("round_by(1.5, 0, 'sideways')"), /must be one of/);
});

Deno.test("products and quotients keep their operands' significant digits", () => {
  assert.equal(constantText("significant_product(12.5, 3.3)"), "41.2");
  assert.equal(constantText("significant_quotient(-2.00, 3)"), "-0.667");
});
