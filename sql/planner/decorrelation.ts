import type { Expression } from "../../engine/expression.ts";
import { TOO_MANY_ROWS } from "../../engine/failure.ts";
import type { AggregateCall, Plan } from "../../engine/plan.ts";
import { dependenciesOf } from "../../engine/plan_expressions.ts";
import type { ApplyPlan } from "../../engine/subplans.ts";
import { coalesce, column, columnsOf, condition, literal, unlessFailed } from "../build.ts";
import {
  conjunctsOf,
  isCorrelated,
  isHarmless,
  lookupOf,
  replaceLeaves,
  shifted,
  split,
  substituted,
} from "../conditions.ts";
import { filtered, joined } from "./nodes.ts";

// Subqueries that equalities tie to the outer row become joins. A join also works on inner rows that no outer row asks
// for, so whatever could fail on those rules it out.

/** Those that give NULL for no rows, but for COUNT. */
const PLAIN_AGGREGATES = new Set(["count", "sum", "avg", "min", "max", "bool_and", "bool_or"]);
const COUNT_ROWS: AggregateCall = { name: "count", type: "integer", operands: [], distinct: false };

/** A join that keeps the rows of `input` for which EXISTS, NOT EXISTS or IN is true. */
export function semiJoinFor(input: Plan, apply: ApplyPlan, negated: boolean): Plan | undefined {
  const { test, subquery } = apply, inJoin = (term: Expression): Expression => overJoin(input, apply, term);
  if (test.kind === "exists") {
    const rows = separate(apply, withoutTrimmings(subquery));
    if (!rows?.correlated.some(lookupOf)) return undefined;
    return joined(negated ? "anti" : "semi", input, rows.plan, rows.correlated.map(inJoin));
  }
  if (test.kind !== "any" || test.operator !== "=" || negated) return undefined;
  const matching = (members: readonly Expression[]): Expression[] =>
    test.subjects.map((subject, i) => condition("=", subject, inJoin(members[i])));
  if (apply.bindings.length === 0) {
    return joined("semi", input, subquery, matching(columnsOf(subquery.fields)));
  }
  if (subquery.kind !== "project" || !subquery.expressions.every(isHarmless)) return undefined;
  const rows = separate(apply, subquery.input);
  return rows && joined("semi", input, rows.plan, [...matching(subquery.expressions), ...rows.correlated.map(inJoin)]);
}

/** A left join to the subquery's rows grouped by what ties them to the outer row, and the subquery's value over it. */
export function joinForScalar(input: Plan, apply: ApplyPlan): { plan: Plan; result: Expression } | undefined {
  const { test, subquery } = apply;
  if (test.kind !== "scalar" || subquery.kind !== "project" || dependenciesOf(subquery).volatile) return undefined;
  const [value] = subquery.expressions, below = subquery.input;
  const summary = below.kind === "aggregate" && below.keys.length === 0 ? below : undefined;
  if (summary && !summary.aggregates.every(({ name }) => PLAIN_AGGREGATES.has(name))) return undefined;
  const aggregates = summary?.aggregates ??
    [COUNT_ROWS, { ...COUNT_ROWS, name: "first", type: value.type, operands: [value] }];
  const operands = aggregates.flatMap((call) => call.operands);
  if (operands.some((operand) => isCorrelated(operand) || !isHarmless(operand))) return undefined;
  const rows = separate(apply, summary?.input ?? below),
    lookups = rows?.correlated.flatMap((term) => lookupOf(term) ?? []);
  if (!rows || !lookups?.length || lookups.length < rows.correlated.length) return undefined;

  const keys = lookups.map(({ key }) => key);
  const fields = [
    ...keys.map(({ type }) => ({ name: "key", type })),
    ...aggregates.map(({ name, type }) => ({ name, type })),
  ];
  const inJoin = (term: Expression): Expression => overJoin(input, apply, term);
  const conditions = lookups.map(({ probe }, i) => inJoin(condition("=", probe, column(fields, i))));
  const groups: Plan = { kind: "aggregate", fields, input: rows.plan, keys, aggregates };
  const results = aggregates.map(({ name }, i) => {
    const result = column(fields, keys.length + i);
    return name === "count" ? coalesce([result, literal("integer", 0)]) : result;
  });
  return {
    plan: { ...joined("left", input, groups, conditions), keepsLeftOrder: true },
    result: inJoin(summary ? substituted(value, results) : onlyValue(results[0], results[1])),
  };
}

function onlyValue(count: Expression, first: Expression): Expression {
  const branches = [{ when: condition(">", count, literal("integer", 1)), then: literal("string", TOO_MANY_ROWS) }];
  return unlessFailed({ kind: "case", type: "string", branches, otherwise: literal("string", null) }, first);
}

/** The plan without the top nodes that cannot change whether it has rows. */
function withoutTrimmings(plan: Plan): Plan {
  const keepsAny = plan.kind === "limit" && plan.offset === 0 && plan.count > 0;
  const trims = keepsAny || plan.kind === "project" || plan.kind === "sort" || plan.kind === "distinct";
  return trims ? withoutTrimmings(plan.input) : plan;
}

/** Rows that are the same for every outer row, and the conditions that pick from them. */
function separate({ bindings }: ApplyPlan, plan: Plan): { plan: Plan; correlated: Expression[] } | undefined {
  if (plan.kind !== "filter" || !isHarmless(plan.predicate)) return undefined;
  const { free, volatile } = dependenciesOf(plan.input);
  if (volatile || bindings.some(({ slot }) => free.has(slot))) return undefined;
  const [correlated, own] = split(conjunctsOf(plan.predicate), isCorrelated);
  return { plan: filtered(plan.input, own), correlated };
}

/** An expression of the subquery, over the fields of `input` followed by the subquery's own. */
function overJoin(input: Plan, { bindings }: ApplyPlan, expression: Expression): Expression {
  return replaceLeaves(
    shifted(expression, input.fields.length),
    (leaf) => leaf.kind === "outer" ? bindings.find(({ slot }) => slot === leaf.slot)!.value : leaf,
  );
}
