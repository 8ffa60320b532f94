import * as z from "zod";
import type { OptionPath } from "../../engine/definition.ts";
import { quoted } from "../../engine/errors.ts";
import type { Expression } from "../../engine/expression.ts";
import { namedValues } from "../../engine/options.ts";
import type { AggregateCall, Plan } from "../../engine/plan.ts";
import { mapChecked } from "../../engine/problems.ts";
import { defineStep } from "../../engine/step.ts";
import { columnsOf, condition, isNull, literal } from "../../sql/build.ts";
import { bindAggregation } from "../../sql/mod.ts";
import { groupingStep } from "../aggregate/grouping.ts";
import { expression, findField, requireDistinct, scopeOf, writtenValue } from "../fields.ts";

const MAX_VALUES = 1000;

export const pivot = defineStep({
  type: "pivot",
  description: "Turns rows into fields. It puts out a row for each group: the `by` fields, then for each declared " +
    "value the aggregate of the group's rows that have it, or NULL if none has. Other values get no field. It waits " +
    "for its input to end, so in a stream it belongs in the child.",
  example: `name: wide
type: pivot
by: [topic]
field: device
values: [boiler, chiller]
aggregate: AVG(temp)`,
  options: z.strictObject({
    by: z.array(z.string()).default([]).describe("The fields to group by. With none, the output is exactly one row."),
    field: z.string().describe("The field whose values become fields."),
    values: z.union([z.array(z.string().min(1)), namedValues(z.unknown())]).describe(
      "A list of at most 1,000 values, which also name their fields, or a map from each field's name to its value.",
    ),
    aggregate: expression.describe("A SQL expression over aggregates."),
  }),
  input: "required",
  sqlOptions: ["aggregate"],
  prepare({ by, field, values, aggregate }, context) {
    const { input } = context;
    const keys = mapChecked(by, (name, i) => findField(context, name, ["by", i]));
    const turned = findField(context, field, ["field"]);
    if (keys.includes(turned)) throw context.problem(["field"], `${quoted(field)} is also among the "by" fields`);
    const declared: { name: string; value: unknown; path: OptionPath }[] = Array.isArray(values)
      ? values.map((name, i) => ({ name, value: name, path: ["values", i] }))
      : [...values].map(([name, value]) => ({ name, value, path: ["values", name] }));
    if (declared.length === 0 || declared.length > MAX_VALUES) {
      throw context.problem(["values"], `A pivot step takes from 1 to ${MAX_VALUES} values`);
    }
    const keyNames = keys.map((key) => input[key].name);
    const names = [...keyNames, ...declared.map(({ name }) => name)];
    requireDistinct(context, names, (i) => i < keys.length ? ["by", i] : declared[i - keys.length].path);

    // A row for each group and value comes first, so that the work on each input row does not grow with the values.
    const cells = bindAggregation(
      [...keyNames, input[turned].name],
      [{ name: "cell", text: aggregate }],
      scopeOf(context),
      (_, bind) => context.within(["aggregate"], bind),
    );
    const columns = columnsOf(cells.fields), [label, cell] = columns.slice(-2), { type } = cell;
    const aggregates = mapChecked(declared, ({ value: written, path }): AggregateCall => {
      const value = writtenValue(context, path, written, label.type);
      const when = value === null ? isNull(label) : condition("=", label, literal(label.type, value));
      const operand: Expression = {
        kind: "case",
        type,
        branches: [{ when, then: cell }],
        otherwise: literal(type, null),
      };
      // At most one cell of a group has the value, so any aggregate that skips NULLs picks it.
      return { name: type === "boolean" ? "bool_or" : "max", type, operands: [operand], distinct: false };
    });
    const fields = names.map((name, i) => ({ name, type: i < keys.length ? columns[i].type : type }));
    const plan: Plan = { kind: "aggregate", fields, input: cells, keys: columns.slice(0, -2), aggregates };
    return groupingStep(plan, keys, input);
  },
});
