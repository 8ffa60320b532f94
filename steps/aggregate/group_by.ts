import * as z from "zod";
import { namedValues } from "../../engine/options.ts";
import type { Plan } from "../../engine/plan.ts";
import { mapChecked } from "../../engine/problems.ts";
import { defineStep } from "../../engine/step.ts";
import { bindAggregation } from "../../sql/mod.ts";
import { expression, findField, requireDistinct, scopeOf } from "../fields.ts";
import { groupingStep } from "./grouping.ts";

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
    const bind = (some: typeof aggregates): Plan =>
      bindAggregation(by, some, scopeOf(context), (name, work) => context.within(["aggregates", name], work));
    // One at a time first, so that each wrong expression is reported.
    mapChecked(aggregates, (aggregate) => bind([aggregate]));
    return groupingStep(bind(aggregates), keys);
  },
});
