import type { Expression } from "../../engine/expression.ts";
import type { Type, Value } from "../../engine/types.ts";
import { castTo, literal } from "../build.ts";
import type { ExpressionSyntax, SyntaxOf } from "../syntax.ts";
import type { Binder } from "./binder.ts";
import { coerce, type Operand } from "./coercion.ts";
import { knownValue } from "./constant.ts";
import { applyFunction } from "./functions.ts";

/** A function of the session or the catalog, neither of which changes during a query. It is worked out while planning. */
export interface CatalogFunction {
  readonly returns: Extract<Type, "string" | "integer" | "boolean">;
  /** The fewest operands and the most. */
  readonly takes: readonly [number, number];
  /** Operands come as text. One that differs from row to row is undefined. */
  apply(...operands: (string | undefined)[]): string | number | boolean | null;
  /** If the first operand matters: every value of it for which the result is not NULL. */
  domain?(): Iterable<string | number>;
}

/** What these words mean where no column has the name. */
const BARE_FUNCTIONS = new Map([
  ...["user", "current_user", "current_role", "session_user"].map((word) => [word, "current_user"] as const),
  ["current_catalog", "current_database"],
  ["current_schema", "current_schema"],
]);

/** Types whose values are identifiers that are written as names. The catalog has `T(name)` and `T_name(identifier)`. */
const NAMED_TYPES = ["regclass", "regtype", "regnamespace", "regrole"];

export function bindCatalogFunction(binder: Binder, node: SyntaxOf<"call">): Expression | undefined {
  const declared = binder.statement.dialect.functionNamed?.(node.name);
  return declared && applyCatalogFunction(binder, declared, binder.bindAll(node.operands), node);
}

function applyCatalogFunction(
  { statement }: Binder,
  { returns, takes: [fewest, most], apply, domain }: CatalogFunction,
  operands: readonly Operand[],
  at: ExpressionSyntax,
): Expression {
  if (operands.length < fewest || operands.length > most) {
    const count = fewest === most ? most : `${fewest} to ${most}`;
    throw statement.source.error("type_mismatch", `This function takes ${count} operands, not ${operands.length}`, at);
  }
  const values = operands.map((operand) => knownValue(statement, operand));
  const [first, ...others] = values.map((value) => value?.toString());
  const resultFor = (key?: string): Value => statement.source.placing(at, () => apply(key, ...others));
  if (domain && values[0] === null) return literal(returns, null);
  if (!domain || first !== undefined) return literal(returns, resultFor(first));
  const pairs = [...domain()].map(String).map((key) => [key, resultFor(key)?.toString() ?? null]);
  statement.admitColumns(pairs.length, at);
  const table = literal("string", JSON.stringify(pairs));
  return castTo(returns, applyFunction(statement, "look_up", [coerce(statement, operands[0], "string"), table], at));
}

export function bindBareFunction(binder: Binder, node: SyntaxOf<"column">): Expression | undefined {
  const name = BARE_FUNCTIONS.get(binder.statement.source.slice(node).toLowerCase());
  return name === undefined ? undefined : bindCatalogFunction(binder, { ...node, kind: "call", name, operands: [] });
}

/** A cast to a type such as `regclass` gives the identifier. */
export function bindIdentifierCast(binder: Binder, node: SyntaxOf<"cast">): Expression | undefined {
  const { name } = node.type;
  const declared = [...NAMED_TYPES, "regproc"].includes(name) && binder.statement.dialect.functionNamed?.(name);
  if (!declared) return undefined;
  const operand = binder.bind(node.operand);
  const isOneAlready = operand.kind !== "untyped" && operand.type === declared.returns;
  return isOneAlready ? operand : applyCatalogFunction(binder, declared, [operand], node);
}

/** Where such an identifier is shown or made text, it is the name. */
export function spelledOut(node: ExpressionSyntax): ExpressionSyntax {
  const type = node.kind === "cast" ? node.type.name : node.kind === "call" ? node.name.replace(/^to_/, "") : "";
  if (!NAMED_TYPES.includes(type)) return node;
  return { kind: "call", name: `${type}_name`, operands: [node], start: node.start, end: node.end };
}
