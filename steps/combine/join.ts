import * as z from "zod";
import { type Batch, splitBatch, takeRows } from "../../engine/batch.ts";
import { compileProjection } from "../../engine/compiler/mod.ts";
import { quoted } from "../../engine/errors.ts";
import { type Expression, mapOperands } from "../../engine/expression.ts";
import { hopOption } from "../../engine/hop.ts";
import type { JoinTable } from "../../engine/operators/join_table.ts";
import type { Plan } from "../../engine/plan.ts";
import { defineStep, type FiniteStep, type PrepareContext } from "../../engine/step.ts";
import type { Field } from "../../engine/types.ts";
import { castTo, coalesce, columnsOf } from "../../sql/build.ts";
import { bindExpression } from "../../sql/mod.ts";
import { samePlaces } from "../columns.ts";
import { expression, scopeOf } from "../fields.ts";
import { planStep, scanOf, stepPlans } from "../plan.ts";
import { bindKeys, type Key, keysOption, tableBuilder } from "./keys.ts";
import { emitOrReject, oncePerStream, readsStream } from "./on_stream.ts";
import { planOrigins } from "./plan_origins.ts";

const joinOptions = z.strictObject({
  with: hopOption.describe("The right side: a step, or `{step, port}`."),
  kind: z.enum(["inner", "left", "right", "full", "cross"]).default("inner").describe(
    "`inner`, `left`, `right`, `full` or `cross`, as in SQL. After a consumer, not `right` or `full`.",
  ),
  keys: keysOption.optional().describe(
    "A list of fields that both sides have, or a map from left fields to right fields. A NULL key matches nothing.",
  ),
  condition: expression.optional().describe("A SQL condition, over the output's fields, that a pair must also meet."),
  prefix: z.string().default("").describe("Put before the name of each field that comes from the right side."),
});

type JoinOptions = z.output<typeof joinOptions>;

export const join = defineStep({
  type: "join",
  description: "Joins its input, the left side, to the rows of another step, which it holds in memory. Neither need " +
    "be sorted. It puts out the left fields, then the right ones; a key with one name on both sides comes once. " +
    "Rows keep the left side's order, and right rows without a match come last.",
  example: `name: located
type: join
from: readings
with: devices
kind: left
keys: [device]`,
  options: joinOptions,
  input: "required",
  sideOption: "with",
  sqlOptions: ["condition"],
  prepare(options, context) {
    const onStream = readsStream(context);
    checkKind(options, context, onStream);
    const keys = options.keys ? bindKeys(context, options.keys) : [];
    const plan = planJoin(options, context, keys);
    const step = onStream ? streamJoin(plan, keys, context.inputs[1].fields) : planStep(plan, 2);
    return { ...step, ...planOrigins(plan, 2) };
  },
});

function checkKind({ kind, keys, condition }: JoinOptions, context: PrepareContext, onStream: boolean): void {
  if (kind === "cross" && (keys || condition)) {
    throw context.problem(
      ["kind"],
      'A cross join pairs every row with every other, so it takes no "keys" or "condition"',
    );
  }
  if (kind !== "cross" && !keys && !condition) {
    throw context.problem([], 'A join step needs "keys", a "condition" or both; to pair all rows, say "kind: cross"');
  }
  if (onStream && (kind === "right" || kind === "full")) {
    throw context.problem(
      ["kind"],
      `A ${kind} join lists the rows that nothing matched, which is never known on an endless stream; use inner or left`,
    );
  }
}

function planJoin(
  { kind, condition, prefix }: JoinOptions,
  context: PrepareContext,
  keys: readonly Key[],
): Plan {
  const [left, right] = context.inputs, both = [...left.fields, ...right.fields], columns = columnsOf(both);
  const outputs = columns.slice(0, left.fields.length), names = left.fields.map(({ name }) => name);
  right.fields.forEach(({ name }, i) => {
    const column = columns[left.fields.length + i];
    const shared = keys.find((key) => key.rightColumn === i && sameName(left.fields[key.leftColumn].name, name));
    if (shared) {
      if (kind !== "right" && kind !== "full") return;
      const { type } = shared.left, value = castTo(type, column);
      outputs[shared.leftColumn] = kind === "right" ? value : coalesce([shared.left, value]);
    } else if (names.some((other) => sameName(other, prefix + name))) {
      throw context.problem(
        prefix ? ["prefix"] : ["with"],
        `Both ${quoted(left.step)} and ${quoted(right.step)} give a field named ${quoted(prefix + name)}; ` +
          `set ${prefix ? "another" : "a"} "prefix" for the right side's fields, or rename one in a select step`,
      );
    } else {
      outputs.push(column);
      names.push(prefix + name);
    }
  });
  const fields = outputs.map(({ type }, i) => ({ name: names[i], type }));
  const overSides = (node: Expression): Expression =>
    node.kind === "column" ? outputs[node.index] : mapOperands(node, overSides);
  const input: Plan = {
    kind: "join",
    type: kind === "cross" ? "inner" : kind,
    fields: both,
    columns: samePlaces(both),
    left: scanOf(left.fields),
    right: scanOf(right.fields, 1),
    keys: keys.map(({ left, right }) => ({ left, right })),
    condition: condition === undefined ? undefined : overSides(
      context.within(["condition"], () => bindExpression(condition, scopeOf(context, fields), "boolean")),
    ),
    keepsLeftOrder: true,
  };
  return { kind: "project", fields, input, expressions: outputs };
}

function sameName(one: string, other: string): boolean {
  return one.toLowerCase() === other.toLowerCase();
}

/** Indexes the right side once, and joins each batch to just the rows that have its keys. */
function streamJoin(plan: Plan, keys: readonly Key[], right: readonly Field[]): FiniteStep {
  const planFor = stepPlans(plan), build = tableBuilder(keys, columnsOf(right));
  const keysOf = compileProjection(keys.map(({ left }) => left));
  return {
    fields: plan.fields,
    joinsTables: true,
    async run(io): Promise<void> {
      const table = await oncePerStream(io, build, () => build(io, io.inputs[1]));
      const work = async function* (rows: Batch): AsyncGenerator<Batch> {
        const candidates = [...rowsWithKeys(table, keysOf(rows, io.evaluation))];
        yield* planFor(io).run(io, [[rows], candidates]);
      };
      for await (const batch of io.input) {
        for (const piece of splitBatch(batch)) await emitOrReject(io, piece, work);
      }
    },
  };
}

function* rowsWithKeys(table: JoinTable, keys: Batch): Generator<Batch> {
  for (const { held } of table.pairs(Int32Array.from(new Set(table.find(keys))))) yield takeRows(table.rows, held);
}
