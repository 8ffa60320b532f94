import type { Expression } from "../../engine/expression.ts";
import type { Plan } from "../../engine/plan.ts";
import { inputsOf } from "../../engine/plan_expressions.ts";
import { conjunctsOf } from "../conditions.ts";

const UNKNOWN_ROWS = 1000;

/** Guesses how many rows plans give, from the sizes of the tables whose size is known. */
export class Estimates {
  readonly #known = new Map<Plan, number>();

  constructor(private readonly tableRows: ReadonlyMap<string, number | undefined>) {}

  rowsOf(plan: Plan): number {
    let rows = this.#known.get(plan);
    if (rows === undefined) this.#known.set(plan, rows = Math.max(this.#guess(plan), 1));
    return rows;
  }

  #guess(plan: Plan): number {
    switch (plan.kind) {
      case "scan":
        return this.tableRows.get(plan.table) ?? UNKNOWN_ROWS;
      case "values":
        return plan.rows.length;
      case "reference":
        return UNKNOWN_ROWS;
      case "filter":
        return conjunctsOf(plan.predicate).reduce((rows, term) => rows * shareKept(term), this.rowsOf(plan.input));
      case "aggregate":
        return plan.keys.length === 0 ? 1 : this.rowsOf(plan.input) / 10;
      case "limit":
        return Math.min(plan.count, this.rowsOf(plan.input));
      case "union":
        return plan.inputs.reduce((rows, input) => rows + this.rowsOf(input), 0);
      default:
        return "input" in plan
          ? this.rowsOf(plan.input)
          : Math.max(...inputsOf(plan).map((input) => this.rowsOf(input)));
    }
  }
}

export function shareKept(condition: Expression): number {
  if (condition.kind === "in") return Math.min(0.1 * condition.list.length, 0.5);
  return condition.kind === "call" && condition.name === "=" ? 0.1 : 0.5;
}
