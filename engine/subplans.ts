import type { Expression } from "./expression.ts";
import type { Plan } from "./plan.ts";
import type { Field } from "./types.ts";

/** The nodes of subqueries and WITH. Their ids and slots are all different within one plan. */
export type Subplan = ApplyPlan | CachedPlan | WithPlan | RecursivePlan | ReferencePlan;

export type Comparison = "=" | "<>" | "<" | "<=" | ">" | ">=";

/** What is asked of a subquery's rows. */
export type SubqueryTest =
  | { readonly kind: "scalar" | "exists" }
  /** `subjects operator ANY (subquery)`, with a subject for each column. Only `=` takes several. */
  | { readonly kind: "any"; readonly operator: Comparison; readonly subjects: readonly Expression[] };

/**
 * Runs `subquery` for each distinct set of `bindings`, which it reads as `outer` expressions. Puts out the input's fields,
 * then the answer, then the text of the error that took the answer's place, if any. A `fail` expression raises that,
 * so a subquery fails only where its answer is used.
 */
export interface ApplyPlan {
  readonly kind: "apply";
  readonly fields: readonly Field[];
  readonly input: Plan;
  readonly subquery: Plan;
  readonly test: SubqueryTest;
  readonly bindings: readonly { readonly slot: number; readonly value: Expression }[];
}

/** Reads its input once however often a subquery runs, and puts out the rows whose keys equal their probes. */
export interface CachedPlan {
  readonly kind: "cached";
  readonly fields: readonly Field[];
  readonly input: Plan;
  /** A probe reads no column. */
  readonly lookups: readonly { readonly key: Expression; readonly probe: Expression }[];
}

/** Puts out `input`, whose references share one evaluation of `definition`. */
export interface WithPlan {
  readonly kind: "with";
  readonly fields: readonly Field[];
  readonly id: number;
  readonly name: string;
  readonly definition: Plan;
  /** Keeps the optimizer from putting the definition in place of its only reference. */
  readonly materialized?: boolean;
  readonly input: Plan;
}

/** Puts out `initial`, then `step` again and again until it gives nothing. Its reference reads the round before. */
export interface RecursivePlan {
  readonly kind: "recursive";
  readonly fields: readonly Field[];
  readonly id: number;
  readonly name: string;
  readonly initial: Plan;
  readonly step: Plan;
  readonly distinct: boolean;
}

/** The rows of the `with` or `recursive` node above it that has this id. */
export interface ReferencePlan {
  readonly kind: "reference";
  readonly fields: readonly Field[];
  readonly id: number;
  readonly name: string;
  /** Which of those rows' columns `fields` are. */
  readonly columns: readonly number[];
}
