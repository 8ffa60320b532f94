import { SamovarError } from "../../engine/errors.ts";
import type { Expression } from "../../engine/expression.ts";
import type { AggregateCall, JoinPlan, Plan, SetOperationPlan, SortKey } from "../../engine/plan.ts";
import type { Int64, Type, Value } from "../../engine/types.ts";
import { comparator } from "../../engine/values/compare.ts";
import { converter } from "../../engine/values/convert.ts";
import { Decimal } from "../../engine/values/decimal.ts";
import { int64 } from "../../engine/values/int64.ts";
import { interpretWindow } from "./window_interpreter.ts";

// The plain, slow meaning of expressions and plans, one row at a time, for tests to compare the engine with.

type Present = NonNullable<Value>;
export type Row = readonly Value[];

const ASCENDING = { descending: false, nullsFirst: false };

const COMPARISONS: Record<string, (order: number) => boolean> = {
  "=": (order) => order === 0,
  "<>": (order) => order !== 0,
  "<": (order) => order < 0,
  "<=": (order) => order <= 0,
  ">": (order) => order > 0,
  ">=": (order) => order >= 0,
};

function onIntegers(name: string, a: bigint, b: bigint): Int64 {
  if (b === 0n && "/%".includes(name)) throw new SamovarError("division_by_zero", name);
  return int64(name === "+" ? a + b : name === "-" ? a - b : name === "*" ? a * b : name === "/" ? a / b : a % b);
}

function onNumbers(name: string, a: number, b: number): number {
  if (name === "/" && b === 0 && !Number.isNaN(a)) throw new SamovarError("division_by_zero", name);
  const result = name === "+" ? a + b : name === "-" ? a - b : name === "*" ? a * b : a / b;
  const lost = !Number.isFinite(result) || ("*/".includes(name) && result === 0 && a !== 0 && b !== 0);
  if (lost && Number.isFinite(a) && Number.isFinite(b)) throw new SamovarError("out_of_range", name);
  return result;
}

/** LIKE without escapes, by way of a regular expression. */
export function isLike(text: string, pattern: string): boolean {
  const parts = [...pattern].map((c) => c === "%" ? ".*" : c === "_" ? "." : `\\u{${c.codePointAt(0)!.toString(16)}}`);
  return new RegExp(`^${parts.join("")}$`, "su").test(text);
}

function call(name: string, type: Type, [a, b]: readonly Present[]): Value {
  if (name in COMPARISONS) return COMPARISONS[name](comparator(type)(a, b));
  if (name === "not") return !a;
  if (name === "||") return `${a}${b}`;
  if (name === "like") return isLike(a as string, b as string);
  if (name === "length") return [...a as string].length;
  if (name === "negate") return onIntegers("-", 0n, BigInt(a as Int64));
  if (type === "number") return onNumbers(name, a as number, b as number);
  return onIntegers(name, BigInt(a as Int64), BigInt(b as Int64));
}

function decide(decisive: boolean, terms: readonly Expression[], row: Row): Value {
  let result: Value = !decisive;
  for (const term of terms) {
    const value = interpret(term, row);
    if (value === decisive) return value;
    if (value === null) result = null;
  }
  return result;
}

export function interpret(expression: Expression, row: Row): Value {
  switch (expression.kind) {
    case "column":
      return row[expression.index];
    case "literal":
      return expression.value;
    case "call": {
      const values = expression.operands.map((operand) => interpret(operand, row));
      return values.includes(null) ? null : call(expression.name, expression.operands[0].type, values as Present[]);
    }
    case "cast": {
      const value = interpret(expression.operand, row);
      return value === null ? null : converter(expression.operand.type, expression.type)(value, "UTC");
    }
    case "and":
    case "or":
      return decide(expression.kind === "or", expression.operands, row);
    case "is-null":
      return interpret(expression.operand, row) === null;
    case "in": {
      const { operand, list } = expression;
      return decide(
        true,
        list.map((item) => ({ kind: "call", type: "boolean", name: "=", operands: [operand, item] })),
        row,
      );
    }
    case "coalesce":
      return expression.operands.reduce((found: Value, operand) => found ?? interpret(operand, row), null);
    case "case":
      return interpret(expression.branches.find(({ when }) => interpret(when, row))?.then ?? expression.otherwise, row);
    default:
      throw new Error(`The interpreter has no ${expression.kind} expression`);
  }
}

function groupBy(rows: readonly Row[], keys: readonly Expression[]): { key: Row; rows: Row[] }[] {
  const groups: { key: Row; rows: Row[] }[] = [];
  for (const row of rows) {
    const key = keys.map((expression) => interpret(expression, row));
    const group = groups.find((group) =>
      group.key.every((a, i) =>
        a === null || key[i] === null ? a === key[i] : comparator(keys[i].type)(a, key[i]) === 0
      )
    );
    if (group) group.rows.push(row);
    else groups.push({ key, rows: [row] });
  }
  return groups;
}

