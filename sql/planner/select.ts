import type { Expression } from "../../engine/expression.ts";
import type { Plan, SortKey } from "../../engine/plan.ts";
import { Binder } from "../binder/binder.ts";
import { Grouping } from "../binder/grouping.ts";
import { type Output, Outputs } from "../binder/outputs.ts";
import { Scope } from "../binder/scope.ts";
import { columnsOf } from "../build.ts";
import type { ExpressionSyntax, OrderItem, SelectItem, SyntaxOf } from "../syntax.ts";
import { planFrom, type Planning } from "./from.ts";
import { filtered, projected } from "./nodes.ts";

/** Plans FROM, WHERE, GROUP BY, HAVING, the select list, DISTINCT and ORDER BY, in that order. */
export function planSelect(
  planning: Planning,
  select: SyntaxOf<"select">,
  orderBy: readonly OrderItem[],
  outer?: Scope,
): Plan {
  const { statement } = planning, { source } = statement;
  const from = planFrom(planning, select.from);
  if (select.windows.length > 0) throw source.unsupported("WINDOW", select.windows[0].window);
  const scope = new Scope(source, from.relations, outer);
  const grouping = new Grouping("GROUP BY");

  const itemBinder = new Binder(statement, { name: "SELECT", scope, grouping, allowsAggregates: true });
  const outputs = new Outputs(statement, bindSelectList(itemBinder, select.items));
  const binder = (name: string, allowsAggregates: boolean): Binder =>
    itemBinder.within({ name, allowsAggregates, outputs });
  const where = select.where && binder("WHERE", false).expression(select.where, "boolean");
  for (const key of select.groupBy) grouping.addKey(statement, bindKey(binder("GROUP BY", false), key), key);
  const having = select.having && binder("HAVING", true).expression(select.having, "boolean");
  const { keys, hidden } = bindOrder(binder("ORDER BY", true), orderBy, outputs, select.distinct);

  let plan = filtered(from.plan, where);
  let computed = [...outputs.all, ...hidden];
  if (having || !grouping.isEmpty) {
    computed = computed.map(({ name, expression }) => ({ name, expression: grouping.lift(expression) }));
    plan = filtered(grouping.plan(plan), having && grouping.lift(having));
  }
  plan = projected(plan, computed);
  const { fields } = plan;
  if (select.distinct) plan = { kind: "distinct", fields, input: plan };
  if (keys.length > 0) plan = { kind: "sort", fields, input: plan, keys };
  if (hidden.length === 0) return plan;
  const shown = fields.slice(0, outputs.all.length);
  return { kind: "project", fields: shown, input: plan, expressions: columnsOf(shown) };
}

function bindSelectList(binder: Binder, items: readonly SelectItem[]): Output[] {
  const outputs: Output[] = [];
  for (const item of items) {
    for (const output of bindItem(binder, item)) outputs.push(output);
    binder.statement.checkWidth(outputs.length, "result columns", item);
  }
  return outputs;
}

function bindItem(binder: Binder, item: SelectItem): Output[] {
  const { statement, clause: { scope, grouping } } = binder, node = item.expression;
  if (node.kind === "star") {
    return scope.expand(node.table, node).map(({ name, type, index }) => {
      const expression: Expression = { kind: "column", type, index };
      grouping?.noteColumn(statement, expression, name, node);
      return { name, expression };
    });
  }
  const expression = binder.expression(node);
  const declared = node.kind === "column" ? scope.find(node)?.column.name : undefined;
  return [{ name: item.alias ?? declared ?? statement.source.slice(item), expression }];
}

/** A position in the select list, or an expression. */
function bindKey(binder: Binder, node: ExpressionSyntax): Expression {
  const item = binder.clause.outputs?.positioned(node, binder.clause.name);
  return item ? binder.statement.admit(binder.output(item, node), node) : binder.expression(node);
}

/** The sort keys, over the select list followed by `hidden`: the expressions that only the sort reads. */
function bindOrder(
  binder: Binder,
  items: readonly OrderItem[],
  outputs: Outputs,
  distinct: boolean,
): { keys: SortKey[]; hidden: Output[] } {
  const { statement } = binder, { shapes, source } = statement;
  const columns = new Map(outputs.all.map(({ expression }, column) => [shapes.of(expression).id, column]));
  const hidden: Output[] = [];
  const keys = items.map(({ expression: node, descending, nullsFirst }, i) => {
    statement.checkWidth(i + 1, "sort keys", node);
    // Only here does an alias win over a column of the same name.
    const expression = outputs.named(node) ?? bindKey(binder, node);
    const { id } = shapes.of(expression);
    if (!columns.has(id)) {
      if (distinct) throw source.error("invalid_query", "With DISTINCT, ORDER BY can use only selected columns", node);
      columns.set(id, outputs.all.length + hidden.push({ name: source.slice(node), expression }) - 1);
    }
    return { column: columns.get(id)!, descending, nullsFirst };
  });
  return { keys, hidden };
}
