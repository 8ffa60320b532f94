import { RESERVED } from "../../wire/names.ts";
import type { Comparison } from "../../engine/subplans.ts";
import type { Span } from "../source.ts";
import type { ExpressionSyntax } from "../syntax.ts";
import type { Cursor } from "./cursor.ts";
import { parsePrimary } from "./primary.ts";
import { parseQueryNode, seesQuery } from "./query.ts";
import { parseType } from "./type_name.ts";

/** How tightly operators bind, in PostgreSQL's order. */
export const POWER = {
  or: 1,
  and: 2,
  not: 3,
  is: 4,
  comparison: 5,
  membership: 6,
  other: 7,
  sum: 8,
  product: 9,
  exponent: 10,
  zone: 11,
  sign: 12,
  cast: 13,
} as const;

const INFIX = new Map<string, number>(([
  ["or", POWER.or],
  ["and", POWER.and],
  ["is isnull notnull", POWER.is],
  ["= <> < <= > >=", POWER.comparison],
  ["between in like ilike regex contains", POWER.membership],
  ["|| ~ ~* !~ !~* -> ->> & | # << >>", POWER.other],
  ["+ -", POWER.sum],
  ["* / %", POWER.product],
  ["^", POWER.exponent],
  [":: [", POWER.cast],
] as const).flatMap(([keys, power]) => keys.split(" ").map((key) => [key, power] as const)));

/** An expression whose operators all bind more tightly than `above`. */
export function parseExpression(cursor: Cursor, above = 0): ExpressionSyntax {
  return cursor.nested(() => {
    const first = cursor.peek();
    let left = parsePrefix(cursor);
    let previous = 0;
    for (let power = nextPower(cursor); power > above; power = nextPower(cursor)) {
      if (power === POWER.comparison && previous === power) cursor.fail("AND or OR between two comparisons");
      left = parseInfix(cursor, left, first, power);
      previous = power;
    }
    return left;
  });
}

export function parseExpressions(cursor: Cursor): ExpressionSyntax[] {
  return cursor.list(parseExpression);
}

function nextPower(cursor: Cursor): number {
  const { key } = cursor.peek();
  if (key === "not") return INFIX.get(cursor.peek(1).key) === POWER.membership ? POWER.membership : 0;
  if (key === "at") return cursor.sees("at", "time", "zone") ? POWER.zone : 0;
  if (key === "operator") return cursor.sees("operator", "(") ? POWER.other : 0;
  if (key === "collate") return seesCollation(cursor) ? POWER.zone : 0;
  return INFIX.get(key) ?? 0;
}

function parsePrefix(cursor: Cursor): ExpressionSyntax {
  const first = cursor.peek();
  if (cursor.accept("~")) {
    return { kind: "call", name: "bit_not", operands: [parseExpression(cursor, POWER.other)], ...cursor.since(first) };
  }
  const operator = cursor.acceptOneOf("not", "-", "+");
  if (!operator) return parsePrimary(cursor);
  const operand = parseExpression(cursor, operator === "not" ? POWER.not : POWER.sign);
  // The sign belongs to the literal, or the smallest integer could not be written.
  if (operator === "-" && operand.kind === "number" && !operand.text.startsWith("-")) {
    return { kind: "number", text: `-${operand.text}`, ...cursor.since(first) };
  }
  return { kind: "unary", operator, operand, ...cursor.since(first) };
}

