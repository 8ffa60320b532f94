import type { Expression } from "../../engine/expression.ts";
import type { Plan } from "../../engine/plan.ts";
import { unify } from "../binder/coercion.ts";
import { foldExpression } from "../optimizer/fold_constants.ts";
import type { SyntaxOf } from "../syntax.ts";
import { expanded } from "./expansion.ts";
import { ONE_EMPTY_ROW, scopeOf } from "./from.ts";
import type { Planning } from "./planning.ts";
import { binderFor } from "./query.ts";

type Literal = Extract<Expression, { kind: "literal" }>;

export function planValues(planning: Planning, node: SyntaxOf<"values">): Plan {
  const { statement } = planning, width = node.rows[0].length;
  statement.checkWidth(width, "result columns", node);
  const binder = binderFor(planning, "VALUES", scopeOf(planning, { relations: [], visible: [] }));
  const written = node.rows.map((row) => {
    if (row.length === width) return binder.bindAll(row);
    throw statement.source.error(
      "invalid_query",
      `Each row of VALUES must have ${width} values, as the first has`,
      row[0],
    );
  });
  const columns = written[0].map((_, i) => unify(statement, written.map((row) => row[i]), "VALUES", node));
  const fields = columns.map(([{ type }], i) => ({ name: `column${i + 1}`, type }));
  const rows = node.rows.map((row, r) =>
    columns.map(({ [r]: cell }, i) =>
      cell.kind === "literal" ? cell : foldExpression(statement.admit(cell, row[i]), statement.dialect.timeZone)
    )
  );
  if (rows.every((row): row is Literal[] => row.every(({ kind }) => kind === "literal"))) {
    return { kind: "values", fields, rows: rows.map((row) => row.map(({ value }) => value)) };
  }
  const inputs = rows.map((expressions) =>
    expanded(planning, { kind: "project", fields, input: ONE_EMPTY_ROW, expressions }, node)
  );
  return { kind: "union", fields, inputs };
}
