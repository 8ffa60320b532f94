import * as z from "zod";
import type { Batch } from "../../engine/batch.ts";
import { compilePlan, type ExecutablePlan } from "../../engine/operators/mod.ts";
import { namedValues } from "../../engine/options.ts";
import type { Plan } from "../../engine/plan.ts";
import { mapChecked } from "../../engine/problems.ts";
import { defineStep, type FiniteStep } from "../../engine/step.ts";
import { bindAggregation } from "../../sql/mod.ts";
import { quoteName } from "../../wire/names.ts";
import { expression, findField, requireDistinct, scopeOf } from "../fields.ts";
import { type GroupingStep, groupingStep } from "./grouping.ts";

export const groupBy = defineStep({
  type: "group-by",
  description: "Puts out a row for each group, in the order that groups first appear: the `by` fields, then the " +
    "aggregates. The input need not be sorted. It waits for its input to end, so in a stream it belongs in the child.",
  example: `name: per_device
type: group-by
by: [device]
aggregates:
  readings: COUNT(*)
  spread: MAX(temp) - MIN(temp)`,
  options: z.strictObject({
    by: z.array(z.string()).default([]).describe("The fields to group by. With none, the output is exactly one row."),
    aggregates: namedValues(expression).optional().describe("A SQL expression over aggregates for each further field."),
    whenEmpty: z.enum(["row", "nothing"]).optional().describe(
      "What no input gives: `row`, with NULL keys, or `nothing`. By default, a row only if there is no `by`.",
    ),
  }),
  input: "required",
  sqlOptions: ["aggregates"],
  prepare(options, context) {
    const keys = mapChecked(options.by, (name, i) => findField(context, name, ["by", i]));
    const by = keys.map((key) => context.input[key].name);
    const aggregates = [...options.aggregates ?? []].map(([name, text]) => ({ name, text }));
    const names = [...by, ...aggregates.map(({ name }) => name)];
    if (names.length === 0) throw context.problem([], 'A group-by step needs "by", "aggregates" or both');
    requireDistinct(context, names, (i) => i < by.length ? ["by", i] : ["aggregates", names[i]]);
    const bind = (some: typeof aggregates, over = by): Plan =>
      bindAggregation(over, some, scopeOf(context), (name, work) => context.within(["aggregates", name], work));
    // One at a time first, so that each wrong expression is reported.
    mapChecked(aggregates, (aggregate) => bind([aggregate]));
    const step = groupingStep(bind(aggregates), keys, context.input);
    if (options.whenEmpty !== (keys.length > 0 ? "row" : "nothing")) return step;
    if (keys.length === 0) return withEmptyResult(step);
    const nullKeys = by.map((name) => ({ name, text: `first(${quoteName(name)})` }));
    return withEmptyResult(step, compilePlan(bind([...nullKeys, ...aggregates], [])));
  },
});

/** When no row comes, it puts out what `whenEmpty` makes of none, or else nothing. */
function withEmptyResult(step: GroupingStep, whenEmpty?: ExecutablePlan): FiniteStep {
  return {
    ...step,
    origins: undefined,
    async run(io): Promise<void> {
      const batches = io.input[Symbol.asyncIterator](), first = await batches.next();
      if (!first.done) return await step.run(io, withFirst(first.value, io.input));
      const { evaluation, signal } = io;
      for await (const batch of whenEmpty?.run({ scan: () => [], evaluation, signal }) ?? []) await io.emit(batch);
    },
  };
}

async function* withFirst(first: Batch, rest: AsyncIterable<Batch>): AsyncGenerator<Batch> {
  yield first;
  yield* rest;
}
