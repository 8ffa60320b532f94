// Kettle's conditions, which are never NULL, as SQL.
import { compatibleText, constant, converted, DATE_MASK, isNumeric, TEXT, trimmed } from "./convert.ts";
import type { Element } from "./element.ts";
import { type KettleField, typeOf } from "./fields.ts";
import { patternLiteral } from "./patterns.ts";
import { column, textLiteral } from "./sql.ts";
import type { Lowering, Rows } from "./step.ts";
import { hasVariables } from "./text.ts";

interface Operand {
  readonly field: KettleField;
  readonly sql: string;
  /** Where a constant is written. */
  readonly written?: Element;
}

interface Options {
  /** Whether they are expanded in constants. */
  readonly variables?: boolean;
}

type Test = (left: Operand, right: Operand) => string;

const OPERATORS: Readonly<Record<string, (left: string, right: string) => string>> = {
  "OR": (left, right) => `(${left} OR ${right})`,
  "AND": (left, right) => `(${left} AND ${right})`,
  "OR NOT": (left, right) => `(${left} OR NOT ${right})`,
  "AND NOT": (left, right) => `(${left} AND NOT ${right})`,
  "XOR": (left, right) => `((${left}) <> (${right}))`,
  "NOT": (left) => left,
  "-": (left) => left,
};

const TESTS: Readonly<Record<string, Test>> = {
  ...Object.fromEntries(
    ["=", "<>", "<", "<=", ">", ">="].map((operator): [string, Test] => [operator, (a, b) => compared(operator, a, b)]),
  ),
  "IS NULL": (left) => `${nullable(left)} IS NULL`,
  "IS NOT NULL": (left) => `${nullable(left)} IS NOT NULL`,
  "REGEXP": (left, right) =>
    matches(left, right.written ? patternLiteral(right.written.content, right.written) : textOf(right)),
  "LIKE": (left, right) =>
    matches(
      left,
      right.written
        ? patternLiteral(right.written.content.replaceAll("%", ".*").replaceAll("?", "."), right.written)
        : `replace(replace(${textOf(right)}, '%', '.*'), '?', '.')`,
    ),
  "IN LIST": (left, right) => `(${inList(textOf(left), right)}) IS TRUE`,
  "CONTAINS": (left, right) => `contains(${textOf(left)}, ${textOf(right)}) IS TRUE`,
  "STARTS WITH": (left, right) => `starts_with(${textOf(left)}, ${textOf(right)}) IS TRUE`,
  "ENDS WITH": (left, right) => `ends_with(NULLIF(${textOf(left)}, ''), ${textOf(right)}) IS TRUE`,
};

/** A `<condition>` tree as SQL that is true or false. Its operators apply from left to right. */
export function conditionOf(step: Lowering, rows: Rows, condition: Element, options: Options = {}): string {
  // A group may keep the value that it had as a single test.
  condition.flag("value/isnull");
  const [first, ...others] = condition.all("conditions/condition");
  const sql = first
    ? others.reduce(
      (left, next) =>
        next.child("operator").choice(OPERATORS, OPERATORS["-"])(left, conditionOf(step, rows, next, options)),
      conditionOf(step, rows, first, options),
    )
    : atomOf(step, rows, condition, options);
  const isNegated = condition.flag("negated");
  return sql === undefined ? "FALSE" : isNegated ? `NOT (${sql})` : sql;
}

/** Without a field it is `undefined`, which is false even when negated. */
function atomOf(step: Lowering, rows: Rows, condition: Element, options: Options): string | undefined {
  const name = condition.child("function"), value = condition.child("value"), isNull = value.flag("isnull");
  // Read even where it is left over, or a "Y" in it would pass for an option.
  const text = value.text("text");
  if (name.text()?.trim().toUpperCase() === "TRUE") return "TRUE";
  if (!condition.text("leftvalue")) return undefined;
  const test = name.choice(TESTS, TESTS["="]);
  const operand = (tag: string): Operand => {
    const field = step.field(rows, condition.child(tag));
    return { field, sql: column(field) };
  };
  const left = operand("leftvalue");
  if (/null/i.test(name.content)) return test(left, left);
  if (condition.text("rightvalue")) return test(left, operand("rightvalue"));
  if (!value.exists) throw condition.invalid("The condition has nothing to compare its field with");
  if (isNull || !text) return test(left, { field: left.field, sql: constant(undefined, left.field) });
  return test(left, value.within(() => constantOf(value, step.file.isHop, options)));
}

