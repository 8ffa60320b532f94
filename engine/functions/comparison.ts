import { COMPARABLE_TYPES, isObjectType, type Type, type Value } from "../types.ts";
import { comparator } from "../values/compare.ts";
import { type FunctionDeclaration, type FunctionFamily, inline, type Overload, type Use } from "./declaration.ts";

type Comparison = "===" | "!==" | "<" | "<=" | ">" | ">=";

// NaN equals itself and is greater than any other number. Bitwise operators keep these free of branches.
const equal = (a: string, b: string): string => `((${a} === ${b}) | ((${a} !== ${a}) & (${b} !== ${b})))`;
const less = (a: string, b: string): string => `((${a} === ${a}) & !(${a} >= ${b}))`;

const ON_NUMBERS: Record<Comparison, (a: string, b: string) => string> = {
  "===": (a, b) => `${equal(a, b)} === 1`,
  "!==": (a, b) => `${equal(a, b)} === 0`,
  "<": (a, b) => `${less(a, b)} === 1`,
  "<=": (a, b) => `${less(b, a)} === 0`,
  ">": (a, b) => `${less(b, a)} === 1`,
  ">=": (a, b) => `${less(a, b)} === 0`,
};

/** Code that compares two values of a type, neither of them NULL. */
export function compareCode(type: Type, a: string, comparison: Comparison, b: string, use: Use): string {
  if (type === "number") return `(${ON_NUMBERS[comparison](a, b)})`;
  const isEquality = comparison === "===" || comparison === "!==";
  const isNative = type === "string" ? isEquality : !isObjectType(type);
  return isNative ? `(${a} ${comparison} ${b})` : `(${use(comparator(type))}(${a}, ${b}) ${comparison} 0)`;
}

function comparing(comparison: Comparison, description: string): FunctionDeclaration {
  const overloads = COMPARABLE_TYPES.map((type) =>
    inline([type, type], "boolean", ([a, b], use) => compareCode(type, a, comparison, b, use))
  );
  return { description, overloads };
}

function extreme(beats: "<" | ">", description: string): FunctionDeclaration {
  const overloads = COMPARABLE_TYPES.map((type): Overload => ({
    parameters: [type, type],
    variadic: true,
    returns: type,
    acceptsNull: true,
    givesNull: true,
    code(operands, use): string {
      const compare = comparator(type), sign = beats === ">" ? 1 : -1;
      const better = (best: Value, next: Value): Value =>
        best === null || (next !== null && compare(next, best) * sign > 0) ? next : best;
      return `[${operands.join(", ")}].reduce(${use(better)})`;
    },
  }));
  return { description, overloads };
}

export const COMPARISON: FunctionFamily = {
  "=": comparing("===", "Equal."),
  "<>": comparing("!==", "Not equal."),
  "<": comparing("<", "Less than."),
  "<=": comparing("<=", "Less than or equal."),
  ">": comparing(">", "Greater than."),
  ">=": comparing(">=", "Greater than or equal."),
  greatest: extreme(">", "The greatest of the values that are not NULL."),
  least: extreme("<", "The least of the values that are not NULL."),
  not: { description: "The opposite of a condition.", overloads: [inline(["boolean"], "boolean", ([a]) => `!${a}`)] },
};
