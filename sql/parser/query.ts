import type { Variables } from "../../engine/variables.ts";
import { MAX_COMMON_TABLES, MAX_NESTING } from "../limits.ts";
import { Source } from "../source.ts";
import type { BodySyntax, CommonTable, QueryNode, QuerySyntax, SelectItem, SyntaxOf } from "../syntax.ts";
import { parseOrderBy, parseWindow } from "./call.ts";
import { Cursor } from "./cursor.ts";
import { parseExpression, parseExpressions } from "./expression.ts";
import { parseColumnNames, parseFrom } from "./from.ts";

/**
 * Reads one statement. With `variables`, each `${NAME}` in it is one value.
 * @throws {SamovarError} `syntax_error` or `limit_exceeded`, with the line and column.
 */
export function parseQuery(text: string, variables?: Variables): QuerySyntax {
  const cursor = new Cursor(new Source(text), variables);
  const explain = cursor.accept("explain") ? parseExplainMode(cursor) : undefined;
  const query = parseQueryNode(cursor);
  while (cursor.accept(";"));
  cursor.expectEnd("query");
  return { text, query, explain, tables: cursor.tables, valueCount: cursor.valueCount };
}

function parseExplainMode(cursor: Cursor): QuerySyntax["explain"] {
  return cursor.accept("analyze") || cursor.accept("(", "analyze", ")") ? "analyze" : "plan";
}

/** What may follow a query's parentheses within a larger query, and never within an expression or a join. */
const AFTER_OPERAND = new Set(["union", "intersect", "except", "order", "limit", "offset", "fetch", ")"]);

export function seesQuery(cursor: Cursor, ahead = 0): boolean {
  for (; cursor.peek(ahead).key === "("; ahead++) {
    if (ahead > MAX_NESTING || !AFTER_OPERAND.has(cursor.peekPast(ahead).key)) return false;
  }
  const { key } = cursor.peek(ahead);
  return key === "select" || key === "with" || (key === "values" && cursor.peek(ahead + 1).key === "(");
}

export function parseQueryNode(cursor: Cursor): QueryNode {
  return cursor.nested(() => {
    const first = cursor.peek(), inReach = cursor.commonTables.length;
    const parts = { with: parseWith(cursor), body: parseUnions(cursor), orderBy: parseOrderBy(cursor) };
    const limits = parseLimits(cursor);
    cursor.commonTables.length = inReach;
    return { kind: "query", ...parts, ...limits, ...cursor.since(first) };
  });
}

function parseWith(cursor: Cursor): CommonTable[] {
  if (!cursor.accept("with")) return [];
  const recursive = cursor.accept("recursive");
  return cursor.list(() => {
    const first = cursor.peek();
    const alias = { name: cursor.name("a name"), columns: parseColumnNames(cursor), ...cursor.since(first) };
    cursor.expect("as");
    const materialized = !cursor.accept("not", "materialized") && cursor.accept("materialized");
    if (cursor.commonTables.length >= MAX_COMMON_TABLES) {
      throw cursor.source.error("limit_exceeded", `WITH may define at most ${MAX_COMMON_TABLES} tables`, alias);
    }
    if (recursive) cursor.commonTables.push(alias.name.toLowerCase());
    const query = cursor.parenthesized(parseQueryNode);
    if (!recursive) cursor.commonTables.push(alias.name.toLowerCase());
    return { alias, recursive, materialized, query, ...cursor.since(first) };
  });
}

function parseUnions(cursor: Cursor): BodySyntax {
  return parseSetOperations(cursor, ["union", "except"], () => parseSetOperations(cursor, ["intersect"], parseBody));
}

function parseSetOperations(
  cursor: Cursor,
  operators: SyntaxOf<"set-operation">["operator"][],
  parseOperand: (cursor: Cursor) => BodySyntax,
): BodySyntax {
  for (let left = parseOperand(cursor);;) {
    const { start, end } = cursor.peek();
    const operator = cursor.acceptOneOf(...operators);
    if (!operator) return left;
    const all = cursor.acceptOneOf("all", "distinct") === "all";
    left = { kind: "set-operation", operator, all, left, right: parseOperand(cursor), start, end };
  }
}

function parseBody(cursor: Cursor): BodySyntax {
  const first = cursor.peek();
  if (cursor.sees("(")) return cursor.parenthesized(parseQueryNode);
  if (cursor.accept("values")) {
    return { kind: "values", rows: cursor.list(() => cursor.parenthesized(parseExpressions)), ...cursor.since(first) };
  }
  cursor.expect("select");
  const distinctOn = cursor.accept("distinct", "on") ? cursor.parenthesized(parseExpressions) : [];
  return {
    kind: "select",
    distinctOn,
    distinct: distinctOn.length === 0 && cursor.acceptOneOf("distinct", "all") === "distinct",
    items: cursor.list(parseSelectItem),
    from: cursor.accept("from") ? parseFrom(cursor) : undefined,
    where: cursor.accept("where") ? parseExpression(cursor) : undefined,
    groupBy: cursor.accept("group") ? (cursor.expect("by"), parseExpressions(cursor)) : [],
    having: cursor.accept("having") ? parseExpression(cursor) : undefined,
    windows: cursor.accept("window") ? cursor.list(parseNamedWindow) : [],
    ...cursor.since(first),
  };
}

function parseSelectItem(cursor: Cursor): SelectItem {
  const first = cursor.peek();
  const expression = parseExpression(cursor);
  return { expression, ...cursor.since(first), alias: expression.kind === "star" ? undefined : cursor.alias() };
}

function parseNamedWindow(cursor: Cursor): SyntaxOf<"select">["windows"][number] {
  const name = cursor.name("a name");
  cursor.expect("as");
  return { name, window: parseWindow(cursor) };
}

/** LIMIT or FETCH, and OFFSET, in either order. */
function parseLimits(cursor: Cursor): Pick<QueryNode, "limit" | "offset"> {
  let offset = parseOffset(cursor), limit: QueryNode["limit"];
  if (cursor.accept("limit")) {
    limit = cursor.accept("all") ? undefined : parseExpression(cursor);
    if (limit && !offset && cursor.accept(",")) [offset, limit] = [limit, parseExpression(cursor)];
  } else if (cursor.accept("fetch")) {
    cursor.expectOneOf("first", "next");
    const { key, start, end } = cursor.peek();
    limit = key === "row" || key === "rows" ? { kind: "number", text: "1", start, end } : parseExpression(cursor);
    cursor.expectOneOf("rows", "row");
    cursor.expect("only");
  }
  return { limit, offset: offset ?? parseOffset(cursor) };
}

function parseOffset(cursor: Cursor): QueryNode["offset"] {
  if (!cursor.accept("offset")) return undefined;
  const offset = parseExpression(cursor);
  cursor.acceptOneOf("rows", "row");
  return offset;
}
