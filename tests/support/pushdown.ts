import assert from "node:assert/strict";
import { type Batch, rowsOf, takeRows } from "../../engine/batch.ts";
import { compilePredicate } from "../../engine/compiler/mod.ts";
import type { CompiledTransformation, FiniteStep, PushedFilter, SourceColumn } from "../../engine/step.ts";
import type { Field } from "../../engine/types.ts";
import { bindExpression } from "../../sql/mod.ts";
import { foldExpression } from "../../sql/optimizer/fold_constants.ts";
import { seeded } from "./seeded.ts";
import { outputsOf } from "./transformation.ts";

export const TEXTS = [
  ...["", " ", "a", "A", "a ", "á", "ab", "AB", "a%", "a_b", "a?", "a\\", "a!", "a*", "[a]", "a\nb", "b", "ß", "ss"],
  ...["5", "05", "10", "!", "'", "日本", "😀", "😁", "\uffee", "true", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"],
];
export const INTEGERS = ["0", "1", "-1", "5", "10", "9007199254740992", "9007199254740993", "9223372036854775807"];
export const NUMBERS = ["0", "0.1", "-0.1", "1", "1.5", "5", "16777217", "1e20"];
export const DECIMALS = ["0", "0.1", "0.10", "1.5", "-1.5", "5", "5.000000000000000001"];
export const DATES = ["1969-12-31", "2026-03-28", "2026-03-29", "2026-10-25"];
/** Around both of Berlin's changes of the clocks. */
export const TIMES = [
  ...["2026-03-29 01:59:59", "2026-03-29 02:30:00", "2026-03-29 03:00:00", "2026-03-29 00:00:00"],
  ...["2026-10-25 01:30:00", "2026-10-25 02:30:00", "2026-10-25 03:00:00", "2026-07-01 12:00:00.000001"],
];

const quote = (text: string) => `'${text.replaceAll("'", "''")}'`;
const LITERALS: Record<string, string[]> = {
  string: [...TEXTS, "a\0"].map(quote),
  integer: [...INTEGERS, "1.5", "-0.5", "5.0", "'5'::float8", "'9007199254740992'::float8"],
  number: [...NUMBERS, "NaN", "Infinity"].map(quote),
  decimal: DECIMALS,
  boolean: ["true", "false"],
  date: [...DATES.map(quote), ...TIMES.map((time) => `${quote(time)}::timestamp`), "'0001-01-01'"],
  timestamp: [...TIMES, "2026-10-25 00:45:00Z", "2026-10-25 01:15:00Z", "2026-07-01", "9999-12-31 12:00Z"].map(quote),
  binary: ["''", "'a'", "'\\x00'", "'\\x6100'"],
};
const PATTERNS = [
  "a%",
  "A%",
  "%b",
  "_",
  "?",
  "a_",
  "a_b",
  "a\\%",
  "a\\_b",
  "a\\?",
  "%\\\\",
  "%!",
  "a*",
  "[a]",
  "%",
  "_%_",
];

function conditionOf(random: ReturnType<typeof seeded>, fields: readonly Field[], depth: number): string {
  const { pick, int } = random, inner = () => conditionOf(random, fields, depth - 1);
  if (depth > 0) {
    return pick([
      () => `NOT (${inner()})`,
      () => `(${inner()} AND ${inner()})`,
      () => `(${inner()} OR ${inner()})`,
      inner,
    ])();
  }
  const { name, type } = pick(fields), not = pick(["", "NOT "]);
  const value = () => int(0, 20) === 0 ? "NULL" : pick(LITERALS[type]);
  const operator = pick(["=", "<>", "<", "<=", ">", ">="]);
  return pick([
    `${name} ${operator} ${value()}`,
    `${value()} ${operator} ${name}`,
    `${name} ${not}IN (${value()}, ${value()})`,
    `${name} ${not}BETWEEN ${value()} AND ${value()}`,
    pick([`${name} IS ${not}NULL`, "id % 2 = 0"]),
    ...type === "string" ? [`${name} ${not}LIKE ${quote(pick(PATTERNS))}`, `${not}${name} CONTAINS ${value()}`] : [],
  ]);
}

/**
 * Checks the step `read`, whose first field is a unique `id`: filtering the rows of a pushed condition must equal
 * filtering all rows. Each of `selective` must also read fewer. `nameOf` maps a field; without it, fields are pushed.
 */
export async function checkPushdown(
  compiled: CompiledTransformation,
  selective: readonly string[],
  nameOf?: (field: string) => string,
) {
  const { fields, pushdown } = compiled.steps[0].prepared as FiniteStep, { timeZone } = compiled;
  const evaluation = { timeZone, now: 0 };
  const columns = new Map(
    fields.map(({ name }, field): [number, SourceColumn] => [field, nameOf ? { name: nameOf(name) } : { field }]),
  );
  async function read(filter?: PushedFilter) {
    const batches: Batch[] = [];
    const { log } = await outputsOf(compiled, {
      sinks: new Map([["read", (batch: Batch) => batches.push(batch)]]),
      pushed: new Map([["read", new Map(filter ? [["FILTER", filter]] : [])]]),
      onRejected: () => {},
    });
    assert.deepEqual(log, [], filter?.text);
    return batches;
  }
  const all = await read(), count = (batches: Batch[]) => batches.reduce((sum, { length }) => sum + length, 0);
  const random = seeded(Number(Deno.env.get("PUSHDOWN_SEED") ?? 1)),
    runs = Number(Deno.env.get("PUSHDOWN_RUNS") ?? 120);
  const generated = Array.from({ length: runs }, () => conditionOf(random, fields, random.int(0, 3)));
  for (const text of [...selective, ...generated]) {
    const bound = bindExpression(text, { fields, timeZone, variable: () => undefined }, "boolean");
    const condition = foldExpression(bound, timeZone), matches = compilePredicate(condition);
    const ids = (batches: Batch[]) =>
      batches.flatMap((batch) => rowsOf(takeRows(batch, matches(batch, evaluation))).map(([id]) => id)).sort();
    const filter = await pushdown!.translate(condition, columns), pushed = filter ? await read(filter) : all;
    assert.deepEqual(ids(pushed), ids(all), `${text} became ${filter?.text}`);
    if (selective.includes(text)) assert.ok(count(pushed) < count(all), `${text} read every row as ${filter?.text}`);
  }
}
