import type { Expression } from "../../engine/expression.ts";
import { literal } from "../build.ts";
import type { ExpressionSyntax, SyntaxOf } from "../syntax.ts";
import type { Binder } from "./binder.ts";
import { applyFunction } from "./functions.ts";

/**
 * JSON has no type of its own, so the way that a value is written decides whether it is nested or quoted. An exact
 * number's digits are JSON too.
 */
export function bindJsonObject(binder: Binder, node: SyntaxOf<"call">): Expression {
  const { statement } = binder, operands = binder.bindAll(node.operands);
  const nested = node.operands.flatMap((operand, position) =>
    givesJson(operand) || ["integer", "decimal"].includes(operands[position].type) ? [position] : []
  );
  if (nested.length === 0) return applyFunction(statement, node.name, operands, node);
  return applyFunction(statement, "json_build_nested", [literal("string", JSON.stringify(nested)), ...operands], node);
}

function givesJson(node: ExpressionSyntax): boolean {
  switch (node.kind) {
    case "binary":
      return node.operator === "->";
    case "cast":
      return node.type.name === "json" || node.type.name === "jsonb";
    case "case":
      return choosesJson([...node.branches.map(({ then }) => then), ...node.otherwise ? [node.otherwise] : []]);
    case "call":
      if (node.name === "coalesce" || node.name === "nullif") return choosesJson(node.operands);
      if (node.name === "iif") return choosesJson(node.operands.slice(1));
      return node.name === "json_build_object" || node.name === "json_extract_path";
    default:
      return false;
  }
}

/** A quoted literal or NULL takes after the other results. */
function choosesJson(results: readonly ExpressionSyntax[]): boolean {
  const typed = results.filter(({ kind }) => kind !== "string" && kind !== "null");
  return typed.length > 0 && typed.every(givesJson);
}
