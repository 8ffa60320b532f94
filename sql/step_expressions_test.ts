import assert from "node:assert/strict";
import { evaluateConstant } from "../engine/compiler/mod.ts";
import { tableOf, TestDatabase } from "../tests/support/sql.ts";
import { bindAggregation, bindExpression } from "./mod.ts";

const input = tableOf({ unread: "string", device: "string", n: "integer" }, [["", "a", 1], ["", "b", 2], ["", "a", 5]]);
const variables = new Map([["N", "-5"], ["CODE", "007"], ["NONE", null], ["TRICK", "x' OR '1'='1 ${N}"]]);
const scope = { fields: input.fields, timeZone: "UTC", variable: (name: string) => variables.get(name) };

function valueOf(text: string) {
  return evaluateConstant(bindExpression(text, scope), { timeZone: "UTC", now: 0 });
}

Deno.test("a variable is one value, inside quotes or out", () => {
  assert.equal(valueOf("1 -${N}"), 6);
  assert.equal(valueOf("${CODE}"), "007");
  assert.equal(valueOf("${CODE} + 1"), 8);
  assert.equal(valueOf("${NONE}"), null);
  assert.equal(valueOf("${TRICK}"), variables.get("TRICK"));
  assert.equal(valueOf("'<${TRICK}${NONE}>'"), `<${variables.get("TRICK")}>`);
  assert.throws(() => valueOf("1 + ${NOPE}"), {
    code: "undefined_parameter",
    message: /NOPE/,
    place: { line: 1, column: 5 },
  });
});

Deno.test("an expression is widened to the expected type, or refused", () => {
  assert.equal(bindExpression("n", scope, "number").type, "number");
  assert.throws(() => bindExpression("n", scope, "boolean"), { code: "type_mismatch" });
  assert.throws(() => bindExpression("MAX(n)", scope), { code: "grouping_error" });
  assert.throws(() => bindExpression("n n", scope), { code: "syntax_error" });
});

Deno.test("an aggregation gives its keys, then expressions over aggregates", async () => {
  const aggregates = [{ name: "spread", text: "MAX(n) - MIN(n)" }, { name: "label", text: "device || COUNT(*)" }];
  const plan = bindAggregation(["DEVICE"], aggregates, scope, (_, bind) => bind());
  assert.deepEqual(plan.fields.map(({ name }) => name), ["device", "spread", "label"]);
  assert.deepEqual(await new TestDatabase({ input }).run(plan), [["a", 4, "a2"], ["b", 0, "b1"]]);
});

Deno.test("an aggregation's error is raised within its aggregate", () => {
  const within = <T>(name: string, bind: () => T): T => {
    try {
      return bind();
    } catch (cause) {
      throw new Error(name, { cause });
    }
  };
  assert.throws(() => bindAggregation([], [{ name: "bare", text: "n" }], scope, within), { message: "bare" });
});
