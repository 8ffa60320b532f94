// A Java expression as SQL with the same meaning.
import type { TypeName } from "../../../wire/values.ts";
import type { KettleField } from "../../fields.ts";
import { column, templateLiteral, textLiteral } from "../../sql.ts";
import { hasVariables } from "../../text.ts";
import { CONSTANTS, METHODS, STATIC_METHODS } from "./java_methods.ts";
import {
  isNumber,
  type JavaType,
  type JavaValue,
  joinedText,
  lowBits,
  numberAs,
  present,
  widest,
} from "./java_values.ts";
import { bounded, entryOf, type Grammar, mismatch, parseExpression, type Syntax, unsupported } from "./syntax.ts";

const JAVA: Grammar = {
  tokens:
    /\s+|\/\/.*|\/\*[^]*?\*\/|(?<number>(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?\w?)|"(?<text>(?:[^"\\]|\\.)*)"|'(?<character>[^'\\]|\\\w+|\\.)'|(?<name>[\p{L}_][\p{L}\d_$]*)|(?<sign>&&|\|\||[=!<>]=|\+\+|--|[-+*/%!<>?:().,&|])/iuy,
  levels: [["||"], ["&&"], ["|"], ["&"], ["==", "!="], ["<", "<=", ">", ">="], ["+", "-"], ["*", "/", "%"]],
  prefixes: ["-", "+", "!"],
  separator: ",",
  isJava: true,
};

const FIELD_TYPES: Partial<Record<TypeName, JavaType>> = {
  string: "String",
  integer: "long",
  number: "double",
  decimal: "BigDecimal",
  boolean: "boolean",
  timestamp: "Date",
};
const ESCAPES: Readonly<Record<string, string>> = { b: "\b", t: "\t", n: "\n", f: "\f", r: "\r" };
const PACKAGES = /\b(java\.(lang|util|math)|org\.pentaho\.di\.core|org\.apache\.hop\.core)\./;

export interface JavaScope {
  field(name: string): KettleField;
  /** Whether variables are expanded. */
  readonly variables?: boolean;
}

export function javaExpression(source: string, scope: JavaScope): JavaValue {
  const translate = (syntax: Syntax): JavaValue => {
    const value = translated(syntax, scope, translate);
    bounded(value.sql);
    return value;
  };
  return translate(parseExpression(source, JAVA));
}

function translated(syntax: Syntax, scope: JavaScope, translate: (syntax: Syntax) => JavaValue): JavaValue {
  const { text } = syntax;
  switch (syntax.kind) {
    case "number":
      return numberOf(text);
    case "text":
    case "character": {
      const literal = unescaped(text), type = syntax.kind === "text" ? "String" : "char";
      if (scope.variables && hasVariables(literal)) return { type, sql: templateLiteral(literal) };
      return { type, sql: textLiteral(literal), literal };
    }
    case "operator":
      return operation(text, syntax.operands.map(translate));
    case "call":
      return staticCall(text, syntax.operands, translate);
    case "method": {
      const { target, operands } = syntax, method = entryOf(METHODS, `${text} ${operands.length}`);
      const owner = target.kind === "name" && !entryOf(CONSTANTS, target.text.replace(PACKAGES, "")) ? target.text : "";
      if (owner.includes(".") || !method && /^[A-Z][a-z]/.test(owner) || /^(Math|Integer|Long|Double)$/.test(owner)) {
        return staticCall(`${owner}.${text}`, operands, translate);
      }
      if (!method) throw unsupported(`The Java method ${text} with ${countOf(operands)}`);
      return method(...[target, ...operands].map(translate));
    }
    default:
      return entryOf(CONSTANTS, text.replace(PACKAGES, "")) ?? fieldValue(text, scope);
  }
}

function countOf({ length }: readonly Syntax[]): string {
  return `${length} ${length === 1 ? "argument" : "arguments"}`;
}

function staticCall(name: string, operands: readonly Syntax[], translate: (syntax: Syntax) => JavaValue): JavaValue {
  const method = entryOf(STATIC_METHODS, `${name.replace(PACKAGES, "")} ${operands.length}`);
  if (!method) throw unsupported(`Java's ${name} with ${countOf(operands)}`);
  return method(...operands.map(translate));
}

function fieldValue(name: string, scope: JavaScope): JavaValue {
  if (name.includes(".")) throw unsupported(`Java's ${name}`);
  const field = scope.field(name), type = FIELD_TYPES[field.type];
  if (field.type === "date") return { type: "Date", sql: `CAST(${column(field)} AS timestamp)`, isObject: true };
  if (!type) throw mismatch(`The ${field.type} field ${name} in a Java expression`);
  return { type, sql: column(field), isObject: true };
}

