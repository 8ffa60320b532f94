import type { Expression } from "../engine/expression.ts";
import type { Type, Value } from "../engine/types.ts";
import { fallible, type Printed, refuse } from "./sql_text.ts";

/** A call that is being printed. */
export interface Call {
  readonly name: string;
  readonly type: Type;
  readonly operands: readonly Expression[];
  readonly timeZone: string;
}

/** Takes the operands' values. Their own failures are dealt with for it. */
export type CallPrinter = (values: readonly string[], call: Call) => Printed | string;

/** By `name(type, type)`, or by `name` alone for every overload. What is not listed is refused. */
export type CallPrinters = Readonly<Record<string, CallPrinter>>;

/** A function in `driver/` that takes the operands, and then these. */
export function inJava(name: string, ...more: readonly string[]): CallPrinter {
  return (values, { type }) => fallible(name, type, ...values, ...more);
}

/** The operand's value, which must be known before the run. */
export function constantAt<T extends Value>({ name, operands }: Pick<Call, "name" | "operands">, position: number): T {
  const operand = operands[position];
  if (operand.kind === "literal" && operand.value !== null) return operand.value as T;
  return refuse(`${name} with an operand ${position + 1} that is not a constant`);
}
