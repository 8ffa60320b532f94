import { traitsOf } from "../../engine/compiler/traits.ts";
import type { Expression } from "../../engine/expression.ts";
import type { AggregateDeclaration } from "../../engine/operators/aggregate_declaration.ts";
import type { AggregateCall } from "../../engine/plan.ts";
import { literal } from "../build.ts";
import type { SyntaxOf } from "../syntax.ts";
import type { Binder } from "./binder.ts";
import { coerce, fits, settle } from "./coercion.ts";
import { resolveOverload } from "./overloads.ts";

type Call = SyntaxOf<"call">;

export function bindAggregate(binder: Binder, node: Call, declaration: AggregateDeclaration): Expression {
  const { statement, clause } = binder, { name, distinct = false } = node, label = name.toUpperCase();
  if (!clause.grouping || !clause.allowsAggregates) {
    throw statement.source.error("grouping_error", `The aggregate ${label} is not allowed in ${clause.name}`, node);
  }
  const inner = binder.within({ name: "another aggregate", allowsAggregates: false });
  const { keepsNulls, withinGroup } = declaration;
  const overloads = declaration.overloads.filter(({ parameters }) => !keepsNulls || parameters.length === 1);
  const given = inner.bindAll(writtenOperands(binder, node, declaration));
  const { type, operands } = resolveOverload(statement, overloads, given, { label, at: node });
  if (withinGroup && operands.slice(1).map(traitsOf).some(({ reads, volatile }) => reads !== "none" || volatile)) {
    throw statement.source.error("invalid_query", `The fraction of ${label} must be a constant`, node);
  }
  const keys = bindOrder(inner, node, declaration, operands);
  const filter = bindFilter(inner, node);
  if (filter && (keepsNulls || operands.length === 0)) operands.push(literal("boolean", true));

  // A row that the filter drops gets NULLs, which the aggregate skips, and so none of its operands is evaluated.
  const all = [...operands, ...keys.map(({ expression }) => expression)].map((operand): Expression => {
    if (!filter) return operand;
    const branches = [{ when: filter, then: operand }];
    return { kind: "case", type: operand.type, branches, otherwise: literal(operand.type, null) };
  });
  for (const operand of all) statement.admit(operand, node);
  const order = keys.map(({ descending, nullsFirst }) => ({ descending, nullsFirst }));
  const call: AggregateCall = { name, type, operands: all, distinct, ...order.length > 0 && { order } };
  return clause.grouping.aggregate(statement, call, node);
}

function writtenOperands(
  { statement: { source }, clause }: Binder,
  node: Call,
  declaration: AggregateDeclaration,
): Call["operands"] {
  const { name, operands, distinct, withinGroup = [] } = node, [first] = operands, label = name.toUpperCase();
  if (declaration.withinGroup) {
    if (withinGroup.length === 1 && !distinct && !node.orderBy?.length) return [withinGroup[0].expression, ...operands];
    throw source.error("invalid_query", `${label} needs WITHIN GROUP (ORDER BY value), with one value`, node);
  }
  if (withinGroup.length > 0) throw source.error("invalid_query", `${label} takes no WITHIN GROUP`, node);
  if (name !== "count" || first?.kind !== "star" || operands.length > 1 || distinct) return operands;
  clause.scope.expand(first.table, first);
  return [];
}

/** The sort keys that matter to the result. */
function bindOrder(
  binder: Binder,
  node: Call,
  { overloads, withinGroup }: AggregateDeclaration,
  operands: readonly Expression[],
): { expression: Expression; descending: boolean; nullsFirst: boolean }[] {
  const { shapes, source } = binder.statement;
  if (withinGroup) return node.withinGroup![0].descending ? [{ ...node.withinGroup![0], expression: operands[0] }] : [];
  const keys = (node.orderBy ?? []).map((item) => ({ ...item, expression: settle(binder.bind(item.expression)) }));
  if (!overloads.every(({ ordered }) => ordered)) return [];
  if (!node.distinct) return keys;
  if (keys.some(({ expression }) => operands.every((operand) => shapes.of(operand).id !== shapes.of(expression).id))) {
    throw source.error("invalid_query", "With DISTINCT, an aggregate can be ordered only by its own operands", node);
  }
  // PostgreSQL finds distinct values by sorting them, and queries have come to rely on that order.
  return keys.length > 0 ? keys : [{ expression: operands[0], descending: false, nullsFirst: false }];
}

function bindFilter(binder: Binder, { filter }: Call): Expression | undefined {
  if (!filter) return undefined;
  const { statement } = binder, condition = binder.bind(filter);
  if (fits(condition.type, "boolean")) return coerce(statement, condition, "boolean");
  throw statement.source.error("type_mismatch", `Expected boolean in FILTER, but found ${condition.type}`, filter);
}
