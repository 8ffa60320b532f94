import type { Expression } from "../../engine/expression.ts";
import { DEFAULT_FRAME, type Frame, type FrameBound, type WindowOrder } from "../../engine/plan.ts";
import type { ExpressionSyntax, FrameBound as BoundSyntax, WindowSyntax } from "../syntax.ts";
import { coerce, unify } from "./coercion.ts";
import { constantBinder, constantValue, rowCount } from "./constant.ts";
import { applyOperator } from "./functions.ts";
import type { Statement } from "./statement.ts";

const OFFSET = "A frame's offset";
const SIDES = ["preceding", "current", "following"];

/** A window's frame, and its order with the key widened where a RANGE offset needs that. */
export function bindFrame(
  statement: Statement,
  window: WindowSyntax,
  order: readonly WindowOrder[],
): { frame: Frame; order: readonly WindowOrder[] } {
  if (!window.frame) return { frame: DEFAULT_FRAME, order };
  const { unit, from, to } = window.frame;
  const refuse = (message: string): never => {
    throw statement.source.error("invalid_query", message, window);
  };
  const startsLast = from.side === "following" && !from.distance, endsFirst = to.side === "preceding" && !to.distance;
  if (startsLast || endsFirst || SIDES.indexOf(from.side) > SIDES.indexOf(to.side)) {
    refuse("A frame cannot start after it ends");
  }
  if (unit === "groups" && order.length === 0) refuse("A GROUPS frame needs ORDER BY");
  const counted = ({ side, distance }: BoundSyntax): FrameBound => {
    const kind = unit === "rows" ? "rows" : "groups";
    if (!distance) return side === "current" ? { kind, offset: 0 } : { kind: "unbounded" };
    const count = rowCount(statement, distance, OFFSET) ?? refuse(`${OFFSET} cannot be NULL`);
    return { kind, offset: side === "preceding" ? 0 - count : count };
  };
  if (unit !== "range" || !(from.distance || to.distance)) {
    return { frame: { start: counted(from), end: counted(to) }, order };
  }

  if (order.length !== 1) refuse("A RANGE frame with an offset needs exactly one ORDER BY key");
  const [{ expression: key, descending }] = order;
  const moved = [from, to].map(({ side, distance }) =>
    distance ? moveKey(statement, key, (side === "preceding") === descending ? "+" : "-", distance) : key
  );
  const [expression, ...values] = unify(statement, [key, ...moved], "A RANGE frame", window);
  const [start, end] = [from, to].map((bound, i): FrameBound =>
    bound.distance ? { kind: "range", value: values[i] } : counted(bound)
  );
  return { frame: { start, end }, order: [{ ...order[0], expression }] };
}

function moveKey(statement: Statement, key: Expression, operator: string, distance: ExpressionSyntax): Expression {
  const apply = (name: string, ...operands: Expression[]): Expression =>
    applyOperator(statement, name, operands, distance);
  const written = constantBinder(statement, OFFSET).bind(distance);
  const isTime = key.type === "date" || key.type.endsWith("timestamp");
  const offset = written.kind === "untyped" ? coerce(statement, written, isTime ? "interval" : key.type) : written;
  const isValid = statement.admit(apply(">=", offset, apply("-", offset, offset)), distance);
  if (constantValue(statement, isValid, OFFSET, distance) === true) return apply(operator, key, offset);
  throw statement.source.error("invalid_query", `${OFFSET} cannot be negative or NULL`, distance);
}
