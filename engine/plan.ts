import type { Expression } from "./expression.ts";
import type { Subplan } from "./subplans.ts";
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
  | LimitPlan
  | JoinPlan
  | UnionPlan
  | SetOperationPlan
  | WindowPlan
  | Subplan;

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
  /** For ORDER BY in the call: how to sort by each of the last operands, which are its keys. */
  readonly order?: readonly Omit<SortKey, "column">[];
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

/** `semi` keeps the left rows that have a match, once each, and `anti` those that have none. */
export type JoinType = "inner" | "left" | "right" | "full" | "semi" | "anti";

/** An equality between two expressions of one type, each over its own side's fields. */
export interface JoinKey {
  readonly left: Expression;
  readonly right: Expression;
  /** IS NOT DISTINCT FROM. Otherwise a NULL matches nothing. */
  readonly nullsMatch?: boolean;
}

/**
 * Two rows match when all keys are equal and the condition is true. With no keys, every pair is tried.
 *
 * The sides are read in turn until one ends; that one is held in memory and the other streams past it. Rows come in the
 * streamed side's order, each one's matches in the held side's order, and held rows without a match last.
 */
export interface JoinPlan extends Node<"join"> {
  readonly type: JoinType;
  readonly left: Plan;
  readonly right: Plan;
  readonly keys: readonly JoinKey[];
  /** Over the left fields followed by the right fields. */
  readonly condition?: Expression;
  /** Which of the left fields followed by the right fields `fields` are. Only left ones for `semi` and `anti`. */
  readonly columns: readonly number[];
  /** Holds the right side whatever its size, so that rows keep the left side's order. `semi` and `anti` always do. */
  readonly keepsLeftOrder?: boolean;
}

/** UNION ALL: each input's rows in turn. Every input has the types of `fields`. */
export interface UnionPlan extends Node<"union"> {
  readonly inputs: readonly Plan[];
}

/** Puts out left rows, in their order. Both sides have the types of `fields`, and NULL equals NULL. */
export interface SetOperationPlan extends Node<"set-operation"> {
  readonly operation: "intersect" | "except";
  readonly all: boolean;
  readonly left: Plan;
  readonly right: Plan;
}

/** One end of a window frame. It is part of the frame. */
export type FrameBound =
  /** The partition's first row as a start, and its last as an end. */
  | { readonly kind: "unbounded" }
  /**
   * So many rows or groups of peers after the current one: negative for PRECEDING and 0 for CURRENT ROW. RANGE ...
   * CURRENT ROW is 0 groups.
   */
  | { readonly kind: "rows" | "groups"; readonly offset: number }
  /**
   * RANGE with an offset, for a window with one order key. `value` has that key's type and is the key moved by the
   * offset: `key - 5` for 5 PRECEDING, or `key + 5` if descending. A row whose key is NULL reaches only its peers.
   */
  | { readonly kind: "range"; readonly value: Expression };

export interface Frame {
  readonly start: FrameBound;
  readonly end: FrameBound;
}

/** SQL's frame when none is written: up to the current row's last peer. */
export const DEFAULT_FRAME: Frame = { start: { kind: "unbounded" }, end: { kind: "groups", offset: 0 } };

/** A function from `operators/window_functions.ts`, or an aggregate without `distinct`. */
export interface WindowCall extends AggregateCall {
  readonly frame: Frame;
}

export interface WindowOrder extends Omit<SortKey, "column"> {
  readonly expression: Expression;
}

/** Puts out the input's fields and then one for each call, sorted stably by partition (NULLs last) and order. */
export interface WindowPlan extends Node<"window"> {
  readonly input: Plan;
  readonly partition: readonly Expression[];
  readonly order: readonly WindowOrder[];
  readonly calls: readonly WindowCall[];
}

/** The node with each direct input replaced. */
export function mapInputs(plan: Plan, replace: (input: Plan) => Plan): Plan {
  if (plan.kind === "apply") return { ...plan, input: replace(plan.input), subquery: replace(plan.subquery) };
  if (plan.kind === "with") return { ...plan, definition: replace(plan.definition), input: replace(plan.input) };
  if (plan.kind === "recursive") return { ...plan, initial: replace(plan.initial), step: replace(plan.step) };
  if ("inputs" in plan) return { ...plan, inputs: plan.inputs.map((input) => replace(input)) };
  if ("left" in plan) return { ...plan, left: replace(plan.left), right: replace(plan.right) };
  return "input" in plan ? { ...plan, input: replace(plan.input) } : plan;
}

/** The node and everything below it, parents first. */
export function nodesOf(plan: Plan): Plan[] {
  const nodes: Plan[] = [];
  const visit = (node: Plan): Plan => (nodes.push(node), mapInputs(node, visit));
  visit(plan);
  return nodes;
}
