import { type ErrorCode, quoted, SamovarError } from "../../engine/errors.ts";
import type { Expression } from "../../engine/expression.ts";
import type { Type } from "../../engine/types.ts";
import { coalesce, condition, isNull, literal } from "../build.ts";
import { COMPARISONS } from "../conditions.ts";
import type { ExpressionSyntax, SyntaxOf } from "../syntax.ts";
import {
  arrayOfQuery,
  bindAnyElement,
  bindArray,
  bindArrayAggregate,
  bindArrayCast,
  bindArrayConcatenation,
  givesArray,
} from "./array.ts";
import { bindCall, bindParameterSetting } from "./call.ts";
import { bindCast, bindInterval, isTextType } from "./cast.ts";
import { bindBareFunction, bindIdentifierCast, spelledOut } from "./catalog_function.ts";
import {
  coerce,
  fits,
  isUntypedNull,
  keepingNullUntyped,
  numberLiteral,
  type Operand,
  settle,
  unify,
} from "./coercion.ts";
import { applyFunction, applyOperator } from "./functions.ts";
import type { Grouping } from "./grouping.ts";
import type { Outputs } from "./outputs.ts";
import { bindPlaceholder, withValueWritten } from "./placeholder.ts";
import { compareRows } from "./rows.ts";
import type { Scope } from "./scope.ts";
import type { Statement } from "./statement.ts";
import { bindOuterAggregate, bindSubquery, type PlanSubquery } from "./subquery.ts";
import { bindWindowCall, isWindowCall, type NamedWindows } from "./window.ts";

/** Where an expression stands, which decides what it may name. */
export interface Clause {
  /** For messages, such as `WHERE`. */
  readonly name: string;
  readonly scope: Scope;
  /** The query's aggregates; absent where there is no query, and in LIMIT. */
  readonly grouping?: Grouping;
  readonly allowsAggregates?: boolean;
  /** The select list, whose aliases serve where no column has the name. */
  readonly outputs?: Outputs;
  /** Present where window functions are allowed. */
  readonly windows?: NamedWindows;
  /** Present where subqueries are allowed. */
  readonly planSubquery?: PlanSubquery;
  /** No row can ever reach it, because it reads a catalog table that is always empty. */
  readonly rowless?: boolean;
  /** Parts that are bound already. */
  readonly bound?: ReadonlyMap<ExpressionSyntax, Operand>;
}

/** What tools' queries meet when they use PostgreSQL's own functions and types. */
const UNSUPPORTED: readonly ErrorCode[] = ["not_supported", "undefined_function", "type_mismatch"];

/** Gives expressions their columns, types and conversions. */
export class Binder {
  constructor(readonly statement: Statement, readonly clause: Clause, public depth = 0) {}

  /** A whole expression, counted against the statement's limits. */
  expression(node: ExpressionSyntax, expected?: Type): Expression {
    const bound = expected ? this.#as(expected, node, this.clause.name) : settle(this.bind(node));
    return this.statement.admit(bound, node);
  }

  /** A binder for part of the current expression, under other rules. */
  within(changes: Partial<Clause>): Binder {
    return new Binder(this.statement, { ...this.clause, ...changes }, this.depth);
  }

  /** A binder that does not bind this part again. */
  knowing(node: ExpressionSyntax, operand: Operand): Binder {
    return this.within({ bound: new Map(this.clause.bound).set(node, operand) });
  }

  /** Part of an expression. */
  bind(node: ExpressionSyntax): Operand {
    this.statement.checkDepth(++this.depth, node);
    const bound = this.clause.bound?.get(node) ??
      keepingNullUntyped(this.clause.rowless ? this.#bindOrFold(node) : this.#bind(node), node);
    this.depth--;
    return bound;
  }

  bindAll(nodes: readonly ExpressionSyntax[]): Operand[] {
    return nodes.map((node) => this.bind(node));
  }

  /** What is never evaluated need not be supported. An aggregate over no rows does have a value. */
  #bindOrFold(node: ExpressionSyntax): Operand {
    const { depth, clause: { allowsAggregates, grouping } } = this;
    try {
      return this.#bind(node);
    } catch (error) {
      const hasValue = allowsAggregates && grouping?.isEmpty === false;
      if (hasValue || !(error instanceof SamovarError && UNSUPPORTED.includes(error.code))) throw error;
      this.depth = depth;
      return { kind: "untyped", type: "unknown", text: null, at: node };
    }
  }

