import { quoted, SamovarError } from "../errors.ts";
import type { Evaluation } from "../expression.ts";
import type { Type, ValueOf } from "../types.ts";

/** `"any"` takes an operand of any type as it is, with no cast. */
export type ParameterType = Type | "any";

export interface Signature {
  readonly parameters: readonly ParameterType[];
  /** The last parameter stands for any number of operands, or none. */
  readonly variadic?: boolean;
  readonly returns: Type;
}

/** Gives generated code a name for a helper or a value. */
export type Use = (helper: unknown) => string;

/** Writes a JavaScript expression over the operands, which are variables and may be repeated. `evaluation` is in scope. */
export type Template = (operands: readonly string[], use: Use) => string;

export interface Overload extends Signature {
  /** Called once for each place that the function is used. */
  readonly code: (operands: readonly string[], use: Use, types: readonly Type[]) => string;
  /** Code that calls nothing, and gives the same `value` wherever its `test` holds. */
  readonly usual?: (operands: readonly string[]) => { test: string; value: string };
  /** NULL operands arrive as `null`. Otherwise any NULL operand makes the result NULL. */
  readonly acceptsNull?: boolean;
  /** The code may give `null`. */
  readonly givesNull?: boolean;
  /** The result can be much longer than the operands, so its length is checked. */
  readonly grows?: boolean;
  /** The operand that is a pattern or a mask. Preparing a bad one throws. */
  readonly prepared?: { readonly position: number; prepare(text: string): unknown };
}

export interface Declaration<Each extends Signature> {
  readonly description: string;
  readonly aliases?: readonly string[];
  readonly overloads: readonly Each[];
  /** Other syntax is lowered to it, and the reference leaves it out. */
  readonly internal?: boolean;
}

export interface FunctionDeclaration extends Declaration<Overload> {
  /** May differ from call to call. */
  readonly volatile?: boolean;
  /** Depends on when the run began. */
  readonly readsNow?: boolean;
}

export type FunctionFamily = Readonly<Record<string, FunctionDeclaration>>;

type Arguments<Types> = Types extends readonly [infer First extends Type, ...infer Rest]
  ? [ValueOf[First], ...Arguments<Rest>]
  : [evaluation: Evaluation];

/** An overload written straight into the loop. */
export function inline(parameters: readonly Type[], returns: Type, code: Template): Overload {
  return { parameters, returns, code };
}

/** An overload that calls a plain function. */
export function plain<const Types extends readonly Type[], Returns extends Type>(
  parameters: Types,
  returns: Returns,
  apply: (...values: Arguments<Types>) => ValueOf[Returns],
): Overload {
  return inline(parameters, returns, (operands, use) => `${use(apply)}(${[...operands, "evaluation"].join(", ")})`);
}

/** An operand that must be one of a few words. */
export function oneOf<Word extends string>(words: readonly Word[], text: string): Word {
  const word = words.find((each) => each === text);
  if (word !== undefined) return word;
  throw new SamovarError("invalid_value", `${quoted(text)} must be one of ${words.join(", ")}`);
}

/** Prepares again only when the text changes. */
export function remembering<Prepared>(prepare: (text: string) => Prepared): (text: string) => Prepared {
  let last: { text: string; prepared: Prepared } | undefined;
  return (text) => (last?.text === text ? last : last = { text, prepared: prepare(text) }).prepared;
}

/** An overload with a string such as a pattern or a mask at `position` among the `others`, which is prepared once. */
export function preparedBy<const Types extends readonly Type[], Returns extends Type>(
  position: number,
  others: Types,
  returns: Returns,
  prepare: (text: string) => (...values: Arguments<Types>) => ValueOf[Returns] | null,
): Overload {
  const code: Template = (operands, use) =>
    `${use(remembering(prepare))}(${operands[position]})(${[...operands.toSpliced(position, 1), "evaluation"]})`;
  return { parameters: others.toSpliced(position, 0, "string"), returns, code, prepared: { position, prepare } };
}

/** The families' declarations under their names and aliases. */
export function byEveryName<T extends Declaration<Signature>>(
  families: readonly Readonly<Record<string, T>>[],
): Map<string, T> {
  const declared = families.flatMap((family) => Object.entries(family));
  return new Map(
    declared.flatMap(([name, item]) => [name, ...item.aliases ?? []].map((each) => [each, item] as const)),
  );
}

/** The overload that takes exactly these types. The binder has cast the operands, so a miss is a bug. */
export function exactOverload<T extends Signature>(name: string, overloads: readonly T[], types: readonly Type[]): T {
  const found = overloads.find(({ parameters, variadic }) =>
    (variadic ? types.length >= parameters.length - 1 : types.length === parameters.length) &&
    types.every((type, i) => [type, "any"].includes(parameters[Math.min(i, parameters.length - 1)]))
  );
  if (!found) throw new Error(`No overload matches ${name}(${types.join(", ")})`);
  return found;
}
