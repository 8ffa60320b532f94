import { ARITHMETIC } from "./arithmetic.ts";
import { COMPARISON } from "./comparison.ts";
import type { FunctionDeclaration, Overload } from "./declaration.ts";
import { JSON_FUNCTIONS } from "./json.ts";
import { MATH } from "./math.ts";
import { PATTERNS } from "./patterns.ts";
import { TEXT } from "./text.ts";
import { TIME } from "./time.ts";

export type { ParameterType, Signature } from "./declaration.ts";

const FUNCTIONS: ReadonlyMap<string, FunctionDeclaration> = new Map(
  [ARITHMETIC, COMPARISON, MATH, TEXT, PATTERNS, TIME, JSON_FUNCTIONS].flatMap((family) => Object.entries(family)),
);

/** The function or operator with this lower-case name. */
export function functionNamed(name: string): FunctionDeclaration | undefined {
  return FUNCTIONS.get(name);
}

/** Empty for an unknown name. */
export function overloadsOf(name: string): readonly Overload[] {
  return FUNCTIONS.get(name)?.overloads ?? [];
}

export function functionNames(): string[] {
  return [...FUNCTIONS.keys()];
}
