import { evaluateConstant } from "../../engine/compiler/mod.ts";
import type { Plan } from "../../engine/plan.ts";
import { Binder } from "../binder/binder.ts";
import { Scope } from "../binder/scope.ts";
import type { Statement } from "../binder/statement.ts";
import { isConstant } from "../optimizer/fold_constants.ts";
import type { ExpressionSyntax, QueryNode } from "../syntax.ts";
import type { Planning } from "./from.ts";
import { planSelect } from "./select.ts";

/** The plain plan of a query, before any optimization. `outer` is the scope of the query around it. */
export function planQueryNode(planning: Planning, node: QueryNode, outer?: Scope): Plan {
  const { statement } = planning;
  if (node.with.length > 0) throw statement.source.unsupported("WITH", node);
  const input = planBody(planning, node, outer);
  const count = rowCount(statement, node.limit, "LIMIT") ?? Infinity;
  const offset = rowCount(statement, node.offset, "OFFSET") ?? 0;
  return count === Infinity && offset === 0 ? input : { kind: "limit", fields: input.fields, input, offset, count };
}

function planBody(planning: Planning, { body, orderBy }: QueryNode, outer?: Scope): Plan {
  const { source } = planning.statement;
  switch (body.kind) {
    case "select":
      return planSelect(planning, body, orderBy, outer);
    case "query":
      if (orderBy.length > 0) throw source.unsupported("ORDER BY after parentheses", orderBy[0].expression);
      return planQueryNode(planning, body, outer);
    case "set-operation":
      throw source.unsupported(body.operator.toUpperCase(), body);
    case "values":
      throw source.unsupported(body.kind.toUpperCase(), body);
  }
}

/** Gives nothing when the clause is absent or NULL. */
function rowCount(statement: Statement, node: ExpressionSyntax | undefined, name: string): number | undefined {
  if (!node) return undefined;
  const { source, evaluation } = statement;
  const count = new Binder(statement, { name, scope: new Scope(source, []) }).expression(node, "integer");
  if (!isConstant(count)) throw source.error("invalid_query", `${name} must be a constant`, node);
  const value = source.placing(node, () => evaluateConstant(count, evaluation));
  if (value === null) return undefined;
  if (Number(value) < 0) throw source.error("invalid_query", `${name} cannot be negative`, node);
  return Math.min(Number(value), Number.MAX_SAFE_INTEGER);
}
