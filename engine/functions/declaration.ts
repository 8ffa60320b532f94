import type { Evaluation } from "../expression.ts";
import type { Type, Value, ValueOf } from "../types.ts";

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
  /** NULL operands arrive as `null`. Otherwise any NULL operand makes the result NULL. */
  readonly acceptsNull?: boolean;
}

export interface FunctionDeclaration {
  readonly description: string;
  readonly overloads: readonly Overload[];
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

/** An overload whose second operand, such as a pattern or a mask, is prepared again only when it changes. */
export function prepared<Subject extends Type, Returns extends Type>(
  subject: Subject,
  returns: Returns,
  prepare: (text: string) => (value: ValueOf[Subject], timeZone: string) => NonNullable<Value>,
): Overload {
  return inline([subject, "string"], returns, ([value, text], use) => {
    let last: { text: string; apply: ReturnType<typeof prepare> } | undefined;
    const remembered = (text: string): unknown =>
      (last?.text === text ? last : last = { text, apply: prepare(text) }).apply;
    return `${use(remembered)}(${text})(${value}, evaluation.timeZone)`;
  });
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
