import type { Expression } from "../engine/expression.ts";
import type { Plan } from "../engine/plan.ts";
import { columnType, type Field, type Type } from "../engine/types.ts";
import { Binder, type Clause } from "./binder/binder.ts";
import { Grouping } from "./binder/grouping.ts";
import type { Output } from "./binder/outputs.ts";
import { Scope } from "./binder/scope.ts";
import { Statement } from "./binder/statement.ts";
import { castTo } from "./build.ts";
import { foldExpression } from "./optimizer/fold_constants.ts";
import { optimize } from "./optimizer/mod.ts";
import { Cursor } from "./parser/cursor.ts";
import { parseExpression } from "./parser/expression.ts";
import { projected, scanOf } from "./planner/nodes.ts";
import { Source } from "./source.ts";

export interface ExpressionScope {
  readonly fields: readonly Field[];
  readonly timeZone: string;
  /** The value of `${NAME}`: null for a parameter without one, undefined for an unknown name. */
  variable?(name: string): string | null | undefined;
}

/**
 * An expression over `scope.fields`, widened to `expected` if that is given.
 * @throws {SamovarError} With the line and column within the text.
 */
export function bindExpression(text: string, scope: ExpressionScope, expected?: Type): Expression {
  return foldExpression(bindText(text, scope, {}, expected), scope.timeZone);
}

/**
 * A plan that gives the `by` fields, then each expression over aggregates. Its scan's `columns` index `scope.fields`.
 * Each expression is bound inside `within`, so that the caller can say which one an error is in.
 */
export function bindAggregation(
  by: readonly string[],
  aggregates: readonly { name: string; text: string }[],
  scope: ExpressionScope,
  within: <T>(name: string, bind: () => T) => T,
): Plan {
  const grouping = new Grouping(`"by"`);
  const keys = by.map((name): Output => {
    const { statement, columns } = startBinding(name, scope);
    const node = { kind: "column", name, start: 0, end: name.length } as const;
    const column = columns.find(node) ?? columns.refuse(node);
    const expression: Expression = { kind: "column", type: column.type, index: column.index };
    grouping.addKey(statement, expression, node);
    return { name: column.name, expression: grouping.lift(expression) };
  });
  const results = aggregates.map(({ name, text }): Output => ({
    name,
    expression: within(name, () => grouping.lift(bindText(text, scope, { grouping, allowsAggregates: true }))),
  }));
  return optimize(projected(grouping.plan(scanOf("input", scope.fields)), [...keys, ...results]), scope.timeZone);
}

function bindText(text: string, scope: ExpressionScope, rules: Partial<Clause>, expected?: Type): Expression {
  const { statement, columns } = startBinding(text, scope);
  const cursor = new Cursor(statement.source, (name) => scope.variable?.(name));
  const node = parseExpression(cursor);
  cursor.expectEnd("expression");
  const bound = new Binder(statement, { name: "this expression", scope: columns, ...rules }).expression(node, expected);
  return castTo(columnType(bound.type), bound);
}

function startBinding(text: string, { fields, timeZone }: ExpressionScope): { statement: Statement; columns: Scope } {
  const source = new Source(text);
  return { statement: new Statement(source, { timeZone }), columns: new Scope(source, [{ fields }]) };
}
