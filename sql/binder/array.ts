import type { Expression } from "../../engine/expression.ts";
import type { Type } from "../../engine/types.ts";
import { parseArray } from "../../engine/values/array_text.ts";
import { castTo, literal } from "../build.ts";
import { MAX_DEPTH } from "../limits.ts";
import { selecting } from "../parser/selecting.ts";
import type { Span } from "../source.ts";
import type { ExpressionSyntax, SyntaxOf, TypeSyntax } from "../syntax.ts";
import type { Binder } from "./binder.ts";
import { bindCast } from "./cast.ts";
import { coerce, fits, type Operand, settle, unify } from "./coercion.ts";
import { knownValue } from "./constant.ts";
import { applyFunction } from "./functions.ts";
import type { Statement } from "./statement.ts";

const ARRAY_FUNCTIONS = ["array_agg", "array_cat", "current_schemas", "parse_ident", "string_to_array"];

const elementTypes = new WeakMap<Operand, Type>();

/** An array is text, so only the way that it is written tells it from any other text. */
export function givesArray(node: ExpressionSyntax): boolean {
  for (let depth = 0; node.kind === "binary" && node.operator === "||" && depth < MAX_DEPTH; depth++) {
    if (givesArray(node.right)) return true;
    node = node.left;
  }
  if (node.kind === "cast") return node.type.name.endsWith("[]");
  return node.kind === "call" ? ARRAY_FUNCTIONS.includes(node.name) : ["array", "array-query"].includes(node.kind);
}

function holding(type: Type, array: Expression): Expression {
  elementTypes.set(array, type);
  return array;
}

/** An element has its own type where the array's expression shows it, and is otherwise text. */
export function elementAt(statement: Statement, array: Operand, position: Operand, at: Span): Expression {
  return castTo(
    elementTypes.get(array) ?? "string",
    applyFunction(statement, "array_element", [array, position], at, "[]"),
  );
}

export function bindArrayCast(binder: Binder, { operand, type }: SyntaxOf<"cast">): Expression {
  const { statement } = binder, array = binder.bind(operand);
  const element = bindCast(statement, literal("string", null), elementType(type));
  if (fits(array.type, "string")) return holding(element.type, { ...coerce(statement, array, "string") });
  throw statement.source.error("type_mismatch", `Cannot convert ${array.type} to an array`, type);
}

function elementType(array: TypeSyntax): TypeSyntax {
  return { ...array, name: array.name.slice(0, -2) };
}

export function bindArrayConcatenation(binder: Binder, node: SyntaxOf<"binary">): Expression {
  const [left, right] = binder.bindAll([node.left, node.right]);
  const joined = applyFunction(binder.statement, "array_cat", [left, right], node, "||");
  const known = [left, right].flatMap((side) => elementTypes.get(side) ?? []).map((type) => literal(type, null));
  return holding(unify(binder.statement, known, "||", node)[0]?.type ?? "string", joined);
}

export function bindArray(binder: Binder, node: SyntaxOf<"array">): Expression {
  const { statement } = binder;
  if (node.items.some(givesArray)) throw statement.source.unsupported("An array of arrays", node);
  const apply = (name: string, ...operands: Expression[]): Expression => applyFunction(statement, name, operands, node);
  const items = unify(statement, binder.bindAll(node.items), "ARRAY", node);
  const elements = items.map((item) => apply("array_element_text", coerce(statement, item, "string")));
  const [open, comma, close] = [..."{,}"].map((mark) => literal("string", mark));
  const pieces = [open, ...elements.flatMap((element, i) => i > 0 ? [comma, element] : [element]), close];
  return holding(items[0]?.type ?? "string", applyFunction(statement, "concat", pieces, node));
}

export function bindArrayAggregate(binder: Binder, node: SyntaxOf<"call">): Expression {
  if (node.operands.length !== 1) {
    throw binder.statement.source.error("type_mismatch", "ARRAY_AGG takes one value", node);
  }
  const [operand] = node.operands;
  const element = settle(binder.within({ name: "another aggregate", allowsAggregates: !!node.over }).bind(operand));
  return holding(element.type, settle(binder.knowing(operand, element).bind(arrayAggregate(node))));
}

/** `array_agg(x)` is `string_agg` of the elements, in braces. */
function arrayAggregate(node: SyntaxOf<"call">): ExpressionSyntax {
  const at = { start: node.start, end: node.end };
  const text = (text: string): ExpressionSyntax => ({ kind: "string", text, ...at });
  const elements = node.operands.map((operand): ExpressionSyntax => ({
    kind: "call",
    name: "array_element_text",
    operands: [{ kind: "cast", operand, type: { name: "text", modifiers: [], ...at }, ...at }],
    ...at,
  }));
  const joined = { ...node, name: "string_agg", operands: [...elements, text(",")] };
  return [joined, text("}")].reduce(
    (left, right) => ({ kind: "binary", operator: "||", left, right, ...at }),
    text("{"),
  );
}

/** `ARRAY(query)` is `array_agg` over the query, or empty. */
export function arrayOfQuery({ query, start, end }: SyntaxOf<"array-query">): ExpressionSyntax {
  const at = { start, end }, alias = { name: "array", columns: ["array element"], ...at };
  const element = { kind: "column", name: alias.columns[0], ...at } as const;
  const all = arrayAggregate({ kind: "call", name: "array_agg", operands: [element], ...at });
  const subquery = selecting([all], { kind: "derived-table", query, alias, ...at });
  const operands = [{ kind: "subquery", query: subquery, ...at }, { kind: "string", text: "{}", ...at }] as const;
  return { kind: "call", name: "coalesce", operands, ...at };
}

/** `x = ANY (array)` is a list of comparisons where the elements are known, and otherwise a subquery. */
export function bindAnyElement(binder: Binder, node: SyntaxOf<"any-element">): Operand {
  const { operator, operand, array, start, end } = node, at = { start, end };
  if (array.kind === "array-query") return binder.bind({ kind: "any", operator, operand, query: array.query, ...at });
  const list = elementsOf(binder, array);
  if (!list) {
    const query = selecting([{ kind: "call", name: "unnest", operands: [array], ...at }]);
    const when = { kind: "is", operand: array, test: "null", ...at } as const;
    const otherwise = { kind: "any", operator, operand, query, ...at } as const;
    return binder.bind({ kind: "case", branches: [{ when, then: { kind: "null", ...at } }], otherwise, ...at });
  }
  if (operator === "=" || list.length === 0) return binder.bind({ kind: "in-list", operand, list, ...at });
  const operands = list.map((right) => ({ kind: "binary", operator, left: operand, right, ...at } as const));
  return binder.knowing(operand, binder.bind(operand)).bind({ kind: "or", operands, ...at });
}

function elementsOf(binder: Binder, array: ExpressionSyntax): readonly ExpressionSyntax[] | undefined {
  if (array.kind !== "cast" || !givesArray(array)) return writtenElementsOf(binder, array);
  const type = elementType(array.type);
  return writtenElementsOf(binder, array.operand)
    ?.map((operand) => ({ kind: "cast", operand, type, start: array.start, end: array.end }));
}

function writtenElementsOf(binder: Binder, array: ExpressionSyntax): readonly ExpressionSyntax[] | undefined {
  if (array.kind === "array") return array.items;
  const { statement } = binder, at = { start: array.start, end: array.end };
  const value = knownValue(statement, binder.expression(array, "string"));
  if (value === undefined) return undefined;
  const elements = value === null ? [null] : statement.source.placing(at, () => parseArray(value as string));
  return elements.map((text) => text === null ? { kind: "null", ...at } : { kind: "string", text, ...at });
}
