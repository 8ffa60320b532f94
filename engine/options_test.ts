import assert from "node:assert/strict";
import * as z from "zod";
import { duration } from "./duration.ts";
import { checkOptions } from "./options.ts";
import { problemsOf } from "./problems.ts";
import { Spelled } from "./raw_options.ts";
import { expandVariables, withTemplates } from "./variables.ts";

const schema = z.strictObject({
  qos: z.literal([0, 1, 2]).optional(),
  rows: z.int().min(1).optional(),
  retain: z.boolean().optional(),
  password: z.string().optional(),
  every: duration.optional(),
  mode: z.enum(["rows", "time"]).optional(),
  where: z.string().optional(),
  child: z.strictObject({ file: z.string() }).optional(),
});
const variable = withTemplates({ A: "${B}", B: "${A}", UP: "<${ONE}>" }, () => undefined, {
  ONE: "1",
  YES: "true",
  SECRET: "hunter2",
  RAW: "${ONE}",
  NONE: null,
});
const check = (options: Record<string, unknown>) =>
  checkOptions(schema, options, () => ({ line: 1, column: 1 }), variable, { sqlOptions: ["where"] });

function complaints(options: Record<string, unknown>) {
  try {
    check(options);
  } catch (error) {
    return problemsOf(error).map(({ message }) => message);
  }
}

Deno.test("variables expand once, and $${ is literal", () => {
  assert.equal(expandVariables("${RAW} ${UP} [${NONE}] $${ONE} $5", variable), "${ONE} <1> [] ${ONE} $5");
  assert.throws(() => expandVariables("${constructor}", variable), /Unknown variable "constructor"/);
  assert.throws(() => expandVariables("${A}", variable), /in terms of itself/);
  assert.throws(() => expandVariables("${ONE", variable), /no closing/);
});

Deno.test("a scalar takes the kind that its option wants, and SQL is left alone", () => {
  assert.deepEqual(
    check({ qos: "${ONE}", rows: "${ONE}0", retain: "${YES}", password: new Spelled(7, "007"), where: "${ONE}" }),
    { qos: 1, rows: 10, retain: true, password: "007", where: "${ONE}" },
  );
  assert.deepEqual(check({ password: "${ONE}" }), { password: "1" });
});

Deno.test("every problem is reported, in plain words", () => {
  assert.deepEqual(complaints({ qos: 3, rows: 0, retain: "yes", password: null, mode: "tim", child: {}, wher: 1 }), [
    '"qos" must be 0, 1 or 2',
    '"rows" must be at least 1',
    '"retain" must be true or false',
    '"password" needs a value',
    '"mode" must be rows or time, not "tim"; did you mean "time"?',
    'The option "child.file" is missing',
    'Unknown option "wher"; did you mean "where"?',
  ]);
});

Deno.test("no problem shows an expanded value", () => {
  const messages = complaints({ every: "${SECRET}", mode: "${SECRET}", qos: "${SECRET}", rows: "${NOPE}" });
  assert.equal(messages?.length, 4);
  assert.doesNotMatch(messages.join(), /hunter2/);
});