/** Kettle writes the value in a form of its own, and Hop by its mask. */
function constantOf(value: Element, isHop: boolean, { variables }: Options): Operand {
  const written = value.child("text"), length = value.integer("length"), precision = value.integer("precision");
  const field = { ...TEXT, ...typeOf(value.child("type")), mask: value.text("mask"), length, precision };
  if (variables && hasVariables(written.content)) {
    return { field, sql: `(${constant(written.content, field, { variables })})` };
  }
  if (field.type === "string") return { field, sql: textLiteral(written.content), written };
  const text = written.content.trim();
  const isOwnForm = isNumeric(field)
    ? /^-?[\d.]+(E-?\d+)?$/.test(text)
    : /^\d{4}\/\d\d\/\d\d [\d:]{8}\.\d{3}$/.test(text);
  const ownMask = isNumeric(field) ? undefined : DATE_MASK;
  return {
    field,
    sql: constant(text, { ...field, mask: isOwnForm && !(isHop && ownMask && field.mask) ? ownMask : field.mask }),
  };
}

function nullable({ field, sql }: Operand): string {
  return field.type === "string" && !sql.startsWith("'") ? `NULLIF(${sql}, '')` : sql;
}

function textOf({ field, sql }: Operand): string {
  return compatibleText(sql, field);
}

/** The right side takes the left's type, unless that would round a Number. NULL is lowest, but is never "less". */
function compared(operator: string, left: Operand, right: Operand): string {
  const { trim, type } = left.field, to: KettleField = { name: "", type, isTimestamp: left.field.isTimestamp };
  const keepsFraction = type === "integer" && right.field.type === "number";
  const comparable = (sql: string): string =>
    type !== "string" ? sql : left.field.ignoresCase ? `lower(${trimmed(sql, trim)})` : trimmed(sql, trim);
  const a = comparable(nullable(left));
  const other = keepsFraction || right.field.type === type ? nullable(right) : converted(right.sql, right.field, to);
  const b = comparable(other),
    isValue = /^(['\d]|\(-|TRUE$|FALSE$|CAST\(')/.test(right.sql);
  if (operator === "=" || operator === "<>") {
    if (isValue) return `(${a} = ${b}) IS ${operator === "=" ? "" : "NOT "}TRUE`;
    return `(${a} IS ${operator === "=" ? "NOT " : ""}DISTINCT FROM ${b})`;
  }
  if (isValue || operator[0] === "<") return `(${a} ${operator} ${b}) IS TRUE`;
  return `COALESCE(${a} ${operator} ${b}, ${operator === ">" ? `${a} IS NOT NULL` : `${b} IS NULL`})`;
}

function matches(left: Operand, pattern: string): string {
  return `pattern_matches(NULLIF(${textOf(left)}, ''), ${pattern}) IS TRUE`;
}

/** The items are separated by semicolons, and a backslash keeps one in an item. */
function inList(text: string, list: Operand): string {
  if (list.written) {
    const items = list.written.content.split(/(?<!\\);/).map((item) => textLiteral(item.replaceAll("\\", "")));
    return `${text} IN (${items.join(", ")})`;
  }
  const hidden = `replace(replace(${converted(list.sql, list.field, TEXT)}, '\\;', chr(1)), '\\', '')`;
  return `contains(';' || ${hidden} || ';', ';' || replace(${text}, ';', chr(1)) || ';')`;
}
