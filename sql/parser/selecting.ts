import type { ExpressionSyntax, FromSyntax, QueryNode } from "../syntax.ts";

/** `SELECT expression AS alias FROM from`, for syntax that means such a query. */
export function selecting(
  expression: ExpressionSyntax,
  { alias, from }: { alias?: string; from?: FromSyntax } = {},
): QueryNode {
  const at = { start: expression.start, end: expression.end }, items = [{ expression, alias, ...at }];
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
