import type { Expression } from "./expression.ts";
import type { Field, Type, Value } from "./types.ts";

/** A query as a tree of operators, as plain data. Expressions index the fields of their node's input. */
export type Plan =
  | ScanPlan
  | ValuesPlan
  | FilterPlan
  | ProjectPlan
  | AggregatePlan
  | SortPlan
  | DistinctPlan
  | LimitPlan;

interface Node<Kind extends string> {
  readonly kind: Kind;
  /** What the node puts out. */
  readonly fields: readonly Field[];
}

export interface ScanPlan extends Node<"scan"> {
  /** Means something only to whoever supplies the rows. */
  readonly table: string;
  /** Which of the table's columns `fields` are. */
  readonly columns: readonly number[];
}

export interface ValuesPlan extends Node<"values"> {
  readonly rows: readonly (readonly Value[])[];
}

export interface FilterPlan extends Node<"filter"> {
  readonly input: Plan;
  readonly predicate: Expression;
}

export interface ProjectPlan extends Node<"project"> {
  readonly input: Plan;
  readonly expressions: readonly Expression[];
}

export interface AggregateCall {
  /** `count` with no operands is `COUNT(*)`. */
  readonly name: string;
  readonly type: Type;
  readonly operands: readonly Expression[];
  readonly distinct: boolean;
}

/** Puts out the keys, then the aggregates, in the order that groups first appear. With no keys, exactly one row. */
export interface AggregatePlan extends Node<"aggregate"> {
  readonly input: Plan;
  readonly keys: readonly Expression[];
  readonly aggregates: readonly AggregateCall[];
}

export interface SortKey {
  readonly column: number;
  readonly descending: boolean;
  readonly nullsFirst: boolean;
}

/** Stable. With `limit` it is a top-N, whose memory follows the limit and not the input. */
export interface SortPlan extends Node<"sort"> {
  readonly input: Plan;
  readonly keys: readonly SortKey[];
  readonly limit?: number;
}

export interface DistinctPlan extends Node<"distinct"> {
  readonly input: Plan;
}

export interface LimitPlan extends Node<"limit"> {
  readonly input: Plan;
  readonly offset: number;
  /** `Infinity` for an offset alone. */
  readonly count: number;
}

/** The node with each direct input replaced. */
export function mapInputs(plan: Plan, replace: (input: Plan) => Plan): Plan {
  return "input" in plan ? { ...plan, input: replace(plan.input) } : plan;
}

/** The node and everything below it, parents first. */
export function nodesOf(plan: Plan): Plan[] {
  const nodes = [plan];
  mapInputs(plan, (input) => (nodes.push(...nodesOf(input)), input));
  return nodes;
}
