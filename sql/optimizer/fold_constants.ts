import { evaluateConstant } from "../../engine/compiler/mod.ts";
import { SamovarError } from "../../engine/errors.ts";
import { type Expression, mapOperands, operandsOf } from "../../engine/expression.ts";
import { functionNamed, overloadsOf } from "../../engine/functions/mod.ts";
import { mapInputs, type Plan } from "../../engine/plan.ts";
import { mapExpressions } from "../../engine/plan_expressions.ts";
import type { Value } from "../../engine/types.ts";
import { converter } from "../../engine/values/convert.ts";
import { standsFor } from "../binder/stand_ins.ts";
import { literal } from "../build.ts";
import { compareAsIntegers } from "./integer_comparison.ts";

/** Works out what no row affects. Whatever fails is left as it is, to fail only if a row reaches it. */
export function foldConstants(plan: Plan, timeZone: string): Plan {
  const node = mapInputs(plan, (input) => foldConstants(input, timeZone));
  return mapExpressions(node, (expression) => foldExpression(expression, timeZone));
}

export function foldExpression(expression: Expression, timeZone: string): Expression {
  if (expression.kind === "literal") return expression;
  const node = mapOperands(expression, (operand) => foldExpression(operand, timeZone));
  if (isStable(node) && operandsOf(node).every(({ kind }) => kind === "literal")) {
    try {
      return literal(node.type, valueOf(node, timeZone));
    } catch (error) {
      if (error instanceof SamovarError) return node;
      throw error;
    }
  }
  if (isNullWhateverTheRow(node)) return literal(node.type, null);
  if (node.kind !== "and" && node.kind !== "or") return compareAsIntegers(node);
  const neutral = node.kind === "and";
  const operands = node.operands.filter((operand) => operand.kind !== "literal" || operand.value !== neutral);
  return operands.length === 1 ? operands[0] : { ...node, operands };
}

/** As in PostgreSQL, the other operands are then not evaluated, so `x / 0 = NULL` is no error. */
function isNullWhateverTheRow(node: Expression): boolean {
  if (node.kind !== "call" || !isStable(node)) return false;
  const hasNull = node.operands.some((operand) => operand.kind === "literal" && operand.value === null);
  return hasNull && overloadsOf(node.name).every(({ acceptsNull }) => !acceptsNull);
}

/** Whether the expression has the same value for every row of every run. */
export function isConstant(expression: Expression): boolean {
  return isStable(expression) && operandsOf(expression).every(isConstant);
}

function isStable(node: Expression): boolean {
  if (node.kind !== "call") return node.kind !== "column" && node.kind !== "outer";
  const declaration = functionNamed(node.name);
  return !standsFor(node) && !declaration?.volatile && !declaration?.readsNow;
}

function valueOf(node: Expression, timeZone: string): Value {
  // A long IN list may need a cast for each item, which is not worth generating code for.
  if (node.kind !== "cast" || node.operand.kind !== "literal") return evaluateConstant(node, { timeZone, now: 0 });
  const { type, value } = node.operand;
  return value === null ? null : converter(type, node.type, node.format)(value, timeZone);
}
