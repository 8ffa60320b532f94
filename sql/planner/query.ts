import type { Plan } from "../../engine/plan.ts";
import { Binder } from "../binder/binder.ts";
import { rowCount } from "../binder/constant.ts";
import type { Scope } from "../binder/scope.ts";
import { column } from "../build.ts";
import type { BodySyntax, OrderItem, QueryNode } from "../syntax.ts";
import { scopeOf } from "./from.ts";
import { admitPlan, type Branch, type Planning } from "./planning.ts";
import { planOrdered, planSelect } from "./select.ts";
import { planSetOperation } from "./set_operation.ts";
import { planValues } from "./values.ts";
import { planWith } from "./with.ts";

/** The plain plan of a query, before any optimization. */
export function planQueryNode(around: Planning, node: QueryNode): Branch {
  return planWith(around, node.with, (planning) => {
    const { statement } = planning, { plan: input, ...traits } = planBody(planning, node.body, node.orderBy);
    const count = rowCount(statement, node.limit, "LIMIT") ?? Infinity;
    const offset = rowCount(statement, node.offset, "OFFSET") ?? 0;
    const limits = count !== Infinity || offset !== 0;
    const plan: Plan = limits ? { kind: "limit", fields: input.fields, input, offset, count } : input;
    return { plan: admitPlan(statement, plan, node), ...traits };
  });
}

export function planBody(planning: Planning, body: BodySyntax, orderBy: readonly OrderItem[] = []): Branch {
  if (body.kind === "select") return planSelect(planning, body, orderBy);
  if (body.kind === "query" && body.orderBy.length === 0 && !body.limit && !body.offset) {
    return planQueryNode(planning, { ...body, orderBy });
  }
  const branch = body.kind === "query"
    ? planQueryNode(planning, body)
    : body.kind === "values"
    ? { plan: planValues(planning, body) }
    : planSetOperation(planning, body);
  if (orderBy.length === 0) return branch;
  const { fields } = branch.plan;
  const scope = scopeOf(planning, { relations: [{ fields }], visible: [...fields.keys()] });
  const outputs = fields.map(({ name }, i) => ({ name, expression: column(fields, i) }));
  return { plan: planOrdered(planning, branch.plan, binderFor(planning, "ORDER BY", scope), outputs, orderBy) };
}

/** A binder for a clause that may hold subqueries. */
export function binderFor(planning: Planning, name: string, scope: Scope): Binder {
  return new Binder(planning.statement, {
    name,
    scope,
    planSubquery: (query, outer) => planQueryNode({ ...planning, outer }, query).plan,
  }, planning.outer?.binder.depth);
}
