import type { Comparison } from "../engine/subplans.ts";
import type { Span } from "./source.ts";

/** The syntax tree: immutable data, with each node's place in the text. Names are spelt as they were written. */
export type Syntax = ExpressionSyntax | QueryNode | BodySyntax | FromSyntax;
export type SyntaxOf<Kind extends Syntax["kind"]> = Extract<Syntax, { kind: Kind }>;

type Node<Kind extends string, Parts = unknown> = Span & { readonly kind: Kind } & Readonly<Parts>;

/** A parsed statement. */
export interface QuerySyntax {
  readonly text: string;
  readonly query: QueryNode;
  readonly explain?: "plan" | "analyze";
  /** Every table named anywhere in it, but for those of WITH, so that all can be looked up before planning starts. */
  readonly tables: readonly SyntaxOf<"table">[];
  /** How many bound values it takes: the highest position of a placeholder. */
  readonly valueCount: number;
}

export type ExpressionSyntax =
  | Node<"null">
  | Node<"boolean", { value: boolean }>
  | Node<"number", { text: string }>
  | Node<"string", { text: string }>
  | Node<"interval", { text: string; unit?: string }>
  /** `$1`, or the first `?`, has position 1. */
  | Node<"placeholder", { position: number }>
  | Node<"column", { table?: string; name: string }>
  | Node<"star", { table?: string }>
  | Node<"unary", { operator: "not" | "-" | "+"; operand: ExpressionSyntax }>
  | Node<"binary", { operator: string; left: ExpressionSyntax; right: ExpressionSyntax }>
  | Node<"and", { operands: readonly ExpressionSyntax[] }>
  | Node<"or", { operands: readonly ExpressionSyntax[] }>
  | Node<"is", { operand: ExpressionSyntax; test: "null" | "true" | "false" | "unknown" }>
  | Node<"is-distinct", { left: ExpressionSyntax; right: ExpressionSyntax }>
  | Node<"between", { operand: ExpressionSyntax; low: ExpressionSyntax; high: ExpressionSyntax }>
  | Node<"in-list", { operand: ExpressionSyntax; list: readonly ExpressionSyntax[] }>
  /** `operand operator ANY (query)`, which IN and ALL are also read as. */
  | Node<"any", { operator: Comparison; operand: ExpressionSyntax; query: QueryNode }>
  /** `operand operator ANY (array)`, which ALL is also read as. */
  | Node<"any-element", { operator: Comparison; operand: ExpressionSyntax; array: ExpressionSyntax }>
  | Node<"array", { items: readonly ExpressionSyntax[] }>
  | Node<"array-query", { query: QueryNode }>
  | Node<"row", { items: readonly ExpressionSyntax[] }>
  | Node<"exists", { query: QueryNode }>
  | Node<"subquery", { query: QueryNode }>
  | Node<"case", { operand?: ExpressionSyntax; branches: readonly Branch[]; otherwise?: ExpressionSyntax }>
  | Node<"cast", { operand: ExpressionSyntax; type: TypeSyntax }>
  | Node<"call", {
    /** In lower case. */
    name: string;
    operands: readonly ExpressionSyntax[];
    distinct?: boolean;
    /** From `f(x ORDER BY y)`. */
    orderBy?: readonly OrderItem[];
    withinGroup?: readonly OrderItem[];
    filter?: ExpressionSyntax;
    over?: WindowSyntax;
  }>;

export interface Branch {
  readonly when: ExpressionSyntax;
  readonly then: ExpressionSyntax;
}

export interface TypeSyntax extends Span {
  /** In lower case, with one space between words. That of an array ends in `[]`. */
  readonly name: string;
  readonly modifiers: readonly number[];
}

export interface OrderItem {
  readonly expression: ExpressionSyntax;
  readonly descending: boolean;
  readonly nullsFirst: boolean;
}

export interface WindowSyntax extends Span {
  /** The named window that this one is or extends. */
  readonly base?: string;
  readonly partitionBy: readonly ExpressionSyntax[];
  readonly orderBy: readonly OrderItem[];
  readonly frame?: { readonly unit: "rows" | "range" | "groups"; readonly from: FrameBound; readonly to: FrameBound };
}

export interface FrameBound {
  readonly side: "preceding" | "current" | "following";
  /** Absent for UNBOUNDED and CURRENT ROW. */
  readonly distance?: ExpressionSyntax;
}

export type QueryNode = Node<"query", {
  with: readonly CommonTable[];
  body: BodySyntax;
  orderBy: readonly OrderItem[];
  limit?: ExpressionSyntax;
  offset?: ExpressionSyntax;
}>;

export interface CommonTable extends Span {
  readonly alias: Alias;
  readonly recursive: boolean;
  readonly materialized: boolean;
  readonly query: QueryNode;
}

export type BodySyntax =
  | QueryNode
  | Node<"select", {
    distinct: boolean;
    distinctOn: readonly ExpressionSyntax[];
    items: readonly SelectItem[];
    from?: FromSyntax;
    where?: ExpressionSyntax;
    groupBy: readonly ExpressionSyntax[];
    having?: ExpressionSyntax;
    windows: readonly { readonly name: string; readonly window: WindowSyntax }[];
  }>
  | Node<"values", { rows: readonly (readonly ExpressionSyntax[])[] }>
  /** Placed at its operator. */
  | Node<"set-operation", {
    operator: "union" | "intersect" | "except";
    all: boolean;
    left: BodySyntax;
    right: BodySyntax;
  }>;

/** Its span is the expression's, with any parentheses around it. */
export interface SelectItem extends Span {
  readonly expression: ExpressionSyntax;
  readonly alias?: string;
}

export interface Alias extends Span {
  readonly name: string;
  readonly columns: readonly string[];
}

export type FromSyntax =
  /** The schema of `a.b.c` is `a.b`. */
  | Node<"table", { schema?: string; name: string; alias?: Alias }>
  | Node<"derived-table", { query: QueryNode; alias?: Alias }>
  /** Placed at its keyword or comma. */
  | Node<"join", {
    type: "inner" | "left" | "right" | "full" | "cross";
    left: FromSyntax;
    right: FromSyntax;
    natural: boolean;
    on?: ExpressionSyntax;
    using?: readonly string[];
    alias?: Alias;
  }>;
