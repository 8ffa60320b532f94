import type { Expression } from "../engine/expression.ts";
import type { PlanProfile } from "../engine/operators/mod.ts";
import type { AggregateCall, JoinPlan, Plan, SortKey } from "../engine/plan.ts";
import { inputsOf } from "../engine/plan_expressions.ts";
import type { Field } from "../engine/types.ts";
import type { ApplyPlan } from "../engine/subplans.ts";
import { printExpression } from "./print_expression.ts";

/** A line for each node, indented under the node that reads it. With a profile, each says what it did. */
export function explainPlan(plan: Plan, profile?: PlanProfile): string[] {
  const lines: string[] = [];
  const visit = (node: Plan, indent: string): void => {
    const did = profile?.get(node);
    const figures = did ? ` (rows=${did.rows} time=${did.busyMs.toFixed(2)} ms)` : "";
    lines.push(indent + describeNode(node) + figures);
    for (const input of inputsOf(node)) visit(input, `${indent}  `);
  };
  visit(plan, "");
  return lines;
}

export function describeNode(plan: Plan): string {
  const fields = "input" in plan ? plan.input.fields : [];
  const print = (expression: Expression): string => printExpression(expression, fields);
  const call = ({ name, distinct, operands }: AggregateCall): string =>
    `${name}(${distinct ? "DISTINCT " : ""}${operands.map(print).join(", ") || (name === "count" ? "*" : "")})`;
  switch (plan.kind) {
    case "scan":
      return `Scan ${plan.table}${listed(": ", plan.fields.map(({ name }) => name))}`;
    case "values":
      return `Values: ${plan.rows.length} ${plan.rows.length === 1 ? "row" : "rows"}`;
    case "filter":
      return `Filter: ${print(plan.predicate)}`;
    case "project":
      return `Project${listed(": ", plan.expressions.map((item, i) => named(print(item), plan.fields[i])))}`;
    case "aggregate":
      return `Aggregate${listed(": ", plan.aggregates.map(call))}${listed(" by ", plan.keys.map(print))}`;
    case "sort": {
      const keys = plan.keys.map((key) => ordered(fields[key.column].name, key));
      return `${plan.limit === undefined ? "Sort" : `Top ${plan.limit}`}${listed(": ", keys)}`;
    }
    case "distinct":
      return "Distinct";
    case "limit":
      return `Limit: ${plan.count === Infinity ? "all" : plan.count}${plan.offset > 0 ? ` offset ${plan.offset}` : ""}`;
    case "join":
      return describeJoin(plan);
    case "union":
      return "Union all";
    case "set-operation":
      return `${plan.operation === "except" ? "Except" : "Intersect"}${plan.all ? " all" : ""}`;
    case "window":
      return `Window${listed(": ", plan.calls.map(call))}${listed(" partition by ", plan.partition.map(print))}` +
        listed(" order by ", plan.order.map((key) => ordered(print(key.expression), key)));
    case "apply":
      return describeApply(plan, print);
    case "cached":
      return `Cache${listed(": ", plan.lookups.map(({ key, probe }) => `${print(key)} = ${print(probe)}`))}`;
    case "with":
      return `With ${plan.name}`;
    case "recursive":
      return `Recursive ${plan.name}${plan.distinct ? " distinct" : ""}`;
    case "reference":
      return `Read ${plan.name}${listed(": ", plan.fields.map(({ name }) => name))}`;
  }
}

function describeJoin({ type, left, right, keys, condition }: JoinPlan): string {
  const terms = keys.map((key) => {
    const operator = key.nullsMatch ? "IS NOT DISTINCT FROM" : "=";
    return `${printExpression(key.left, left.fields)} ${operator} ${printExpression(key.right, right.fields)}`;
  });
  if (condition) terms.push(printExpression(condition, [...left.fields, ...right.fields]));
  if (type === "inner" && terms.length === 0) return "Cross join";
  return `${keys.length > 0 ? "Hash" : "Nested-loop"} ${type} join${listed(": ", terms)}`;
}

function describeApply({ test, bindings }: ApplyPlan, print: (expression: Expression) => string): string {
  const asked = test.kind === "any" ? `${test.subjects.map(print).join(", ")} ${test.operator} ANY` : test.kind;
  const values = bindings.map(({ slot, value }) => `outer_${slot} = ${print(value)}`);
  return `Subquery: ${asked}${listed(" for each ", values)}`;
}

function listed(prefix: string, items: readonly string[]): string {
  return items.length === 0 ? "" : prefix + items.join(", ");
}

function named(text: string, { name }: Field): string {
  return text === name ? text : `${text} AS ${name}`;
}

function ordered(text: string, { descending, nullsFirst }: Omit<SortKey, "column">): string {
  const nulls = nullsFirst === descending ? "" : ` NULLS ${nullsFirst ? "FIRST" : "LAST"}`;
  return `${text}${descending ? " DESC" : ""}${nulls}`;
}
