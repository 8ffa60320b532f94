import type { ParameterType, Signature } from "../../engine/functions/mod.ts";
import type { Expression } from "../../engine/expression.ts";
import type { Type } from "../../engine/types.ts";
import type { Span } from "../source.ts";
import { coerce, fits, isUntypedNull, type Operand, settle } from "./coercion.ts";
import type { Statement } from "./statement.ts";

/** What an untyped literal becomes when nothing else decides, best first. */
const PREFERRED: readonly ParameterType[] = ["string", "number", "timestamp"];
/** The same when every operand is NULL. An integer can still meet any numeric type without changing its arithmetic. */
const PREFERRED_FOR_NULLS: readonly ParameterType[] = ["integer", ...PREFERRED];

/**
 * Picks the overload that needs the least conversion, and converts the operands to it. `label` is the function or operator as
 * a message should show it.
 */
export function resolveOverload(
  statement: Statement,
  overloads: readonly Signature[],
  operands: readonly Operand[],
  { label, at }: { label: string; at: Span },
): { type: Type; operands: Expression[] } {
  let best: Signature | undefined, bestCost = Infinity;
  for (const overload of overloads) {
    const cost = costOf(overload, operands);
    if (cost < bestCost) [best, bestCost] = [overload, cost];
  }
  if (!best) {
    const given = listed(operands.slice(0, 8).map(({ type }) => type));
    const taken = overloads.map(({ parameters }) => listed(parameters));
    const hint = taken.length <= 5 ? `it takes ${taken.join(" or ")}` : "convert with CAST";
    throw statement.source.error("type_mismatch", `Cannot apply ${label} to ${given}; ${hint}`, at);
  }
  return {
    type: best.returns,
    operands: operands.map((operand, i) => {
      const wanted = parameterAt(best, i);
      return wanted === "any" ? settle(operand) : coerce(statement, operand, wanted);
    }),
  };
}

/** Widening a typed operand outweighs every choice of type for an untyped one, and an exact widening is the cheaper. */
function costOf(overload: Signature, operands: readonly Operand[]): number {
  const { parameters, variadic } = overload;
  if (variadic ? operands.length < parameters.length - 1 : operands.length !== parameters.length) return Infinity;
  const preferred = operands.every(isUntypedNull) ? PREFERRED_FOR_NULLS : PREFERRED;
  return operands.reduce((cost, { type }, i) => {
    const wanted = parameterAt(overload, i);
    if (wanted === type || wanted === "any") return cost;
    if (!fits(type, wanted)) return Infinity;
    if (type !== "unknown") return cost + (wanted === "number" ? 200 : 100);
    if (operands.length === 2 && operands[1 - i].type === wanted) return cost;
    return cost + (preferred.indexOf(wanted) + 1 || preferred.length + 1);
  }, 0);
}

function parameterAt({ parameters }: Signature, position: number): ParameterType {
  return parameters[Math.min(position, parameters.length - 1)];
}

function listed(types: readonly string[]): string {
  return `(${types.join(", ")})`;
}
