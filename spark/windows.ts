import { exactText, type Expression } from "../engine/expression.ts";
import type { FrameBound, WindowCall, WindowPlan } from "../engine/plan.ts";
import { printAggregate } from "./aggregates.ts";
import { constantAt } from "./call.ts";
import { ASCENDING, keyOf, refuse, sortParts, tuple } from "./sql_text.ts";
import { columnNames, type Domain, named, type Statement } from "./statement.ts";

const MAX_OFFSET = 2 ** 30;

export function printWindow(statement: Statement, plan: WindowPlan, input: string, domain?: Domain): string {
  const { partition, order, calls } = plan, scope = statement.scope(undefined, domain), d = domain ? ["d"] : [];
  const operands: string[] = [];
  const column = (expression: Expression): string => `a${operands.push(statement.value(expression, scope)) - 1}`;
  const parts = partition.map(column), keys = order.map(({ expression }) => column(expression));
  const given = calls.map((call) => call.operands.map(column));
  const prepared = statement.select(["*", ...named(operands, "a")], input);

  const within = `PARTITION BY ${[...d, ...parts.map((part, i) => keyOf(part, partition[i].type)), "true"].join(", ")}`;
  const rank = tuple(...keys.flatMap((key, i) => sortParts(key, order[i].expression.type, order[i])), "0");
  const numbered = statement.select([
    "*",
    `row_number() OVER (${within} ORDER BY ${rank}, o) AS position`,
    `dense_rank() OVER (${within} ORDER BY ${rank}) AS peers`,
  ], prepared);

  function over({ frame: { start, end } }: WindowCall): string {
    const [from, to] = [start, end].map((bound) => offsetOf(bound, plan));
    if (from !== undefined && to !== undefined && from > to) refuse("a window frame that ends before it starts");
    const kinds = [start.kind, end.kind], frame = `BETWEEN ${edge(from, "PRECEDING")} AND ${edge(to, "FOLLOWING")}`;
    if (kinds.includes("range")) {
      // Wide, so that an offset cannot overflow, and then turned so that the order is ascending.
      const key = `${order[0].descending ? "-" : ""}CAST(${keys[0]} AS DECIMAL(21))`;
      return ` OVER (${within} ORDER BY ${key} NULLS ${order[0].nullsFirst ? "FIRST" : "LAST"} RANGE ${frame})`;
    }
    return ` OVER (${within} ORDER BY ${kinds.includes("groups") ? "peers RANGE" : "position ROWS"} ${frame})`;
  }

  function printCall(call: WindowCall, values: readonly string[]): string {
    const { name } = call, [value] = values, inOrder = `OVER (${within} ORDER BY position)`;
    const count = (position: number, least = -MAX_OFFSET): number => {
      const constant = Number(constantAt(call, position));
      return constant >= least && constant <= MAX_OFFSET ? constant : refuse(`${name} with the operand ${constant}`);
    };
    switch (name) {
      case "row_number":
        return "CAST(position AS BIGINT)";
      case "dense_rank":
        return "CAST(peers AS BIGINT)";
      case "rank":
        return `CAST(rank() OVER (${within} ORDER BY peers) AS BIGINT)`;
      case "percent_rank":
      case "cume_dist":
        return `${name}() OVER (${within} ORDER BY peers)`;
      case "ntile":
        return `CAST(ntile(${count(0, 1)}) ${inOrder} AS BIGINT)`;
      case "lag":
      case "lead": {
        const other = `${name}(${tuple(value)}, ${values.length > 1 ? count(1) : 1}) ${inOrder}`;
        return `coalesce(${other}, ${tuple(values[2] ?? "NULL")}).p0`;
      }
      case "first_value":
        return `min_by(${value}, position)${over(call)}`;
      case "last_value":
        return `max_by(${value}, position)${over(call)}`;
      case "nth_value":
        return `get(sort_array(collect_list(${tuple("position", value)})${over(call)}), ${count(1, 1) - 1}).p1`;
      default:
        return statement.strict(printAggregate(call, values, "position", over(call)));
    }
  }

  const place = tuple(...parts.flatMap((part, i) => sortParts(part, partition[i].type, ASCENDING)), "position");
  const results = calls.map((call, i) => printCall(call, given[i]));
  return statement.select([...named([...columnNames(plan.input.fields), ...results]), `${place} AS o`, ...d], numbered);
}

function offsetOf(bound: FrameBound, { order }: WindowPlan): number | undefined {
  if (bound.kind === "unbounded") return undefined;
  const offset = bound.kind === "range" ? rangeOffset(bound.value, order[0]) : bound.offset;
  return Math.abs(offset) <= MAX_OFFSET ? offset : refuse("a window frame with such an offset");
}

function rangeOffset(moved: Expression, { expression, descending }: WindowPlan["order"][number]): number {
  if (moved.kind !== "call" || moved.type !== "integer" || exactText(moved.operands[0]) !== exactText(expression)) {
    refuse(`a RANGE frame with an offset over a ${moved.type} key`);
  }
  return Number(constantAt(moved, 1)) * ((moved.name === "-") === descending ? 1 : -1);
}

function edge(offset: number | undefined, side: string): string {
  if (offset === undefined) return `UNBOUNDED ${side}`;
  return offset === 0 ? "CURRENT ROW" : `${Math.abs(offset)} ${offset < 0 ? "PRECEDING" : "FOLLOWING"}`;
}
