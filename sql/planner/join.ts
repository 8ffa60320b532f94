import { quoted } from "../../engine/errors.ts";
import type { Expression } from "../../engine/expression.ts";
import type { Plan } from "../../engine/plan.ts";
import type { ReferencePlan } from "../../engine/subplans.ts";
import { unify } from "../binder/coercion.ts";
import type { Output } from "../binder/outputs.ts";
import type { ScopeColumn } from "../binder/scope.ts";
import { coalesce, column, condition } from "../build.ts";
import { renumbered } from "../conditions.ts";
import { MAX_JOINED_COLUMNS } from "../limits.ts";
import type { Span } from "../source.ts";
import type { SyntaxOf } from "../syntax.ts";
import { filterWithSubqueries } from "./expansion.ts";
import { type Input, scopeOf } from "./from.ts";
import { joined, numbered, picked, projected } from "./nodes.ts";
import { admitPlan, type Planning } from "./planning.ts";
import { binderFor } from "./query.ts";
import { referenceTo } from "./with.ts";

type Type = Exclude<SyntaxOf<"join">["type"], "cross">;

export function planJoin(planning: Planning, node: SyntaxOf<"join">, left: Input, right: Input): Input {
  const { statement } = planning, type = node.type === "cross" ? "inner" : node.type;
  const width = left.plan.fields.length;
  if (width + right.plan.fields.length > MAX_JOINED_COLUMNS) {
    throw statement.source.error(
      "limit_exceeded",
      `Joined tables may have at most ${MAX_JOINED_COLUMNS} columns`,
      node,
    );
  }
  if (node.natural || node.using) return joinUsing(planning, node, type, left, right);
  const names = {
    relations: [...left.relations, ...right.relations],
    visible: [...left.visible, ...right.visible.map((index) => index + width)],
  };
  const binder = binderFor(planning, "ON", scopeOf(planning, names)).within({ rowless: left.rowless || right.rowless });
  const on = node.on && binder.expression(node.on, "boolean");
  const plan = on && statement.shapes.of(on).holdsSubquery
    ? joinOnSubquery(planning, type, left.plan, right.plan, on, node)
    : joined(type, left.plan, right.plan, on ? [on] : []);
  return { ...names, plan: admitPlan(statement, plan, node) };
}

/** Each pair of columns of one name is compared, and becomes one column that comes before the others. */
function joinUsing(planning: Planning, node: SyntaxOf<"join">, type: Type, left: Input, right: Input): Input {
  const { statement } = planning, width = left.plan.fields.length;
  const leftScope = scopeOf(planning, left), rightScope = scopeOf(planning, right);
  const names = node.using ??
    leftScope.columns.all.map(({ name }) => name).filter((name) => rightScope.columns.find(name).length > 0);
  const both = joined(type, left.plan, right.plan, []), { fields } = both;
  const conditions: Expression[] = [], merged: number[] = [], computed: Output[] = [], hidden = new Set<number>();
  for (const name of names) {
    const named = { kind: "column", name, start: node.start, end: node.end } as const;
    const [a, b] = [leftScope, rightScope].map((scope): ScopeColumn => scope.find(named) ?? scope.refuse(named));
    if (hidden.has(a.index)) throw statement.source.error("invalid_query", `USING names ${quoted(name)} twice`, node);
    hidden.add(a.index).add(width + b.index);
    const pair = unify(statement, [column(fields, a.index), column(fields, width + b.index)], "USING", node);
    conditions.push(statement.admit(condition("=", ...pair), node));
    const expression = type === "full" ? coalesce(pair) : pair[type === "right" ? 1 : 0];
    if (expression.kind === "column") merged.push(expression.index);
    else merged.push(fields.length + computed.push({ name: a.name, expression }) - 1);
  }
  let plan: Plan = joined(type, left.plan, right.plan, conditions);
  if (computed.length > 0) {
    plan = projected(plan, [...fields.map(({ name }, i) => ({ name, expression: column(fields, i) })), ...computed]);
  }
  const others = [...left.visible, ...right.visible.map((index) => index + width)].filter((i) => !hidden.has(i));
  return {
    plan: admitPlan(statement, plan, node),
    relations: [...left.relations, ...right.relations, { fields: plan.fields.slice(fields.length) }],
    visible: [...merged, ...others],
  };
}

/**
 * A join's condition cannot run a subquery, so a filter finds the matching pairs. For an outer join the rows are
 * numbered first, and the pairs of numbers then bring the two sides together.
 */
function joinOnSubquery(planning: Planning, type: Type, left: Plan, right: Plan, on: Expression, at: Span): Plan {
  const matches = (a: Plan, b: Plan, predicate: Expression): Plan =>
    filterWithSubqueries(planning, joined("inner", a, b, []), predicate, at);
  const width = left.fields.length, leftColumns = [...left.fields.keys()], rightColumns = [...right.fields.keys()];
  if (type === "inner") {
    return picked(matches(left, right, on), [
      ...leftColumns,
      ...rightColumns.map((i) => width + i),
    ]);
  }

  const definitions = [left, right].map((side) => numbered(side));
  const [a, b] = definitions.map(({ fields }): ReferencePlan =>
    referenceTo(planning.statement.newId(), "rows", fields)
  );
  const matched = matches(a, b, renumbered(on, (index) => index < width ? index : index + 1));
  const pairs = picked(matched, [width, width + 1 + right.fields.length]);
  const equal = (i: number, j: number): Expression[] => [
    condition("=", { kind: "column", type: "integer", index: i }, { kind: "column", type: "integer", index: j }),
  ];
  const paired = joined("left", a, pairs, equal(width, width + 1)), start = paired.fields.length;
  const whole = joined(type, paired, b, equal(start - 1, start + right.fields.length));
  return [a, b].reduce(
    (input, { id, name }, i): Plan => ({
      kind: "with",
      fields: input.fields,
      id,
      name,
      definition: definitions[i],
      input,
    }),
    picked(whole, [...leftColumns, ...rightColumns.map((i) => start + i)]),
  );
}
