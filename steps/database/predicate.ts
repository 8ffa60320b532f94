import type { Expression } from "../../engine/expression.ts";
import type { Int64, Type, Value } from "../../engine/types.ts";
import { Decimal } from "../../engine/values/decimal.ts";
import { dateOfTimestamp, startOfDate } from "../../engine/values/time.ts";

export type Operator = "<" | "<=" | ">" | ">=";
export type Known = NonNullable<Value>;

/** Literal characters, and wildcards for one character or any number. */
export type Pattern = readonly (string | { readonly wildcard: "one" | "any" })[];

/** A question about one column, whose values are of `type`. NULL passes only the test for it. */
export type Test =
  & { readonly type: Type; readonly negated?: boolean }
  & (
    | { readonly kind: "null" }
    | { readonly kind: "in"; readonly values: readonly Known[] }
    | { readonly kind: "range"; readonly operator: Operator; readonly value: Known }
    | { readonly kind: "like"; readonly pattern: Pattern }
  );

/** A source's way to write conditions. `test` may keep more rows than pass, and gives nothing to keep them all. */
export interface ConditionWriter<Condition> {
  test(column: number, test: Test): Condition | undefined;
  all(conditions: Condition[]): Condition;
  /** Of no conditions, it keeps no row. */
  any(conditions: Condition[]): Condition;
}

const OPPOSITE = { "<": ">=", "<=": ">", ">": "<=", ">=": "<" } as const;
const MIRRORED = { "<": ">", "<=": ">=", ">": "<", ">=": "<=" } as const;

/** These keep a condition within every database's limits on values, depth and patterns. */
const MAX_VALUES = 5000, MAX_TESTS = 200, MAX_DEPTH = 20, MAX_PATTERN = 1000;

/**
 * A condition that keeps at least the rows for which the expression is true. Each NOT is moved down into the tests,
 * so that loosening any test can only loosen the whole.
 */
export function relax<Condition>(
  expression: Expression,
  timeZone: string,
  writer: ConditionWriter<Condition>,
): Condition | undefined {
  let values = 0, tests = 0;

  function test(operand: Expression, asked: Test | undefined): Condition | undefined {
    if (!asked) return undefined;
    if (operand.kind === "cast" && !operand.format && !operand.separators) {
      return test(operand.operand, narrow(asked, operand.operand.type, timeZone));
    }
    if (operand.kind !== "column") return undefined;
    const count = asked.kind === "in" ? asked.values.length : 1;
    if (count === 0) return asked.negated ? test(operand, { ...asked, kind: "null" }) : writer.any([]);
    if (values + count > MAX_VALUES || tests >= MAX_TESTS) return undefined;
    const condition = writer.test(operand.index, asked);
    if (condition !== undefined) [values, tests] = [values + count, tests + 1];
    return condition;
  }

  function among(operand: Expression, list: readonly Expression[], negated: boolean): Condition | undefined {
    if (!list.every((item) => item.kind === "literal")) return undefined;
    const values = list.map(({ value }) => value).filter((value) => value !== null);
    if (negated && values.length < list.length) return writer.any([]);
    return test(operand, { kind: "in", type: operand.type, values, negated });
  }

  function call(name: string, [left, right]: readonly Expression[], negated: boolean): Condition | undefined {
    const swapped = left?.kind === "literal";
    const [operand, other] = swapped ? [right, left] : [left, right];
    if (!operand || other?.kind !== "literal") return undefined;
    if (name === "=" || name === "<>") return among(operand, [other], negated !== (name === "<>"));
    const { type } = operand, { value } = other;
    if (Object.hasOwn(OPPOSITE, name)) {
      if (value === null) return writer.any([]);
      const operator = swapped ? MIRRORED[name as Operator] : name as Operator;
      return test(operand, { kind: "range", type, value, operator: negated ? OPPOSITE[operator] : operator });
    }
    const pattern = !swapped && typeof value === "string" && value.length <= MAX_PATTERN && patternOf(name, value);
    return pattern ? test(operand, { kind: "like", type, pattern, negated }) : undefined;
  }

  /** Keeps the rows for which the node is true, or if `negated`, false. */
  function visit(node: Expression, negated: boolean, depth: number): Condition | undefined {
    if (depth > MAX_DEPTH) return undefined;
    switch (node.kind) {
      case "literal":
        return node.value === !negated ? undefined : writer.any([]);
      case "column":
        return test(node, { kind: "in", type: "boolean", values: [!negated] });
      case "is-null":
        return test(node.operand, { kind: "null", type: node.operand.type, negated });
      case "in":
        return among(node.operand, node.list, negated);
      case "call":
        return node.name === "not" ? visit(node.operands[0], !negated, depth) : call(node.name, node.operands, negated);
      case "and":
      case "or": {
        const parts = node.operands.map((operand) => visit(operand, negated, depth + 1));
        const known = parts.filter((part) => part !== undefined);
        if ((node.kind === "or") !== negated) return known.length === parts.length ? writer.any(known) : undefined;
        return known.length > 1 ? writer.all(known) : known[0];
      }
    }
  }

  return visit(expression, false, 0);
}