function parseInfix(cursor: Cursor, left: ExpressionSyntax, first: Span, power: number): ExpressionSyntax {
  const operator = cursor.next().key;
  switch (operator) {
    case "and":
    case "or": {
      const operands = [left];
      do operands.push(parseExpression(cursor, power)); while (cursor.accept(operator));
      return { kind: operator, operands, ...cursor.since(first) };
    }
    case "not":
      return negated(parseInfix(cursor, left, first, power));
    case "is":
      return parseIs(cursor, left, first);
    case "isnull":
    case "notnull": {
      const test: ExpressionSyntax = { kind: "is", operand: left, test: "null", ...cursor.since(first) };
      return operator === "isnull" ? test : negated(test);
    }
    case "between": {
      const low = parseExpression(cursor, power);
      cursor.expect("and");
      return { kind: "between", operand: left, low, high: parseExpression(cursor, power), ...cursor.since(first) };
    }
    case "in": {
      const members = cursor.parenthesized(() =>
        seesQuery(cursor)
          ? { kind: "any", operator: "=", query: parseQueryNode(cursor) } as const
          : { kind: "in-list", list: cursor.sees(")") ? [] : parseExpressions(cursor) } as const
      );
      return { ...members, operand: left, ...cursor.since(first) };
    }
    case "::":
      return { kind: "cast", operand: left, type: parseType(cursor), ...cursor.since(first) };
    case "[": {
      const operands = [left, parseExpression(cursor)];
      cursor.expect("]");
      return { kind: "call", name: "array_element", operands, ...cursor.since(first) };
    }
    case "collate":
      skipCollation(cursor);
      return left;
    case "operator": {
      const named = cursor.parenthesized(() => {
        cursor.accept("pg_catalog", ".");
        return cursor.peek().kind === "symbol" ? cursor.next().key : cursor.fail("an operator");
      });
      return { kind: "binary", operator: named, left, right: parseExpression(cursor, power), ...cursor.since(first) };
    }
    case "at":
      cursor.expect("time", "zone");
      return {
        kind: "call",
        name: "timezone",
        operands: [parseExpression(cursor, power), left],
        ...cursor.since(first),
      };
    default: {
      if (power === POWER.comparison && seesQuantifier(cursor)) {
        return parseQuantified(cursor, operator as Comparison, left, first);
      }
      let right = parseExpression(cursor, power);
      if (operator.endsWith("like") && cursor.accept("escape")) {
        const operands = [right, parseExpression(cursor, power)];
        right = { kind: "call", name: "like_escape", operands, ...cursor.since(right) };
      }
      return { kind: "binary", operator, left, right, ...cursor.since(first) };
    }
  }
}

/** Tells COLLATE from an alias of that name. */
function seesCollation(cursor: Cursor): boolean {
  const { kind, key } = cursor.peek(1);
  return kind === "quoted-name" || (kind === "word" && !RESERVED.has(key));
}

/** All of these mean code-point order, which is the only one. */
const COLLATIONS = ["default", "c", "posix", "ucs_basic"];

function skipCollation(cursor: Cursor): void {
  cursor.accept("pg_catalog", ".");
  const at = cursor.peek();
  if (!COLLATIONS.includes(cursor.label().toLowerCase())) throw cursor.source.unsupported("This collation", at);
}

const OPPOSITES = { "=": "<>", "<>": "=", "<": ">=", "<=": ">", ">": "<=", ">=": "<" } as const;

function seesQuantifier(cursor: Cursor): boolean {
  return ["any", "some", "all"].some((word) => cursor.sees(word, "("));
}

/** A comparison holds for ALL rows when its opposite does not hold for ANY. */
function parseQuantified(
  cursor: Cursor,
  operator: Comparison,
  operand: ExpressionSyntax,
  first: Span,
): ExpressionSyntax {
  const all = cursor.next().key === "all";
  const members = cursor.parenthesized(() =>
    seesQuery(cursor)
      ? { kind: "any", query: parseQueryNode(cursor) } as const
      : { kind: "any-element", array: parseExpression(cursor) } as const
  );
  const any = { ...members, operator, operand, ...cursor.since(first) };
  return all ? negated({ ...any, operator: OPPOSITES[operator] }) : any;
}

function parseIs(cursor: Cursor, left: ExpressionSyntax, first: Span): ExpressionSyntax {
  const not = cursor.accept("not");
  const test: ExpressionSyntax = cursor.accept("distinct", "from")
    ? { kind: "is-distinct", left, right: parseExpression(cursor, POWER.is), ...cursor.since(first) }
    : {
      kind: "is",
      operand: left,
      test: cursor.expectOneOf("null", "true", "false", "unknown"),
      ...cursor.since(first),
    };
  return not ? negated(test) : test;
}

function negated(operand: ExpressionSyntax): ExpressionSyntax {
  return { kind: "unary", operator: "not", operand, start: operand.start, end: operand.end };
}
