import { type Expression, operandsOf } from "../../engine/expression.ts";
import { standsFor } from "./stand_ins.ts";

/** A long literal counts as many nodes, or repeating its alias could build a huge value while planning. */
const CHARACTERS_PER_NODE = 32;
const SHORT_LIST = 6;

export interface Shape {
  /** Equal for expressions that are written alike. */
  readonly id: number;
  readonly depth: number;
  /** Its nodes, counting a shared one once for each use, as later passes will meet them. */
  readonly size: number;
  /** Its nodes that become code, counted in the same way. */
  readonly computed: number;
  readonly holdsSubquery: boolean;
  readonly holdsWindow: boolean;
}

/** Measures and compares expressions, looking at each node once however often it is asked. */
export class Shapes {
  readonly #shapes = new Map<Expression, Shape>();
  readonly #byDescription = new Map<string, Shape>();

  of(expression: Expression): Shape {
    let shape = this.#shapes.get(expression);
    if (!shape) this.#shapes.set(expression, shape = this.#measure(expression));
    return shape;
  }

  #measure(expression: Expression): Shape {
    const operands = operandsOf(expression).map((operand) => this.of(operand));
    const detail = String(detailOf(expression));
    const description = `${expression.kind} ${expression.type} ${operands.map(({ id }) => id)} ${detail}`;
    const shape = this.#byDescription.get(description) ?? {
      id: this.#byDescription.size,
      depth: 1 + operands.reduce((deepest, { depth }) => Math.max(deepest, depth), 0),
      size: operands.reduce((total, { size }) => total + size, 1 + Math.floor(detail.length / CHARACTERS_PER_NODE)),
      computed: operands.reduce((total, { computed }) => total + computed, ownCode(expression)),
      holdsSubquery: standsFor(expression) === "apply" || operands.some((operand) => operand.holdsSubquery),
      holdsWindow: standsFor(expression) === "window" || operands.some((operand) => operand.holdsWindow),
    };
    this.#byDescription.set(description, shape);
    return shape;
  }
}

/** An IN list makes a comparison for each item, except that a long list's literals go into a set and cost nothing. */
function ownCode(expression: Expression): number {
  if (expression.kind !== "in") return 1;
  const literals = expression.list.filter((item) => item.kind === "literal" && item.value !== null).length;
  const inSet = Math.max(0, literals - SHORT_LIST);
  return 1 + 2 * (expression.list.length - inSet) - inSet;
}

function detailOf(expression: Expression): string | number {
  switch (expression.kind) {
    case "column":
      return expression.index;
    case "outer":
      return expression.slot;
    case "literal":
      return expression.value === null ? "" : `=${Object.is(expression.value, -0) ? "-0" : expression.value}`;
    case "call":
      return expression.name;
    case "cast":
      return expression.format ?? "";
    default:
      return "";
  }
}
