import { type Batch, pickColumns } from "../batch.ts";
import { allocateValues, type Column, constantColumn, flatColumn } from "../column.ts";
import type { Evaluation, Expression } from "../expression.ts";
import type { Type } from "../types.ts";
import { writeExpression } from "./expression_writer.ts";
import { compileLoop } from "./loop.ts";
import { type LoopWriter, NEVER, type Operand } from "./loop_writer.ts";
import { gather, selectAll, type Selection } from "./selection.ts";

type Projection<Result> = (selection: Selection, evaluation: Evaluation) => Result;

/** The expressions' values for the selected rows only. */
export function compileColumns(expressions: readonly Expression[]): Projection<Batch> {
  const columns = expressions.map(compileColumn);
  return (selection, evaluation) => ({
    length: selection.count,
    columns: columns.map((column) => column(selection, evaluation)),
  });
}

/** Like `compileColumns`, but if all are plain columns they are left where they lie, with the same rows selected. */
export function compileView(expressions: readonly Expression[]): Projection<Selection> {
  const indexes = expressions.flatMap((expression) => expression.kind === "column" ? [expression.index] : []);
  if (indexes.length === expressions.length) {
    return ({ batch: { length, columns }, rows, count }) => ({
      batch: { length, columns: indexes.map((index) => columns[index]) },
      rows,
      count,
    });
  }
  const project = compileColumns(expressions);
  return (selection, evaluation) => selectAll(project(selection, evaluation));
}

function compileColumn(expression: Expression): Projection<Column> {
  const { type } = expression;
  if (expression.kind === "literal") return ({ count }) => constantColumn(type, expression.value, count);
  if (expression.kind === "column") {
    const { index } = expression;
    return ({ batch, rows, count }) =>
      count === batch.length
        ? batch.columns[index]
        : gather({ batch: pickColumns(batch, [index]), rows, count }).columns[0];
  }
  const loop = compileLoop<void, Column>(
    [expression],
    (writer) => writeColumn(writer, type, writeExpression(writer, expression)),
  );
  return (selection, evaluation) => loop(selection, evaluation);
}

/** Makes the loop return a column of the operand's values. */
export function writeColumn(writer: LoopWriter, type: Type, { value, isNull }: Operand): void {
  writer.before(`let values = ${writer.use(allocateValues)}(${writer.use(type)}, count), nulls = null; // ${type}`);
  if (isNull !== NEVER) {
    const marks = writer.once("new Uint8Array(count)");
    writer.line(`if (${isNull}) { ${marks}[position] = 1; nulls = ${marks}; continue; }`);
  }
  const result = writer.bind(type === "boolean" ? `+${value}` : value);
  if (type === "integer" || type === "timestamp") {
    writer.assume(`typeof ${result} === "number"`);
    writer.line(`if (typeof ${result} === "bigint" && !Array.isArray(values)) values = Array.from(values);`, "");
  }
  writer.line(`values[position] = ${result};`);
  writer.after(`return ${writer.use(flatColumn)}(${writer.use(type)}, values, nulls);`);
}