function patternOf(name: string, text: string): Pattern | undefined {
  const any = { wildcard: "any" } as const;
  if (name === "contains") return [any, ...text, any];
  if (name !== "like" && name !== "like_pentaho") return undefined;
  const parts = Array.from(text.matchAll(/\\?[^]/gu), ([part]) => part);
  if (parts.at(-1) === "\\") return undefined;
  return parts.map((part) => {
    if (part === "_" || (part === "?" && name === "like_pentaho")) return { wildcard: "one" };
    return part === "%" ? any : part.replace(/^\\/, "");
  });
}

export function writePattern(pattern: Pattern, one: string, any: string, escape: (text: string) => string): string {
  return pattern.map((part) => typeof part === "string" ? escape(part) : { one, any }[part.wildcard]).join("");
}

/** The same test, or a looser one, of a column of type `from` whose values are converted before they are tested. */
export function narrow(test: Test, from: Type, timeZone: string): Test | undefined {
  if (test.type === from || test.kind === "null") return { ...test, type: from };
  if (test.kind === "like") return undefined;
  const floors = valuesOf(test).map((value) => floorOf(value, test.type, from, timeZone));
  if (!floors.every((floor) => floor !== undefined)) return undefined;
  if (test.kind === "in") {
    return { ...test, type: from, values: floors.filter(({ exact }) => exact).map(({ value }) => value) };
  }
  const [{ value, exact }] = floors;
  return { ...test, type: from, value, operator: exact ? test.operator : test.operator[0] === ">" ? ">" : "<=" };
}

function floorOf(value: Known, type: Type, to: Type, timeZone: string): { value: number; exact: boolean } | undefined {
  if (type === "timestamp" && to === "date") {
    const day = dateOfTimestamp(value as Int64, timeZone), start = startOfDate(day, timeZone);
    return start <= (value as Int64) ? { value: day, exact: start === value } : undefined;
  }
  if (to !== "integer" || (type !== "number" && type !== "decimal")) return undefined;
  const near = Number(String(value));
  if (!(Math.abs(near) < 2 ** 52)) return undefined;
  const exact = Number.isInteger(near);
  const wasRounded = exact && value instanceof Decimal && value.key() !== Decimal.of(near).key();
  return wasRounded ? undefined : { value: Math.floor(near) + 0, exact };
}

export function valuesOf(test: Test): readonly Known[] {
  if (test.kind === "like") return test.pattern.filter((part) => typeof part === "string");
  return test.kind === "in" ? test.values : test.kind === "range" ? [test.value] : [];
}

/** Whether the test's text reaches a database unchanged, and cannot be what undecodable bytes were read as. */
export function hasPlainText(test: Test): boolean {
  return valuesOf(test).every((value) =>
    typeof value !== "string" || (value.isWellFormed() && !/[\0\ufffd]/.test(value))
  );
}
