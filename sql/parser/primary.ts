import type { Branch, ExpressionSyntax } from "../syntax.ts";
import { parseCall, seesCall } from "./call.ts";
import type { Cursor } from "./cursor.ts";
import { parseExpression, parseExpressions } from "./expression.ts";
import type { Token } from "./lexer.ts";
import { parseQueryNode, seesQuery } from "./query.ts";
import { parseType, seesTypedLiteral } from "./type_name.ts";

/** An expression that starts with no operator: a literal, a name, a call, a CASE or parentheses. */
export function parsePrimary(cursor: Cursor): ExpressionSyntax {
  const first = cursor.peek();
  const { kind, text, start, end } = first;
  switch (kind) {
    case "number":
    case "string":
      cursor.next();
      return { kind, text, start, end };
    case "moment":
      return momentLiteral(cursor.next());
    case "placeholder": {
      cursor.next();
      const position = text === "?" ? ++cursor.placeholders : Number(text.slice(1));
      cursor.valueCount = Math.max(cursor.valueCount, position);
      return { kind, position, start, end };
    }
  }
  if (cursor.accept("null")) return { kind: "null", start, end };
  if (cursor.acceptOneOf("true", "false")) return { kind: "boolean", value: first.key === "true", start, end };
  if (cursor.accept("*")) return { kind: "star", start, end };
  if (cursor.sees("case")) return parseCase(cursor);
  if (cursor.accept("cast")) {
    const parts = cursor.parenthesized(() => {
      const operand = parseExpression(cursor);
      cursor.expect("as");
      return { operand, type: parseType(cursor) };
    });
    return { kind: "cast", ...parts, ...cursor.since(first) };
  }
  if (cursor.sees("exists", "(")) {
    cursor.next();
    return { kind: "exists", query: cursor.parenthesized(parseQueryNode), ...cursor.since(first) };
  }
  if (cursor.accept("array", "[")) {
    const items = cursor.sees("]") ? [] : parseExpressions(cursor);
    cursor.expect("]");
    return { kind: "array", items, ...cursor.since(first) };
  }
  if (cursor.sees("array", "(")) {
    cursor.next();
    return { kind: "array-query", query: cursor.parenthesized(parseQueryNode), ...cursor.since(first) };
  }
  if (cursor.sees("[")) {
    throw cursor.source.error("syntax_error", "Expected a date such as [2026/03/29] or [2026/03/29 14:00:00]", first);
  }
  if (cursor.sees("(")) {
    if (!seesQuery(cursor, 1)) {
      const items = cursor.parenthesized(parseExpressions);
      if (cursor.accept(".")) {
        const right = { kind: "string", text: cursor.label(), ...cursor.since(first) } as const;
        return { kind: "binary", operator: ".", left: items[0], right, ...cursor.since(first) };
      }
      return items.length === 1 ? items[0] : { kind: "row", items, ...cursor.since(first) };
    }
    return { kind: "subquery", query: cursor.parenthesized(parseQueryNode), ...cursor.since(first) };
  }
  if (!cursor.seesName()) cursor.fail("an expression");
  return parseNamed(cursor);
}

function parseNamed(cursor: Cursor): ExpressionSyntax {
  const first = cursor.peek();
  const now = { kind: "call", name: "now", operands: [], start: first.start, end: first.end } as const;
  if (cursor.accept("current_timestamp")) return now;
  if (cursor.accept("current_date")) return castTo("date", now);
  if (seesTypedLiteral(cursor)) return parseTypedLiteral(cursor);
  if (seesCall(cursor)) return parseCall(cursor);

  let name = cursor.next().text, table: string | undefined;
  for (let dots = 0; dots < 2 && cursor.accept("."); dots++) {
    table = name;
    if (cursor.accept("*")) return { kind: "star", table, ...cursor.since(first) };
    name = cursor.label();
  }
  return { kind: "column", table, name, ...cursor.since(first) };
}

function parseTypedLiteral(cursor: Cursor): ExpressionSyntax {
  const type = parseType(cursor);
  if (cursor.peek().kind !== "string") cursor.fail("a quoted value");
  const { text, start, end } = cursor.next();
  if (type.name === "interval") {
    const unit = cursor.acceptOneOf("year", "month", "day", "hour", "minute", "second");
    return { kind: "interval", text, unit, ...cursor.since(type) };
  }
  return { kind: "cast", operand: { kind: "string", text, start, end }, type, ...cursor.since(type) };
}

/** `[2026/3/29 14:00:00]` means `TIMESTAMP '2026-03-29 14:00:00'`. */
function momentLiteral({ text, start, end }: Token): ExpressionSyntax {
  const [day, time] = text.split(/[ T]/);
  const date = day.split(/[/-]/).map((part) => part.padStart(2, "0")).join("-");
  return castTo(time ? "timestamp" : "date", { kind: "string", text: time ? `${date} ${time}` : date, start, end });
}

function castTo(name: string, operand: ExpressionSyntax): ExpressionSyntax {
  const { start, end } = operand;
  return { kind: "cast", operand, type: { name, modifiers: [], start, end }, start, end };
}

function parseCase(cursor: Cursor): ExpressionSyntax {
  const first = cursor.next();
  const operand = cursor.sees("when") ? undefined : parseExpression(cursor);
  const branches: Branch[] = [];
  do {
    cursor.expect("when");
    const when = parseExpression(cursor);
    cursor.expect("then");
    branches.push({ when, then: parseExpression(cursor) });
  } while (cursor.sees("when"));
  const otherwise = cursor.accept("else") ? parseExpression(cursor) : undefined;
  cursor.expect("end");
  return { kind: "case", operand, branches, otherwise, ...cursor.since(first) };
}
