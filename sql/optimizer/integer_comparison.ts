import type { Expression } from "../../engine/expression.ts";
import type { Decimal } from "../../engine/values/decimal.ts";
import { int64 } from "../../engine/values/int64.ts";
import { condition, literal } from "../build.ts";

const MIRRORED = new Map([["=", "="], ["<>", "<>"], ["<", ">"], ["<=", ">="], [">", "<"], [">=", "<="]]);

/** Turns `qty > 3.5` into `qty > 3`, which is as exact and makes no decimal for each row. */
export function compareAsIntegers(node: Expression): Expression {
  if (node.kind !== "call" || !MIRRORED.has(node.name)) return node;
  const [left, right] = node.operands;
  return narrowed(node.name, left, right) ?? narrowed(MIRRORED.get(node.name)!, right, left) ?? node;
}

function narrowed(operator: string, widened: Expression, bound: Expression): Expression | undefined {
  if (widened.kind !== "cast" || widened.operand.type !== "integer" || widened.type !== "decimal") return undefined;
  if (bound.kind !== "literal" || bound.value === null) return undefined;
  const { units, scale } = bound.value as Decimal;
  const one = 10n ** BigInt(scale), fraction = units % one;
  const floor = units / one - (fraction < 0n ? 1n : 0n);
  if (BigInt.asIntN(64, floor) !== floor) return undefined;
  const compare = (name: string): Expression => condition(name, widened.operand, literal("integer", int64(floor)));
  if (fraction === 0n) return compare(operator);
  if (operator === "=" || operator === "<>") return undefined;
  return compare(operator.startsWith(">") ? ">" : "<=");
}
