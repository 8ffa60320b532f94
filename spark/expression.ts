import type { Expression } from "../engine/expression.ts";
import { functionNamed } from "../engine/functions/mod.ts";
import type { CallPrinter } from "./call.ts";
import { printCast } from "./casts.ts";
import { NUMBER_FUNCTIONS } from "./number_functions.ts";
import { andThen, asPrinted, firstFailure, keyOf, literalOf, type Printed, refuse } from "./sql_text.ts";
import { TEXT_FUNCTIONS } from "./text_functions.ts";
import { TIME_FUNCTIONS } from "./time_functions.ts";

/** A check repeats its operands, so the text can grow much faster than the expression. */
const MAX_LENGTH = 1_000_000;

const PRINTERS = new Map<string, CallPrinter>(
  Object.entries({ ...NUMBER_FUNCTIONS, ...TEXT_FUNCTIONS, ...TIME_FUNCTIONS }),
);

export interface Scope {
  readonly timeZone: string;
  column(index: number): string;
  outer(slot: number): string;
}

export function printExpression(expression: Expression, scope: Scope): Printed {
  const printed = asPrinted(printNode(expression, scope));
  if (printed.value.length + (printed.failure?.length ?? 0) <= MAX_LENGTH) return printed;
  return refuse("an expression of this size; split it into several fields");
}

function printNode(node: Expression, scope: Scope): Printed | string {
  const print = (operand: Expression): Printed => printExpression(operand, scope);
  switch (node.kind) {
    case "column":
      return scope.column(node.index);
    case "outer":
      return scope.outer(node.slot);
    case "literal":
      return literalOf(node.value, node.type);
    case "fail":
      return andThen(print(node.operand), (failure) => ({
        value: literalOf(null, node.type),
        failure: `substr(${failure}, instr(${failure}, ': ') + 2)`,
      }));
    case "cast":
      return andThen(
        print(node.operand),
        (value) => printCast(value, node.operand.type, node.type, { ...node, timeZone: scope.timeZone }),
      );
    case "is-null":
      return andThen(print(node.operand), (value) => `(${value} IS NULL)`);
    case "in": {
      const all = [node.operand, ...node.list].map(print), { type } = node.operand;
      // Spark looks a long list up by its bits, which tell -0 from 0.
      const [sought, ...list] = all.map(({ value }) => type === "number" ? `(${value} + 0D)` : keyOf(value, type));
      return { value: `(${sought} IN (${list.join(", ")}))`, failure: failureOf(all) };
    }
    case "and":
    case "or": {
      const all = node.operands.map(print), decisive = node.kind === "or";
      const value = `(${all.map(({ value }) => value).join(decisive ? " OR " : " AND ")})`;
      return { value, failure: lazyFailure(all.map((each) => ({ ...each, ends: `${each.value} = ${decisive}` }))) };
    }
    case "coalesce": {
      const all = node.operands.map(print), value = `coalesce(${all.map(({ value }) => value).join(", ")})`;
      return { value, failure: lazyFailure(all.map((each) => ({ ...each, ends: `${each.value} IS NOT NULL` }))) };
    }
    case "case": {
      const branches = node.branches.map(({ when, then }) => [print(when), print(then)]), last = print(node.otherwise);
      const whens = branches.map(([when, then]) => `WHEN ${when.value} THEN ${then.value}`).join(" ");
      const tests = branches.map(([when, then]) => ({ failure: when.failure, ends: when.value, then: then.failure }));
      return { value: `CASE ${whens} ELSE ${last.value} END`, failure: lazyFailure([...tests, { ...last, ends: "" }]) };
    }
    case "call":
      return printCall(node, scope);
    default:
      return refuse(`an expression of the kind ${(node as Expression).kind}`);
  }
}

function failureOf(operands: readonly Printed[]): string | undefined {
  return firstFailure(...operands.map(({ failure }) => failure));
}

/** The first failure among parts that are evaluated only until one `ends` the matter, with `then` as its failure. */
function lazyFailure(parts: readonly { failure?: string; ends: string; then?: string }[]): string | undefined {
  const needed = parts.slice(0, parts.findLastIndex(({ failure, then }) => failure ?? then) + 1);
  if (needed.length <= 1 && !needed[0]?.then) return needed[0]?.failure;
  const whens = needed.flatMap(({ failure, ends, then }, i) => [
    ...failure ? [`WHEN ${failure} IS NOT NULL THEN ${failure}`] : [],
    ...then || i < needed.length - 1 ? [`WHEN ${ends} THEN ${then ?? "NULL"}`] : [],
  ]);
  return `CASE ${whens.join(" ")} END`;
}

function printCall(node: Expression & { kind: "call" }, scope: Scope): Printed {
  const elapsed = elapsedSeconds(node);
  if (elapsed) return printExpression(elapsed, scope);
  const types = `(${node.operands.map(({ type }) => type).join(", ")})`, declaration = functionNamed(node.name);
  const key = [...PRINTERS.keys()].find((key) => {
    const name = key.split("(")[0];
    return functionNamed(name) === declaration && (key === name || key === name + types);
  });
  if (!declaration || key === undefined) refuse(`the function ${node.name}${types}`);
  // The few functions that take an interval read it from the expression.
  const takesInterval = key.includes("interval") || key === "date_bin";
  const operands = node.operands.map((operand): Printed =>
    takesInterval && operand.type === "interval" ? { value: "" } : printExpression(operand, scope)
  );
  const result = PRINTERS.get(key)!(operands.map(({ value }) => value), { ...node, timeZone: scope.timeZone });
  return andThen({ value: "", failure: failureOf(operands) }, () => result);
}

/** `EXTRACT(epoch FROM a - b)` without its interval. */
function elapsedSeconds({ name, operands: [field, span] }: Expression & { kind: "call" }): Expression | undefined {
  if (functionNamed(name) !== functionNamed("date_part") || field.kind !== "literal") return undefined;
  if (!/^epoch$/i.test(String(field.value)) || span.kind !== "call" || span.name !== "-") return undefined;
  if (span.operands.some(({ type }) => type !== "timestamp")) return undefined;
  const format = "epoch-microseconds";
  const operands = span.operands.map((operand): Expression => ({ kind: "cast", type: "integer", operand, format }));
  const micros: Expression = { kind: "cast", type: "number", operand: { ...span, type: "integer", operands } };
  return {
    kind: "call",
    type: "number",
    name: "/",
    operands: [micros, { kind: "literal", type: "number", value: 1e6 }],
  };
}