function unescaped(text: string): string {
  return text.replace(
    /\\(?:u([\da-fA-F]{4})|([0-3]?[0-7]{1,2})|(.))/g,
    (_, hex?: string, octal?: string, other = "") =>
      hex || octal ? String.fromCharCode(parseInt((hex ?? octal)!, hex ? 16 : 8)) : ESCAPES[other] ?? other,
  );
}

function numberOf(text: string): JavaValue {
  const [, digits, suffix] = /^(0|[1-9]\d*)(l?)$/i.exec(text) ?? [];
  if (digits) return { type: suffix ? "long" : "int", sql: digits, literal: digits };
  if (!/^[\d.]+(e[-+]?\d+)?d?$/i.test(text) || /^\d+$/.test(text)) throw unsupported(`The Java number ${text}`);
  const literal = String(parseFloat(text));
  return { type: "double", sql: `CAST(${literal} AS number)`, literal };
}

function operation(sign: string, operands: JavaValue[]): JavaValue {
  const [a, b, c] = operands, truth = (value: JavaValue): string => present(value, "boolean");
  if (!b) return prefixed(sign, a);
  if (c) return conditional(truth(a), b, c);
  switch (sign) {
    case "&&":
    case "&":
      return { type: "boolean", sql: `(${truth(a)} AND ${truth(b)})` };
    case "||":
    case "|":
      return { type: "boolean", sql: `(${truth(a)} OR ${truth(b)})` };
    case "==":
    case "!=":
      return { type: "boolean", sql: equality(a, b, sign === "==") };
    case "<":
    case "<=":
    case ">":
    case ">=":
      return { type: "boolean", sql: `(${numberAs(a, widest(a, b))} ${sign} ${numberAs(b, widest(a, b))})` };
  }
  if (sign !== "+" || a.type !== "String" && b.type !== "String") return arithmetic(sign, a, b);
  // A chain stays flat, since SQL limits how deep brackets go.
  const left = a.sql.startsWith("concat(") && !a.isObject ? a.sql.slice("concat(".length, -1) : joinedText(a);
  return { type: "String", sql: `concat(${left}, ${joinedText(b)})` };
}

function prefixed(sign: string, value: JavaValue): JavaValue {
  if (sign === "!") return { type: "boolean", sql: `(NOT ${present(value, "boolean")})` };
  if (sign === "-" || sign === "+") return { type: widest(value), sql: `(${sign}${present(value)})` };
  const type = sign.slice(1, -1);
  if (type === "int" || type === "long" || type === "double") return { type, sql: numberAs(value, type) };
  const wanted = type === "String" ? type : type === "Long" ? "long" : "double";
  present(value, wanted, "null");
  return { ...value, type: wanted };
}

function equality(a: JavaValue, b: JavaValue, isEqual: boolean): string {
  if (a.type === "null" || b.type === "null") {
    return `(${(a.type === "null" ? b : a).sql} IS ${isEqual ? "" : "NOT "}NULL)`;
  }
  const isPrimitive = (value: JavaValue): boolean =>
    isNumber(value) || value.type === "boolean" || value.type === "char";
  if (a.isObject && b.isObject || !isPrimitive(a) || !isPrimitive(b)) {
    throw mismatch("Comparing two Java objects with == or != in place of equals()");
  }
  const [left, right] = [a, b].map((value) => isNumber(a) ? numberAs(value, widest(a, b)) : present(value, a.type));
  return `(${left} ${isEqual ? "=" : "<>"} ${right})`;
}

function conditional(condition: string, a: JavaValue, b: JavaValue): JavaValue {
  const choice = (then: string, otherwise: string): string =>
    `CASE WHEN ${condition} THEN ${then} ${
      otherwise.startsWith("CASE WHEN ") ? otherwise.slice(5) : `ELSE ${otherwise} END`
    }`;
  if (isNumber(a) && isNumber(b) && !(a.type === b.type && a.isObject && b.isObject)) {
    const type = widest(a, b);
    return { type, sql: choice(numberAs(a, type), numberAs(b, type)) };
  }
  if (a.type !== b.type && a.type !== "null" && b.type !== "null") {
    throw mismatch(`A choice between a ${a.type} and a ${b.type}`);
  }
  return { type: a.type === "null" ? b.type : a.type, sql: choice(a.sql, b.sql), isObject: a.isObject || b.isObject };
}

function arithmetic(sign: string, a: JavaValue, b: JavaValue): JavaValue {
  const type = widest(a, b), left = numberAs(a, type), right = numberAs(b, type), sql = `(${left} ${sign} ${right})`;
  if (type === "double" && sign === "/" && !Number(b.literal)) {
    return { type, sql: `CASE WHEN ${right} = 0 THEN ${left} * CAST('Infinity' AS number) ELSE ${sql} END` };
  }
  if (type !== "int" || sign !== "*") return { type, sql };
  const product = Number(a.literal) * Number(b.literal);
  return product < 2 ** 31 ? { type, sql, literal: String(product) } : { type, sql: lowBits(sql) };
}
