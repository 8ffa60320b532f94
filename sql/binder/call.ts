import { quoted } from "../../engine/errors.ts";
import type { Expression } from "../../engine/expression.ts";
import { aggregateNamed } from "../../engine/operators/aggregates.ts";
import { castTo, coalesce, condition, literal } from "../build.ts";
import type { SyntaxOf } from "../syntax.ts";
import { bindAggregate } from "./aggregate.ts";
import { elementAt } from "./array.ts";
import type { Binder } from "./binder.ts";
import { withoutZone } from "./cast.ts";
import { bindCatalogFunction } from "./catalog_function.ts";
import { unify } from "./coercion.ts";
import { applyFunction } from "./functions.ts";
import { bindJsonObject } from "./json.ts";
import type { Statement } from "./statement.ts";

const PARAMETER_USAGE = "PARAMETER is written PARAMETER('name') = 'value', with a name and a literal value";

export function bindCall(binder: Binder, node: SyntaxOf<"call">): Expression {
  const { statement } = binder, { source } = statement, { name } = node;
  const aggregate = aggregateNamed(name);
  if (aggregate) return bindAggregate(binder, node, aggregate);
  if (name === "parameter" && statement.parameters) throw source.error("invalid_query", PARAMETER_USAGE, node);
  const bound = bindScalarCall(binder, node);
  const clause = node.distinct
    ? "DISTINCT"
    : node.filter
    ? "FILTER"
    : (node.withinGroup ?? node.orderBy)?.length && "ORDER BY";
  if (clause) throw source.error("invalid_query", `${clause} needs an aggregate, and ${name} is not one`, node);
  return bound;
}

function bindScalarCall(binder: Binder, node: SyntaxOf<"call">): Expression {
  const { statement } = binder, { name, operands, start, end } = node;
  const expectOperands = (fitting: boolean, wanted: string): void => {
    if (!fitting) throw statement.source.error("type_mismatch", `${name.toUpperCase()} takes ${wanted}`, node);
  };
  switch (name) {
    case "coalesce":
      expectOperands(operands.length > 0, "at least one value");
      return coalesce(unify(statement, binder.bindAll(operands), "COALESCE", node));
    case "iif": {
      expectOperands(operands.length === 3, "a condition and two values");
      const [when, then, otherwise] = operands;
      return binder.choice({ kind: "case", branches: [{ when, then }], otherwise, start, end }, "IIF");
    }
    case "nullif": {
      expectOperands(operands.length === 2, "two values");
      const [value, other] = unify(statement, binder.bindAll(operands), "NULLIF", node);
      const branches = [{ when: condition("=", value, other), then: literal(value.type, null) }];
      return { kind: "case", type: value.type, branches, otherwise: value };
    }
    case "age": {
      const today = operands.length === 1 ? [castTo("date", applyFunction(statement, "now", [], node))] : [];
      return applyFunction(statement, name, [...today, ...binder.bindAll(operands)], node);
    }
    case "array_element":
      expectOperands(operands.length === 2, "an array and a position");
      return elementAt(statement, binder.bind(operands[0]), binder.bind(operands[1]), node);
    case "generate_series":
    case "generate_subscripts":
    case "unnest":
      throw statement.source.error(
        "not_supported",
        `${name} must be in FROM, or the one item of a select list that gives rows`,
        node,
      );
    case "json_build_object":
      return bindJsonObject(binder, node);
    case "timezone":
      return applyFunction(statement, name, binder.bindAll(operands.map(withoutZone)), node, "AT TIME ZONE");
    default:
      return bindCatalogFunction(binder, node) ?? applyFunction(statement, name, binder.bindAll(operands), node);
  }
}

/** `PARAMETER('N') = 'v'` records the value and is true. Gives nothing for any other comparison. */
export function bindParameterSetting(statement: Statement, node: SyntaxOf<"binary">): Expression | undefined {
  const { source, parameters } = statement, { operator, left, right } = node;
  if (!parameters || operator !== "=" || left.kind !== "call" || left.name !== "parameter") return undefined;
  const [name] = left.operands;
  if (left.operands.length !== 1 || name.kind !== "string" || name.text === "") {
    throw source.error("invalid_query", PARAMETER_USAGE, left);
  }
  if (right.kind === "null" && statement.dialect.valueTypes) return literal("boolean", true);
  if (right.kind !== "string" && right.kind !== "number" && right.kind !== "boolean") {
    throw source.error("invalid_query", PARAMETER_USAGE, right);
  }
  const value = right.kind === "boolean" ? String(right.value) : right.text;
  if ((parameters.get(name.text) ?? value) !== value) {
    throw source.error("invalid_query", `The parameter ${quoted(name.text)} is given two different values`, node);
  }
  parameters.set(name.text, value);
  return literal("boolean", true);
}
