import type { Expression } from "../../engine/expression.ts";
import { parseArray } from "../../engine/values/array_text.ts";
import { literal } from "../build.ts";
import { selecting } from "../parser/selecting.ts";
import type { ExpressionSyntax, SyntaxOf } from "../syntax.ts";
import type { Binder } from "./binder.ts";
import { coerce, unify } from "./coercion.ts";
import { knownValue } from "./constant.ts";
import { applyFunction } from "./functions.ts";

const ARRAY_FUNCTIONS = ["array_agg", "array_cat", "current_schemas", "parse_ident", "string_to_array"];

/** An array is text, so only the way that it is written tells it from any other text. */
export function givesArray(node: ExpressionSyntax): boolean {
  if (node.kind === "cast") return node.type.name.endsWith("[]");
  if (node.kind === "binary") return node.operator === "||" && (givesArray(node.right) || givesArray(node.left));
  return node.kind === "call" ? ARRAY_FUNCTIONS.includes(node.name) : ["array", "array-query"].includes(node.kind);
}

export function bindArray(binder: Binder, node: SyntaxOf<"array">): Expression {
  const { statement } = binder;
  if (node.items.some(givesArray)) throw statement.source.unsupported("An array of arrays", node);
  const apply = (name: string, ...operands: Expression[]): Expression => applyFunction(statement, name, operands, node);
  const elements = unify(statement, binder.bindAll(node.items), "ARRAY", node)
    .map((element) => apply("array_element_text", coerce(statement, element, "string")));
  const [open, comma, close] = [..."{,}"].map((mark) => literal("string", mark));
  return apply("concat", open, ...elements.flatMap((element, i) => i > 0 ? [comma, element] : [element]), close);
}

/** `array_agg(x)` is `string_agg` of the elements, in braces. */
export function arrayAggregate(node: SyntaxOf<"call">): ExpressionSyntax {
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
  const subquery = selecting(all, { from: { kind: "derived-table", query, alias, ...at } });
  const operands = [{ kind: "subquery", query: subquery, ...at }, { kind: "string", text: "{}", ...at }] as const;
  return { kind: "call", name: "coalesce", operands, ...at };
}

/** `x = ANY (array)` is a list of comparisons where the elements are known, and otherwise a subquery. */
export function anyElement(binder: Binder, node: SyntaxOf<"any-element">): ExpressionSyntax {
  const { operator, operand, array, start, end } = node, at = { start, end }, list = elementsOf(binder, array);
  if (!list) {
    const query = selecting({ kind: "call", name: "unnest", operands: [array], ...at });
    return { kind: "any", operator, operand, query, ...at };
  }
  if (operator === "=" || list.length === 0) return { kind: "in-list", operand, list, ...at };
  return {
    kind: "or",
    operands: list.map((right) => ({ kind: "binary", operator, left: operand, right, ...at })),
    ...at,
  };
}

function elementsOf(binder: Binder, array: ExpressionSyntax): readonly ExpressionSyntax[] | undefined {
  const { statement } = binder, at = { start: array.start, end: array.end };
  if (array.kind === "array") return array.items;
  if (array.kind === "cast" && givesArray(array)) {
    const type = { ...array.type, name: array.type.name.slice(0, -2) };
    return elementsOf(binder, array.operand)?.map((operand) => ({ kind: "cast", operand, type, ...at }));
  }
  const bound = binder.bind(array);
  statement.admit(coerce(statement, bound, "string"), array);
  const value = knownValue(statement, bound);
  if (value === undefined) return undefined;
  const elements = value === null ? [null] : statement.source.placing(at, () => parseArray(String(value)));
  return elements.map((text) => text === null ? { kind: "null", ...at } : { kind: "string", text, ...at });
}
