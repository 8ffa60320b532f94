import { ARITHMETIC } from "./arithmetic.ts";
import { ARRAYS } from "./arrays.ts";
import { COMPARISON } from "./comparison.ts";
import { byEveryName, type FunctionDeclaration, type FunctionFamily, type Overload } from "./declaration.ts";
import { ESCAPING } from "./escaping.ts";
import { FORMATTING } from "./formatting.ts";
import { JAVA_PATTERNS } from "./java_patterns.ts";
import { JSON_FUNCTIONS } from "./json.ts";
import { MASKS } from "./masks.ts";
import { MATH } from "./math.ts";
import { MISCELLANY } from "./miscellany.ts";
import { NAMES } from "./names.ts";
import { PATTERNS } from "./patterns.ts";
import { PRECISION } from "./precision.ts";
import { SIMILARITY } from "./similarity.ts";
import { TEXT } from "./text.ts";
import { TEXT_BUILDING } from "./text_building.ts";
import { TEXT_CLEANING } from "./text_cleaning.ts";
import { TIME } from "./time.ts";
import { TRANSCENDENTAL } from "./transcendental.ts";

export type { ParameterType, Signature } from "./declaration.ts";

/** By their heading in the reference. */
export const FUNCTION_FAMILIES: Readonly<Record<string, FunctionFamily>> = {
  "Arithmetic": ARITHMETIC,
  "Comparison": COMPARISON,
  "Mathematics": { ...MATH, ...PRECISION, ...TRANSCENDENTAL },
  "Text": { ...TEXT, ...TEXT_BUILDING, ...TEXT_CLEANING, ...ESCAPING, ...SIMILARITY, ...NAMES },
  "Patterns": { ...PATTERNS, ...JAVA_PATTERNS },
  "Dates and times": TIME,
  "Formatting": { ...FORMATTING, ...MASKS },
  "JSON": JSON_FUNCTIONS,
  "Arrays": ARRAYS,
  "Other": MISCELLANY,
};

const FUNCTIONS: ReadonlyMap<string, FunctionDeclaration> = byEveryName(Object.values(FUNCTION_FAMILIES));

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
