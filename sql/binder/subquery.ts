import type { Expression } from "../../engine/expression.ts";
import { aggregateOverloadsOf } from "../../engine/operators/aggregates.ts";
import type { Plan } from "../../engine/plan.ts";
import { dependenciesOf } from "../../engine/plan_expressions.ts";
import type { ApplyPlan, SubqueryTest } from "../../engine/subplans.ts";
import { column } from "../build.ts";
import { converted } from "../planner/nodes.ts";
import type { ExpressionSyntax, QueryNode, SyntaxOf } from "../syntax.ts";
import type { Binder } from "./binder.ts";
import { unify } from "./coercion.ts";
import { NO_INPUT } from "./stand_ins.ts";

export type PlanSubquery = (query: QueryNode, outer: Correlation) => Plan;

/** A subquery's link to the expression that it stands in, and the values that it takes from there. */
export class Correlation {
  readonly #bindings = new Map<number, ApplyPlan["bindings"][number]>();

  constructor(readonly binder: Binder) {}

  get bindings(): ApplyPlan["bindings"] {
    return [...this.#bindings.values()];
  }

  /** What the subquery calls a value of the query around it. */
  capture(value: Expression): Expression {
    if (value.kind === "outer") return value;
    const { statement } = this.binder, { id } = statement.shapes.of(value);
    if (!this.#bindings.has(id)) this.#bindings.set(id, { slot: statement.newId(), value });
    return { kind: "outer", type: value.type, slot: this.#bindings.get(id)!.slot };
  }
}

export function bindSubquery(binder: Binder, node: SyntaxOf<"subquery" | "exists" | "any">): Expression {
  const { statement, clause } = binder, { source } = statement;
  if (!clause.planSubquery) throw source.unsupported(`A subquery in ${clause.name}`, node.query);
  const operand = node.kind === "any" ? node.operand : undefined;
  const subjects = binder.bindAll(operand?.kind === "row" ? operand.items : operand ? [operand] : []);
  const outer = new Correlation(binder);
  let subquery = clause.planSubquery(node.query, outer);
  const { fields } = subquery, width = Math.max(subjects.length, 1);
  if (node.kind !== "exists" && fields.length !== width) {
    const message = `This subquery must give ${width === 1 ? "one column" : `${width} columns`}, not ${fields.length}`;
    throw source.error("invalid_query", message, node.query);
  }
  let test: SubqueryTest = { kind: node.kind === "exists" ? "exists" : "scalar" };
  if (node.kind === "any") {
    if (width > 1 && node.operator !== "=") throw source.unsupported("This comparison of a row with a subquery", node);
    const pairs = subjects.map((subject, i) => unify(statement, [subject, column(fields, i)], "A comparison", node));
    subquery = converted(subquery, pairs.map(([, member]) => member));
    test = { kind: "any", operator: node.operator, subjects: pairs.map(([subject]) => subject) };
  }
  const text = source.slice(node), unique = text.includes("?") || dependenciesOf(subquery).volatile;
  return statement.standIns.for(
    { kind: "apply", fields: [], input: NO_INPUT, subquery, test, bindings: outer.bindings },
    test.kind === "scalar" ? fields[0].type : "boolean",
    // The same text means the same in the same scope, which lets GROUP BY and ORDER BY repeat a selected subquery.
    `${clause.scope.id} ${unique ? node.start : ""} ${JSON.stringify(test, ["kind", "operator"])} ${text}`,
  );
}

/** An aggregate that reads only columns of a query further out belongs to that query. Gives nothing for other calls. */
export function bindOuterAggregate({ clause: { scope } }: Binder, node: SyntaxOf<"call">): Expression | undefined {
  const { outer } = scope;
  if (!outer || aggregateOverloadsOf(node.name).length === 0) return undefined;
  const names = namesIn(node);
  const isOuter = names.length > 0 && names.every((name) => name.kind === "column" && !scope.claims(name));
  return isOuter ? outer.capture(outer.binder.expression(node)) : undefined;
}

/** The columns, stars and subqueries in a piece of syntax. */
function namesIn(root: ExpressionSyntax): SyntaxOf<"column" | "star" | "query">[] {
  const names: SyntaxOf<"column" | "star" | "query">[] = [];
  for (const parts: unknown[] = [root]; parts.length > 0;) {
    const part = parts.pop() as typeof names[number] | undefined;
    if (typeof part !== "object") continue;
    if (["column", "star", "query"].includes(part.kind)) names.push(part);
    else for (const inner of Object.values(part)) parts.push(inner);
  }
  return names;
}