  #bind(node: ExpressionSyntax): Operand {
    const { statement } = this, { source } = statement;
    switch (node.kind) {
      case "null":
      case "string":
        return { kind: "untyped", type: "unknown", text: node.kind === "null" ? null : node.text, at: node };
      case "boolean":
        return literal("boolean", node.value);
      case "number":
        return numberLiteral(statement, node);
      case "column":
        return this.#column(node);
      case "unary":
        return this.#unary(node);
      case "binary":
        if (node.left.kind === "row" && COMPARISONS.has(node.operator)) {
          return compareRows(this, node.left, node.operator, [node.right]);
        }
        if (givesArray(node)) return bindArrayConcatenation(this, node);
        return bindParameterSetting(statement, withValueWritten(statement, node)) ??
          applyOperator(statement, node.operator, [this.bind(node.left), this.bind(node.right)], node);
      case "and":
      case "or": {
        const operands = node.operands.map((operand) => this.#as("boolean", operand, node.kind.toUpperCase()));
        return { kind: node.kind, type: "boolean", operands };
      }
      case "is":
        return this.#is(node);
      case "is-distinct": {
        const [left, right] = unify(statement, this.bindAll([node.left, node.right]), "IS DISTINCT FROM", node);
        return coalesce([condition("<>", left, right), condition("<>", isNull(left), isNull(right))]);
      }
      case "between": {
        const [operand, low, high] = this.bindAll([node.operand, node.low, node.high]);
        const operands = [
          applyFunction(statement, ">=", [operand, low], node, "BETWEEN"),
          applyFunction(statement, "<=", [operand, high], node, "BETWEEN"),
        ];
        return { kind: "and", type: "boolean", operands };
      }
      case "in-list": {
        if (node.operand.kind === "row") return compareRows(this, node.operand, "=", node.list);
        const [operand, ...list] = unify(statement, this.bindAll([node.operand, ...node.list]), "IN", node);
        return { kind: "in", type: "boolean", operand, list };
      }
      case "case": {
        const choice = this.choice(node, "CASE"), results = [node.otherwise, ...node.branches.map(({ then }) => then)];
        // With nothing but NULL to give, it takes its type from where it stands.
        const givesNull = results.every((result) => !result || result.kind === "null");
        return givesNull ? { kind: "untyped", type: "unknown", text: null, at: node } : choice;
      }
      case "cast":
        if (givesArray(node)) return bindArrayCast(this, node);
        return bindIdentifierCast(this, node) ??
          bindCast(statement, this.bind(isTextType(node.type) ? spelledOut(node.operand) : node.operand), node.type);
      case "array":
        return bindArray(this, node);
      case "array-query":
        return this.bind(arrayOfQuery(node));
      case "any-element":
        return bindAnyElement(this, node);
      case "call":
        if (node.name === "array_agg") return bindArrayAggregate(this, node);
        return isWindowCall(node) ? bindWindowCall(this, node) : bindOuterAggregate(this, node) ?? bindCall(this, node);
      case "star":
        throw source.error("syntax_error", "* stands only by itself in the select list, or in COUNT(*)", node);
      case "interval":
        return bindInterval(statement, node);
      case "placeholder":
        return bindPlaceholder(statement, node);
      case "any":
      case "exists":
      case "subquery":
        return bindSubquery(this, node);
      case "row":
        throw source.unsupported("A row outside a comparison or IN", node);
    }
  }

  /** A CASE, or something that means one. */
  choice(node: SyntaxOf<"case">, what: string): Expression {
    const { statement } = this;
    const given = node.operand && this.bind(node.operand);
    const subject = given && (isUntypedNull(given) ? given : settle(given));
    const conditions = node.branches.map(({ when }) =>
      subject ? applyOperator(statement, "=", [subject, this.bind(when)], when) : this.#as("boolean", when, what)
    );
    const written = [node.otherwise ?? { ...node, kind: "null" as const }, ...node.branches.map(({ then }) => then)];
    const [otherwise, ...results] = unify(statement, this.bindAll(written), what, node);
    const branches = conditions.map((when, i) => ({ when, then: results[i] }));
    return { kind: "case", type: otherwise.type, branches, otherwise };
  }

  #as(type: Type, node: ExpressionSyntax, what: string): Expression {
    const operand = this.bind(node);
    if (fits(operand.type, type)) return coerce(this.statement, operand, type);
    throw this.statement.source.error("type_mismatch", `Expected ${type} in ${what}, but found ${operand.type}`, node);
  }

  #column(node: SyntaxOf<"column">): Expression {
    const { scope, outputs } = this.clause;
    const found = this.#findColumn(node);
    if (found) return found;
    const output = outputs?.named(node);
    return output ? this.output(output, node) : bindBareFunction(this, node) ?? scope.refuse(node, outputs?.all);
  }

  /** The nearest column of this name, in this query or in one around it. */
  #findColumn(node: SyntaxOf<"column">): Expression | undefined {
    const { scope, grouping } = this.clause, found = scope.find(node);
    if (found) {
      const column: Expression = { kind: "column", type: found.type, index: found.index };
      grouping?.noteColumn(this.statement, column, node.name, node);
      return column;
    }
    if (!scope.outer || scope.claims(node)) return undefined;
    const value = scope.outer.binder.#findColumn(node);
    return value && scope.outer.capture(value);
  }

  /** An item of the select list, named here by alias or position. */
  output(expression: Expression, node: ExpressionSyntax): Expression {
    const { name, grouping, allowsAggregates, windows } = this.clause, { source, shapes } = this.statement;
    const misplacesWindow = !(windows && allowsAggregates) && shapes.of(expression).holdsWindow;
    if (!misplacesWindow && (allowsAggregates || !grouping?.hasAggregate(expression))) return expression;
    const what = misplacesWindow ? "a window function" : "an aggregate";
    const message = `${quoted(source.slice(node))} stands for ${what}, which is not allowed in ${name}`;
    throw source.error("grouping_error", message, node);
  }

  #unary(node: SyntaxOf<"unary">): Expression {
    if (node.operator === "not") return condition("not", this.#as("boolean", node.operand, "NOT"));
    // A plus sign takes text and the same types as a minus sign, and changes nothing.
    const operand = this.bind(node.operand);
    if (node.operator === "+" && operand.type === "string") return operand;
    const negated = applyFunction(this.statement, "negate", [operand], node, node.operator);
    return node.operator === "+" && negated.kind === "call" ? negated.operands[0] : negated;
  }

  #is({ operand, test }: SyntaxOf<"is">): Expression {
    if (test === "null") return isNull(settle(this.bind(operand)));
    const value = this.#as("boolean", operand, `IS ${test.toUpperCase()}`);
    if (test === "unknown") return isNull(value);
    return coalesce([test === "true" ? value : condition("not", value), literal("boolean", false)]);
  }
}
