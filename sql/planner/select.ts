import type { Expression } from "../../engine/expression.ts";
import type { Plan, SortKey } from "../../engine/plan.ts";
import type { Binder } from "../binder/binder.ts";
import { spelledOut } from "../binder/catalog_function.ts";
import { settle } from "../binder/coercion.ts";
import { Grouping } from "../binder/grouping.ts";
import { type Output, Outputs } from "../binder/outputs.ts";
import { NamedWindows } from "../binder/window.ts";
import { column, condition, literal } from "../build.ts";
import type { Span } from "../source.ts";
import type { ExpressionSyntax, OrderItem, SelectItem, SyntaxOf } from "../syntax.ts";
import { expanded, filterWithSubqueries } from "./expansion.ts";
import { planFrom, scopeOf } from "./from.ts";
import { filtered, numbered, picked, projected } from "./nodes.ts";
import type { Branch, Planning } from "./planning.ts";
import { binderFor } from "./query.ts";
import { planSetFunction, setFunctionIn } from "./set_function.ts";

/** How a query's rows are thinned and sorted. Columns index the select list followed by `hidden`. */
interface Arrangement {
  /** The expressions that only the arrangement reads. */
  readonly hidden: readonly Output[];
  readonly distinct: boolean;
  readonly distinctOn: readonly number[];
  readonly keys: readonly SortKey[];
}

/** Plans FROM, WHERE, GROUP BY, HAVING, window functions, the select list, DISTINCT and ORDER BY, in that order. */
export function planSelect(planning: Planning, select: SyntaxOf<"select">, orderBy: readonly OrderItem[]): Branch {
  const { statement } = planning, from = planFrom(planning, select.from);
  const grouping = new Grouping("GROUP BY"), windows = new NamedWindows(statement.source, select.windows);
  const rowBinder = binderFor(planning, "SELECT", scopeOf(planning, from)).within({ rowless: from.rowless });
  const setCall = from.rowless ? undefined : setFunctionIn(select);
  const set = setCall && planSetFunction(planning, rowBinder, setCall, from.plan);
  const itemBinder = (set ? rowBinder.knowing(setCall, set.value) : rowBinder.within({ windows }))
    .within({ grouping, allowsAggregates: true });
  const outputs = new Outputs(statement, bindSelectList(itemBinder, select.items));
  const binder = (name: string, allowsAggregates: boolean): Binder =>
    itemBinder.within({ name, allowsAggregates, outputs, windows: undefined });
  const where = select.where && binder("WHERE", false).expression(select.where, "boolean");
  for (const key of select.groupBy) grouping.addKey(statement, bindKey(binder("GROUP BY", false), key), key);
  const having = select.having && binder("HAVING", true).expression(select.having, "boolean");
  const arrangement = bindArrangement(itemBinder.within({ name: "ORDER BY" }), outputs, orderBy, select);

  const isGrouped = having !== undefined || !grouping.isEmpty;
  if (setCall && isGrouped) throw statement.source.unsupported(`${setCall.name} in a query with groups`, setCall);

  let plan = filterWithSubqueries(planning, set?.plan ?? from.plan, where, select);
  let computed = [...outputs.all, ...arrangement.hidden];
  if (isGrouped) {
    computed = computed.map(({ name, expression }) => ({ name, expression: grouping.lift(expression) }));
    const groups = expanded(planning, grouping.plan(plan), select);
    plan = filterWithSubqueries(planning, groups, having && grouping.lift(having), select);
  }
  const untyped = outputs.all.map((output) => output.untyped);
  const rowless = from.rowless && (!isGrouped || select.groupBy.length > 0);
  return { plan: arrange(planning, plan, computed, arrangement, select), untyped, rowless };
}

/** Sorts the result of something other than a SELECT. */
export function planOrdered(
  planning: Planning,
  input: Plan,
  binder: Binder,
  outputs: readonly Output[],
  orderBy: readonly OrderItem[],
): Plan {
  const arrangement = bindArrangement(binder, new Outputs(planning.statement, outputs), orderBy);
  return arrange(planning, input, [...outputs, ...arrangement.hidden], arrangement, orderBy[0].expression);
}

