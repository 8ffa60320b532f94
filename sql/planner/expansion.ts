import { type Expression, mapOperands, operandsOf } from "../../engine/expression.ts";
import type { Plan, WindowPlan } from "../../engine/plan.ts";
import { expressionsOf, mapExpressions } from "../../engine/plan_expressions.ts";
import type { ApplyPlan } from "../../engine/subplans.ts";
import { standsFor } from "../binder/stand_ins.ts";
import { column, unlessFailed } from "../build.ts";
import { conjunctsOf, split } from "../conditions.ts";
import type { Span } from "../source.ts";
import { joinForScalar, semiJoinFor } from "./decorrelation.ts";
import { filtered } from "./nodes.ts";
import { admitPlan, type Planning } from "./planning.ts";

type Call = Extract<Expression, { kind: "call" }>;

/** The node with the subqueries and window functions in its expressions turned into nodes below it. */
export function expanded<Node extends Extract<Plan, { kind: "project" | "aggregate" }>>(
  planning: Planning,
  node: Node,
  at: Span,
): Node {
  const expansion = new Expansion(planning, node.input, at);
  expansion.addWindows(expressionsOf(node));
  return { ...mapExpressions(node, (expression) => expansion.replace(expression)), input: expansion.plan };
}

/** The rows where the predicate is true. They may have more fields after the input's. */
export function filterWithSubqueries(
  planning: Planning,
  input: Plan,
  predicate: Expression | undefined,
  at: Span,
): Plan {
  const [asking, plain] = split(conjunctsOf(predicate), (term) => planning.statement.shapes.of(term).holdsSubquery);
  const expansion = new Expansion(planning, filtered(input, plain), at);
  for (const term of asking) expansion.keepWhere(term);
  return expansion.plan;
}

/** A plan that grows the columns which stand-ins become. */
class Expansion {
  /** By the stand-in's shape. */
  readonly #results = new Map<number, Expression>();
  /** A join within a subquery would be built again for each outer row, where an `apply` remembers. */
  readonly #joins: boolean;

  constructor(private readonly planning: Planning, public plan: Plan, private readonly at: Span) {
    this.#joins = planning.decorrelates && !planning.outer;
  }

  /** `conditional` says that only some rows may evaluate the expression. */
  replace(expression: Expression, conditional = false): Expression {
    const { id, holdsSubquery, holdsWindow } = this.planning.statement.shapes.of(expression);
    if (!holdsSubquery && !holdsWindow) return expression;
    if (!standsFor(expression)) {
      const branches = ["case", "coalesce", "and", "or", "in"].includes(expression.kind);
      let position = 0;
      return mapOperands(expression, (operand) => this.replace(operand, conditional || (branches && position++ > 0)));
    }
    if (!this.#results.has(id)) this.#results.set(id, this.#addSubquery(expression as Call, conditional));
    return this.#results.get(id)!;
  }

  keepWhere(term: Expression): void {
    const negated = term.kind === "call" && term.name === "not", asked = negated ? term.operands[0] : term;
    const apply = this.#joins && standsFor(asked) ? this.#nodeOf(asked as Call, false) as ApplyPlan : undefined;
    const join = apply && semiJoinFor(this.plan, apply, negated);
    if (join) return this.#grow(join);
    const predicate = this.replace(term);
    this.#grow(filtered(this.plan, [predicate]));
  }

  /** Adds one node for all the calls that share a partitioning and an order. */
  addWindows(expressions: readonly Expression[]): void {
    const { shapes } = this.planning.statement, found = new Map<number, Call>();
    const collect = (expression: Expression): void => {
      const { id, holdsWindow } = shapes.of(expression);
      if (standsFor(expression) === "window") found.set(id, expression as Call);
      else if (holdsWindow) operandsOf(expression).forEach(collect);
    };
    expressions.forEach(collect);
    this.planning.statement.checkWidth(found.size, "window functions", this.at);
    const pending = [...found].map(([id, call]) => ({ id, node: this.#nodeOf(call, false) as WindowPlan }));
    const alike = Map.groupBy(pending, ({ node: { partition, order } }) =>
      JSON.stringify([
        partition.map((key) => shapes.of(key).id),
        order.map((key) => ({ ...key, expression: shapes.of(key.expression).id })),
      ]));
    for (const group of alike.values()) {
      const input = this.plan, calls = group.map(({ node }) => node.calls[0]);
      const fields = [...input.fields, ...calls.map(({ name, type }) => ({ name, type }))];
      this.#grow({ ...group[0].node, fields, input, calls });
      group.forEach(({ id }, i) => this.#results.set(id, column(fields, input.fields.length + i)));
    }
  }

  #addSubquery(call: Call, conditional: boolean): Expression {
    const apply = this.#nodeOf(call, conditional) as ApplyPlan, input = this.plan;
    const join = this.#joins && !conditional && joinForScalar(input, apply);
    if (join) {
      this.#grow(join.plan);
      return join.result;
    }
    const fields = [...input.fields, { name: "subquery", type: call.type }, { name: "error", type: "string" } as const];
    this.#grow({ ...apply, fields, input });
    return unlessFailed(column(fields, fields.length - 1), column(fields, fields.length - 2));
  }

  #nodeOf({ name, operands }: Call, conditional: boolean): Plan {
    return this.planning.statement.standIns.nodeOf(name, operands.map((operand) => this.replace(operand, conditional)));
  }

  #grow(plan: Plan): void {
    this.plan = admitPlan(this.planning.statement, plan, this.at);
  }
}
