import type { Plan } from "../../engine/plan.ts";
import { type Operand, unify } from "../binder/coercion.ts";
import type { Statement } from "../binder/statement.ts";
import { column } from "../build.ts";
import type { BodySyntax, SyntaxOf } from "../syntax.ts";
import { converted } from "./nodes.ts";
import { admitPlan, type Branch, type Planning } from "./planning.ts";
import { planBody } from "./query.ts";

type SetOperation = SyntaxOf<"set-operation">;

/** Works along the chain without recursion, making one node of each run of like unions. */
export function planSetOperation(planning: Planning, last: SetOperation): Branch {
  const chain: SetOperation[] = [];
  let first: BodySyntax = last;
  for (; first.kind === "set-operation"; first = first.left) chain.push(first);
  chain.reverse();
  let branches = [planBody(planning, first)];
  chain.forEach((node, i) => {
    const next = chain.at(i + 1);
    branches.push(planBody(planning, node.right));
    if (node.operator === "union" && next?.operator === "union" && next.all === node.all) return;
    branches = [{ plan: combine(planning.statement, node, branches) }];
  });
  return branches[0];
}

export function combine(statement: Statement, node: SetOperation, branches: readonly Branch[]): Plan {
  const inputs = ofCommonTypes(statement, node, branches), [left, right] = inputs, { fields } = left;
  const { operator: operation, all } = node;
  if (operation !== "union") {
    return admitPlan(statement, { kind: "set-operation", fields, operation, all, left, right }, node);
  }
  const union: Plan = { kind: "union", fields, inputs };
  return admitPlan(statement, all ? union : { kind: "distinct", fields, input: union }, node);
}

/** The branches with each column converted to the type that it fits in all of them. */
export function ofCommonTypes(statement: Statement, node: SetOperation, branches: readonly Branch[]): Plan[] {
  const label = node.operator.toUpperCase(), { fields } = branches[0].plan;
  const other = branches.find(({ plan }) => plan.fields.length !== fields.length)?.plan.fields.length;
  if (other !== undefined) {
    const message =
      `The queries of ${label} must have as many columns as each other, not ${fields.length} and ${other}`;
    throw statement.source.error("invalid_query", message, node);
  }
  const columns = fields.map((_, i) => {
    const operands = branches.map(({ plan, untyped }): Operand => untyped?.[i] ?? column(plan.fields, i));
    return unify(statement, operands, `Column ${i + 1} of ${label}`, node);
  });
  return branches.map(({ plan }, b) => converted(plan, columns.map((cells) => cells[b])));
}
