import { type Expression, operandsOf } from "../expression.ts";
import { functionNamed } from "../functions/mod.ts";

export interface Traits {
  /** The only column that is read. */
  readonly reads: number | "none" | "several";
  readonly volatile: boolean;
  readonly readsNow: boolean;
}

const known = new WeakMap<Expression, Traits>();

/** What an expression's value depends on. */
export function traitsOf(expression: Expression): Traits {
  let traits = known.get(expression);
  if (traits) return traits;
  const declaration = expression.kind === "call" ? functionNamed(expression.name) : undefined;
  traits = {
    reads: expression.kind === "column" ? expression.index : "none",
    volatile: declaration?.volatile ?? false,
    readsNow: declaration?.readsNow ?? false,
  };
  for (const operand of operandsOf(expression)) traits = combine(traits, traitsOf(operand));
  known.set(expression, traits);
  return traits;
}

function combine(a: Traits, b: Traits): Traits {
  return {
    reads: a.reads === "none" ? b.reads : b.reads === "none" || a.reads === b.reads ? a.reads : "several",
    volatile: a.volatile || b.volatile,
    readsNow: a.readsNow || b.readsNow,
  };
}
