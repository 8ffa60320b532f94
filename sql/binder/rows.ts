import type { Expression } from "../../engine/expression.ts";
import { allOf, anyOf } from "../build.ts";
import type { ExpressionSyntax, SyntaxOf } from "../syntax.ts";
import type { Binder } from "./binder.ts";
import type { Operand } from "./coercion.ts";
import { applyOperator } from "./functions.ts";

/** Whether the comparison holds between a row such as `(a, b)` and any of `others`. */
export function compareRows(
  binder: Binder,
  row: SyntaxOf<"row">,
  operator: string,
  others: readonly ExpressionSyntax[],
): Expression {
  const { statement } = binder, width = row.items.length, left = binder.bindAll(row.items);
  statement.checkDepth(2 * width, row);
  return anyOf(others.map((other) => {
    if (other.kind !== "row" || other.items.length !== width) {
      throw statement.source.error("type_mismatch", `Expected a row of ${width} values`, other);
    }
    const pairs = binder.bindAll(other.items).map((right, i): Operand[] => [left[i], right]);
    const compare = (name: string, pair: Operand[]): Expression => applyOperator(statement, name, pair, other);
    if (operator === "=") return allOf(pairs.map((pair) => compare("=", pair)));
    if (operator === "<>") return anyOf(pairs.map((pair) => compare("<>", pair)));
    return pairs.slice(0, -1).reduceRight(
      (rest, pair) => anyOf([compare(operator[0], pair), allOf([compare("=", pair), rest])]),
      compare(operator, pairs[width - 1]),
    );
  }));
}