export function aggregate({ name, operands, distinct }: AggregateCall, rows: readonly Row[]): Value {
  if (operands.length === 0) return rows.length;
  const [operand] = operands, { type } = operand;
  const all = distinct ? groupBy(rows, operands).map(({ key }) => key[0]) : rows.map((row) => interpret(operand, row));
  const values = all.filter((value) => value !== null), count = values.length;
  if (name === "count") return count;
  if (count === 0) return null;
  if (name === "median") {
    const sorted = values.map(Number).sort((a, b) => a - b), low = sorted[(count - 1) >> 1];
    return low + (sorted[count >> 1] - low) / 2;
  }
  if (name === "min") return values.reduce((a, b) => comparator(type)(a, b) < 0 ? a : b);
  if (name === "max") return values.reduce((a, b) => comparator(type)(a, b) > 0 ? a : b);
  if (type === "decimal") {
    const sum = (values as Decimal[]).reduce((a, b) => a.plus(b));
    return name === "sum" ? sum : sum.dividedBy(Decimal.of(count));
  }
  if (type === "number") {
    return (values as number[]).reduce((a, b) => onNumbers("+", a, b), 0) / (name === "sum" ? 1 : count);
  }
  const sum = (values as Int64[]).reduce((a: bigint, b) => a + BigInt(b), 0n);
  return name === "sum" ? int64(sum) : Number(`${sum * 10n ** 40n / BigInt(count)}e-40`);
}

export function compareValues(
  type: Type,
  a: Value,
  b: Value,
  { descending, nullsFirst }: Omit<SortKey, "column"> = ASCENDING,
): number {
  if (a === null || b === null) return (Number(a === null) - Number(b === null)) * (nullsFirst ? -1 : 1);
  return comparator(type)(a, b) * (descending ? -1 : 1);
}

function join(plan: JoinPlan, lefts: readonly Row[], rights: readonly Row[]): Row[] {
  const { type, keys, condition } = plan;
  const matches = (left: Row, right: Row): boolean =>
    keys.every((key) => {
      const a = interpret(key.left, left), b = interpret(key.right, right);
      return (a !== null || key.nullsMatch) && compareValues(key.left.type, a, b) === 0;
    }) && (!condition || interpret(condition, [...left, ...right]) === true);
  if (type === "semi" || type === "anti") {
    return lefts.filter((left) => rights.some((right) => matches(left, right)) === (type === "semi"));
  }
  const noLeft = plan.left.fields.map(() => null), noRight = plan.right.fields.map(() => null);
  const orAlone = (side: string, found: Row[], alone: Row): Row[] =>
    found.length === 0 && (type === side || type === "full") ? [alone] : found;
  const byLeft = lefts.map((left) =>
    orAlone("left", rights.filter((right) => matches(left, right)).map((right) => [...left, ...right]), [
      ...left,
      ...noRight,
    ])
  );
  const byRight = rights.map((right) =>
    orAlone("right", lefts.filter((left) => matches(left, right)).map((left) => [...left, ...right]), [
      ...noLeft,
      ...right,
    ])
  );
  return plan.keepsLeftOrder || rights.length <= lefts.length
    ? [...byLeft, ...byRight.filter((_, i) => !lefts.some((left) => matches(left, rights[i])))].flat()
    : [...byRight, ...byLeft.filter((_, i) => !rights.some((right) => matches(lefts[i], right)))].flat();
}

function setOperation(
  { fields, operation, all }: SetOperationPlan,
  lefts: readonly Row[],
  rights: readonly Row[],
): Row[] {
  const copies = (row: Row, rows: readonly Row[]): number =>
    rows.filter((other) => fields.every(({ type }, i) => compareValues(type, row[i], other[i]) === 0)).length;
  return lefts.filter((row, i) => {
    const earlier = copies(row, lefts.slice(0, i));
    return (all || earlier === 0) && earlier < copies(row, rights) === (operation === "intersect");
  });
}

/** A scan gives the table of its name among `others`, or else `table`. */
export function interpretPlan(
  plan: Plan,
  table: readonly Row[],
  others: Record<string, readonly Row[]> = {},
): readonly Row[] {
  const rowsOf = (input: Plan): readonly Row[] => interpretPlan(input, table, others);
  if (plan.kind === "scan") return others[plan.table] ?? table;
  if (plan.kind === "values") return plan.rows;
  if (plan.kind === "union") return plan.inputs.flatMap(rowsOf);
  if (plan.kind === "set-operation") return setOperation(plan, rowsOf(plan.left), rowsOf(plan.right));
  if (plan.kind === "join") {
    return join(plan, rowsOf(plan.left), rowsOf(plan.right)).map((row) => plan.columns.map((index) => row[index]));
  }
  const rows = "input" in plan ? rowsOf(plan.input) : [];
  switch (plan.kind) {
    case "filter":
      return rows.filter((row) => interpret(plan.predicate, row));
    case "project":
      return rows.map((row) => plan.expressions.map((expression) => interpret(expression, row)));
    case "aggregate":
      return (plan.keys.length > 0 ? groupBy(rows, plan.keys) : [{ key: [], rows }])
        .map((group) => [...group.key, ...plan.aggregates.map((call) => aggregate(call, group.rows))]);
    case "distinct":
      return groupBy(rows, plan.fields.map(({ type }, index) => ({ kind: "column", type, index }))).map(({ key }) =>
        key
      );
    case "limit":
      return rows.slice(plan.offset, plan.offset + plan.count);
    case "sort":
      return rows.toSorted((first, second) => {
        for (const key of plan.keys) {
          const order = compareValues(plan.fields[key.column].type, first[key.column], second[key.column], key);
          if (order !== 0) return order;
        }
        return 0;
      }).slice(0, plan.limit);
    case "window":
      return interpretWindow(plan, rows);
    default:
      throw new Error(`The interpreter has no ${plan.kind} node`);
  }
}
