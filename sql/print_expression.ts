import type { Expression } from "../engine/expression.ts";
import type { Field, Type, Value } from "../engine/types.ts";
import { toText } from "../engine/values/convert.ts";

const WORD_OPERATORS = new Map([
  ["like", "LIKE"],
  ["like_pentaho", "LIKE"],
  ["regex", "REGEX"],
  ["contains", "CONTAINS"],
]);

/** An expression over `fields` as SQL, for people to read. */
export function printExpression(expression: Expression, fields: readonly Field[]): string {
  const print = (node: Expression): string => printExpression(node, fields);
  const list = (nodes: readonly Expression[]): string => nodes.map(print).join(", ");
  const operand = (node: Expression): string => hasOperator(node) ? `(${print(node)})` : print(node);
  switch (expression.kind) {
    case "column":
      return fields[expression.index].name;
    case "literal":
      return printValue(expression.value, expression.type);
    case "outer":
      return `outer_${expression.slot}`;
    case "fail":
      return `fail(${print(expression.operand)})`;
    case "call": {
      const { name, operands } = expression, operator = operatorOf(name);
      if (!operator) return `${name}(${list(operands)})`;
      return operands.length === 1 ? operator + operand(operands[0]) : operands.map(operand).join(` ${operator} `);
    }
    case "cast":
      return `CAST(${print(expression.operand)} AS ${expression.type})`;
    case "and":
    case "or":
      if (expression.operands.length === 0) return printValue(expression.kind === "and", "boolean");
      return expression.operands.map((node) => node.kind === "and" || node.kind === "or" ? operand(node) : print(node))
        .join(` ${expression.kind.toUpperCase()} `);
    case "is-null":
      return `${operand(expression.operand)} IS NULL`;
    case "in":
      return `${operand(expression.operand)} IN (${list(expression.list)})`;
    case "coalesce":
      return `COALESCE(${list(expression.operands)})`;
    case "case": {
      const branches = expression.branches.map(({ when, then }) => `WHEN ${print(when)} THEN ${print(then)}`);
      return `CASE ${branches.join(" ")} ELSE ${print(expression.otherwise)} END`;
    }
  }
}

function operatorOf(name: string): string | undefined {
  if (name === "not") return "NOT ";
  if (name === "negate") return "-";
  return WORD_OPERATORS.get(name) ?? (/^\w/.test(name) ? undefined : name);
}

function hasOperator(node: Expression): boolean {
  return node.kind === "call"
    ? operatorOf(node.name) !== undefined
    : ["and", "or", "is-null", "in"].includes(node.kind);
}

function printValue(value: Value, type: Type): string {
  if (value === null) return "NULL";
  const text = toText(value, type);
  if (type === "boolean") return text.toUpperCase();
  if (type === "integer" || type === "number" || type === "decimal") return text;
  return `${type === "string" ? "" : `${type.toUpperCase()} `}'${text.replaceAll("'", "''")}'`;
}