function arrange(planning: Planning, input: Plan, computed: readonly Output[], how: Arrangement, at: Span): Plan {
  let plan: Plan = expanded(planning, projected(input, computed), at);
  const { fields } = plan, { keys, distinctOn } = how;
  if (how.distinct) plan = { kind: "distinct", fields, input: plan };
  if (distinctOn.length > 0) {
    const order = keys.filter((key) => !distinctOn.includes(key.column))
      .map(({ column: index, ...direction }) => ({ ...direction, expression: column(fields, index) }));
    plan = numbered(plan, distinctOn.map((index) => column(fields, index)), order);
    plan = filtered(plan, [condition("=", column(plan.fields, fields.length), literal("integer", 1))]);
  }
  if (keys.length > 0) plan = { kind: "sort", fields: plan.fields, input: plan, keys };
  return picked(plan, [...fields.keys()].slice(0, fields.length - how.hidden.length));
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
    const columns = scope.expand(node.table, node);
    statement.admitColumns(columns.length, node);
    return columns.map(({ name, type, index }) => {
      const expression: Expression = { kind: "column", type, index };
      grouping?.noteColumn(statement, expression, name, node);
      return { name, expression };
    });
  }
  const operand = binder.bind(spelledOut(node)), expression = statement.admit(settle(operand), node);
  const declared = node.kind === "column" ? scope.find(node)?.name ?? node.name : undefined;
  const untyped = operand.kind === "untyped" ? operand : undefined;
  const short = statement.dialect.shortNames ? shortName(node) : undefined;
  return [{ name: item.alias ?? declared ?? short ?? statement.source.slice(item), expression, untyped }];
}

function shortName(node: ExpressionSyntax): string | undefined {
  if (node.kind === "cast") return shortName(node.operand);
  return node.kind === "call" || node.kind === "column" ? node.name : undefined;
}

/** A position in the select list, or an expression. Here an alias wins over a column of an outer query. */
function bindKey(binder: Binder, node: ExpressionSyntax): Expression {
  const { outputs, scope, name } = binder.clause;
  const item = node.kind === "column" && !scope.claims(node) ? outputs?.named(node) : outputs?.positioned(node, name);
  return item ? binder.statement.admit(binder.output(item, node), node) : binder.expression(node);
}

function bindArrangement(
  around: Binder,
  outputs: Outputs,
  orderBy: readonly OrderItem[],
  { distinct, distinctOn: on }: Pick<SyntaxOf<"select">, "distinct" | "distinctOn"> = {
    distinct: false,
    distinctOn: [],
  },
): Arrangement {
  const binder = around.within({ outputs }), { statement } = binder, { shapes, source } = statement;
  const columns = new Map(outputs.all.map(({ expression }, column) => [shapes.of(expression).id, column]));
  const hidden: Output[] = [];
  const columnFor = (node: ExpressionSyntax, position: number): number => {
    statement.checkWidth(position + 1, "sort keys", node);
    // Only here does an alias win over a column of the same name.
    const expression = outputs.named(node) ?? bindKey(binder, node);
    const { id } = shapes.of(expression);
    if (!columns.has(id)) {
      if (distinct) throw source.error("invalid_query", "With DISTINCT, ORDER BY can use only selected columns", node);
      columns.set(id, outputs.all.length + hidden.push({ name: source.slice(node), expression }) - 1);
    }
    return columns.get(id)!;
  };
  const keys = orderBy.map(({ expression, ...direction }, i) => ({ column: columnFor(expression, i), ...direction }));
  const distinctOn = [...new Set(on.map(columnFor))];
  const leading = [...new Set(keys.map((key) => key.column))].slice(0, distinctOn.length);
  if (!leading.every((index) => distinctOn.includes(index))) {
    throw source.error("invalid_query", "ORDER BY must start with the expressions of DISTINCT ON", on[0]);
  }
  return { hidden, distinct, distinctOn, keys };
}
