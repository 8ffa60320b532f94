import type { Expression } from "../../engine/expression.ts";
import type { Plan, WindowPlan } from "../../engine/plan.ts";
import { expressionsOf, mapExpressions } from "../../engine/plan_expressions.ts";
import type { ApplyPlan } from "../../engine/subplans.ts";
import type { Type } from "../../engine/types.ts";

/** A node that adds one result to each row of an input that is not known yet. */
export type Pending = ApplyPlan | WindowPlan;

export const NO_INPUT: Plan = { kind: "values", fields: [], rows: [] };

const STAND_IN = /^#(apply|window) \d+$/;

/** The kind of node that an expression stands in for, if it is a stand-in. */
export function standsFor(expression: Expression): Pending["kind"] | undefined {
  return expression.kind === "call" ? STAND_IN.exec(expression.name)?.[1] as Pending["kind"] | undefined : undefined;
}

/**
 * Subqueries and window functions need plan nodes, which can be placed only when the whole query is bound. Until then
 * each is a call whose operands are its node's expressions, so that aliases and grouping treat it like any other.
 */
export class StandIns {
  readonly #names = new Map<string, string>();
  readonly #nodes = new Map<string, Pending>();

  /** Nodes with equal `likeness` differ only in their expressions. */
  for(node: Pending, type: Type, likeness: string): Expression {
    let name = this.#names.get(likeness);
    if (name === undefined) {
      this.#names.set(likeness, name = `#${node.kind} ${this.#names.size}`);
      this.#nodes.set(name, node);
    }
    return { kind: "call", type, name, operands: expressionsOf(node) };
  }

  /** The stand-in's node, with these for its expressions. */
  nodeOf(name: string, operands: readonly Expression[]): Pending {
    let next = 0;
    return mapExpressions(this.#nodes.get(name)!, () => operands[next++]);
  }
}
