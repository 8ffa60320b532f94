import type { ExpressionSyntax, FrameBound, OrderItem, SyntaxOf, WindowSyntax } from "../syntax.ts";
import type { Cursor } from "./cursor.ts";
import { parseExpression, parseExpressions, POWER } from "./expression.ts";

type Invocation = Pick<SyntaxOf<"call">, "name" | "operands" | "distinct" | "orderBy">;

/** Functions whose operands the standard separates with words. Each becomes a plain call. */
const WORDED = new Map<string, (cursor: Cursor) => Invocation>([
  ["extract", parseExtract],
  ["make_interval", parseMakeInterval],
  ["position", parsePosition],
  ["substring", parseSubstring],
  ["trim", parseTrim],
]);

function seesSchema(cursor: Cursor): boolean {
  return cursor.sees("pg_catalog", ".") || cursor.sees("information_schema", ".");
}

export function seesCall(cursor: Cursor): boolean {
  return cursor.seesName() && cursor.peek(seesSchema(cursor) ? 3 : 1).key === "(";
}

export function parseCall(cursor: Cursor): SyntaxOf<"call"> {
  if (seesSchema(cursor)) cursor.expect(cursor.peek().key, ".");
  const first = cursor.next();
  const name = first.text.toLowerCase();
  const call = cursor.parenthesized(WORDED.get(name) ?? (() => parseOperands(cursor, name)));
  const withinGroup = cursor.accept("within", "group") ? cursor.parenthesized(parseOrderBy) : undefined;
  let filter: ExpressionSyntax | undefined;
  if (cursor.accept("filter", "(", "where")) {
    filter = parseExpression(cursor);
    cursor.expect(")");
  }
  return { kind: "call", ...call, withinGroup, filter, over: parseOver(cursor), ...cursor.since(first) };
}

function parseOperands(cursor: Cursor, name: string): Invocation {
  if (cursor.sees(")")) return { name, operands: [] };
  const distinct = cursor.acceptOneOf("distinct", "all") === "distinct";
  return { name, distinct, operands: parseExpressions(cursor), orderBy: parseOrderBy(cursor) };
}

function parseExtract(cursor: Cursor): Invocation {
  const { kind, start, end } = cursor.peek();
  const text = kind === "string" ? cursor.next().text : cursor.name("a field such as YEAR");
  cursor.expect("from");
  const field = { kind: "string", text: text.toLowerCase(), start, end } as const;
  return { name: "extract", operands: [field, parseExpression(cursor)] };
}

function numberAt(cursor: Cursor, text: string): ExpressionSyntax {
  const { start, end } = cursor.peek();
  return { kind: "number", text, start, end };
}

const INTERVAL_PARTS = ["years", "months", "weeks", "days", "hours", "mins", "secs"];

/** Its operands come in order and then by name, and are 0 if left out. */
function parseMakeInterval(cursor: Cursor): Invocation {
  const operands: ExpressionSyntax[] = [];
  if (!cursor.sees(")")) {
    cursor.list(() => {
      const isNamed = cursor.peek(1).text === "=>";
      const position = isNamed ? INTERVAL_PARTS.indexOf(cursor.peek().key) : operands.length;
      if (!INTERVAL_PARTS[position] || operands[position]) cursor.fail(`one each of ${INTERVAL_PARTS.join(", ")}`);
      if (isNamed) cursor.expect(cursor.peek().key, ">=");
      operands[position] = parseExpression(cursor);
    });
  }
  return { name: "make_interval", operands: INTERVAL_PARTS.map((_, i) => operands[i] ?? numberAt(cursor, "0")) };
}

function parsePosition(cursor: Cursor): Invocation {
  const sought = parseExpression(cursor, POWER.membership);
  cursor.expect("in");
  return { name: "strpos", operands: [parseExpression(cursor), sought] };
}

function parseSubstring(cursor: Cursor): Invocation {
  const operands = parseExpressions(cursor);
  if (operands.length === 1) {
    const after = (word: string): ExpressionSyntax | undefined =>
      cursor.accept(word) ? parseExpression(cursor) : undefined;
    const from = after("from"), count = after("for");
    if (from || count) operands.push(from ?? after("from") ?? numberAt(cursor, "1"), ...count ? [count] : []);
  }
  return { name: "substring", operands };
}

function parseTrim(cursor: Cursor): Invocation {
  const side = cursor.acceptOneOf("both", "leading", "trailing") ?? "both";
  const name = { both: "btrim", leading: "ltrim", trailing: "rtrim" }[side];
  const operands = cursor.sees("from") ? [] : parseExpressions(cursor);
  if (cursor.accept("from")) operands.unshift(parseExpression(cursor));
  return { name, operands };
}

/** Empty when no ORDER BY comes next. */
export function parseOrderBy(cursor: Cursor): OrderItem[] {
  if (!cursor.accept("order")) return [];
  cursor.expect("by");
  return cursor.list(() => {
    const expression = parseExpression(cursor);
    const descending = cursor.acceptOneOf("asc", "desc") === "desc";
    const nullsFirst = cursor.accept("nulls") ? cursor.expectOneOf("first", "last") === "first" : descending;
    return { expression, descending, nullsFirst };
  });
}

function parseOver(cursor: Cursor): WindowSyntax | undefined {
  const first = cursor.peek();
  if (!cursor.accept("over")) return undefined;
  if (cursor.sees("(")) return parseWindow(cursor);
  return { base: cursor.name("a window"), partitionBy: [], orderBy: [], ...cursor.since(first) };
}

export function parseWindow(cursor: Cursor): WindowSyntax {
  const first = cursor.peek();
  const parts = cursor.parenthesized(() => {
    const named = cursor.seesName() && !["partition", "rows", "range", "groups"].includes(cursor.peek().key);
    return {
      base: named ? cursor.next().text : undefined,
      partitionBy: cursor.accept("partition", "by") ? parseExpressions(cursor) : [],
      orderBy: parseOrderBy(cursor),
      frame: parseFrame(cursor),
    };
  });
  return { ...parts, ...cursor.since(first) };
}

function parseFrame(cursor: Cursor): WindowSyntax["frame"] {
  const unit = cursor.acceptOneOf("rows", "range", "groups");
  if (!unit) return undefined;
  if (!cursor.accept("between")) return { unit, from: parseFrameBound(cursor), to: { side: "current" } };
  const from = parseFrameBound(cursor);
  cursor.expect("and");
  return { unit, from, to: parseFrameBound(cursor) };
}

function parseFrameBound(cursor: Cursor): FrameBound {
  if (cursor.accept("current", "row")) return { side: "current" };
  const distance = cursor.accept("unbounded") ? undefined : parseExpression(cursor);
  return { side: cursor.expectOneOf("preceding", "following"), distance };
}
