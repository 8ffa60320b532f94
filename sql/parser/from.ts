import type { Alias, FromSyntax, SyntaxOf } from "../syntax.ts";
import { parseCall, seesCall } from "./call.ts";
import type { Cursor } from "./cursor.ts";
import { parseExpression } from "./expression.ts";
import { parseQueryNode, seesQuery } from "./query.ts";
import { selecting } from "./selecting.ts";

export function parseFrom(cursor: Cursor): FromSyntax {
  let left = parseJoins(cursor);
  while (cursor.sees(",")) {
    const { start, end } = cursor.next();
    left = { kind: "join", type: "cross", natural: false, left, right: parseJoins(cursor), start, end };
  }
  return left;
}

function parseJoins(cursor: Cursor, left = parseRelation(cursor)): FromSyntax {
  for (;;) {
    const { start, end } = cursor.peek();
    const natural = cursor.accept("natural");
    const type = cursor.acceptOneOf("inner", "cross", "left", "right", "full");
    if (!natural && !type && !cursor.sees("join")) return left;
    if (type === "left" || type === "right" || type === "full") cursor.accept("outer");
    cursor.expect("join");
    const relation = parseRelation(cursor), conditional = !natural && type !== "cross";
    // In `a JOIN b JOIN c ON x ON y`, b and c are joined first.
    const right = conditional ? cursor.nested(() => parseJoins(cursor, relation)) : relation;
    const condition = conditional ? parseCondition(cursor) : {};
    left = { kind: "join", type: type ?? "inner", natural, left, right, ...condition, start, end };
  }
}

function parseCondition(cursor: Cursor): Pick<SyntaxOf<"join">, "on" | "using"> {
  if (cursor.expectOneOf("on", "using") === "on") return { on: parseExpression(cursor) };
  return { using: cursor.sees("(") ? parseColumnNames(cursor) : cursor.fail("a list of columns") };
}

function parseRelation(cursor: Cursor): FromSyntax {
  const first = cursor.peek();
  if (cursor.sees("(")) {
    if (!seesQuery(cursor, 1)) {
      const inner = cursor.nested(() => cursor.parenthesized(parseJoins));
      return inner.kind === "join" ? { ...inner, alias: parseAlias(cursor) ?? inner.alias } : inner;
    }
    const query = cursor.parenthesized(parseQueryNode);
    return { kind: "derived-table", query, ...cursor.since(first), alias: parseAlias(cursor) };
  }
  if (cursor.sees("lateral", "(")) throw cursor.source.unsupported("LATERAL", first);
  if (seesCall(cursor)) return parseFunction(cursor);
  const name = first.kind === "string" ? cursor.next().text : cursor.name("a table");
  let names = cursor.accept(".") ? { schema: name, name: cursor.label() } : { name };
  if ("schema" in names && cursor.accept(".")) names = { schema: `${name}.${names.name}`, name: cursor.label() };
  const table = { kind: "table", ...names, ...cursor.since(first), alias: parseAlias(cursor) } as const;
  if ("schema" in names || !cursor.commonTables.includes(name.toLowerCase())) cursor.tables.push(table);
  return table;
}

/** A function in FROM is the query that selects it, but for the one with several columns, which the catalog holds. */
function parseFunction(cursor: Cursor): FromSyntax {
  const call = parseCall(cursor), { name, start, end } = call, at = { start, end };
  const isNumbered = cursor.accept("with", "ordinality"), given = parseAlias(cursor) ?? { name, columns: [], ...at };
  if (name === "pg_get_keywords" && !isNumbered) {
    const table = { kind: "table", schema: "pg_catalog", name, alias: given, ...at } as const;
    cursor.tables.push(table);
    return table;
  }
  const defaults = isNumbered ? [given.name, "ordinality"] : [given.name];
  const alias = { ...given, columns: [...given.columns, ...defaults.slice(given.columns.length)] };
  const values = { kind: "derived-table", query: selecting([call]), ...at } as const;
  if (!isNumbered) return { ...values, alias };
  const over = { partitionBy: [], orderBy: [], ...at };
  const query = selecting(
    [{ kind: "star", ...at }, { kind: "call", name: "row_number", operands: [], over, ...at }],
    values,
  );
  return { kind: "derived-table", query, alias, ...at };
}

function parseAlias(cursor: Cursor): Alias | undefined {
  const first = cursor.peek();
  const name = cursor.alias();
  return name === undefined ? undefined : { name, columns: parseColumnNames(cursor), ...cursor.since(first) };
}

/** Empty when no parenthesis comes next. */
export function parseColumnNames(cursor: Cursor): string[] {
  return cursor.sees("(") ? cursor.parenthesized(() => cursor.list(() => cursor.name("a column"))) : [];
}
