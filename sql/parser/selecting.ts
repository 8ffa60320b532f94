import type { ExpressionSyntax, FromSyntax, QueryNode } from "../syntax.ts";

/** `SELECT expressions FROM from`, for syntax that means such a query. */
export function selecting(expressions: readonly ExpressionSyntax[], from?: FromSyntax): QueryNode {
  const [{ start, end }] = expressions,
    at = { start, end },
    items = expressions.map((expression) => ({ expression, ...at }));
  const body = {
    kind: "select",
    distinct: false,
    distinctOn: [],
    items,
    from,
    groupBy: [],
    windows: [],
    ...at,
  } as const;
  return { kind: "query", with: [], body, orderBy: [], ...at };
}
