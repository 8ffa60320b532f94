import type { Column } from "../column.ts";
import { columnsRead, type Evaluation, type Expression } from "../expression.ts";
import { LoopWriter, repeatsCodes } from "./loop_writer.ts";
import type { Selection } from "./selection.ts";

type Generated = (
  columns: readonly Column[],
  rows: Int32Array,
  count: number,
  evaluation: Evaluation | undefined,
  constants: readonly unknown[],
  target: unknown,
) => unknown;

/** `evaluation` may be left out by a loop that only reads columns. */
export type Loop<Target, Result> = (selection: Selection, evaluation: Evaluation | undefined, target: Target) => Result;

const MAX_CACHED_CHARACTERS = 2_000_000;
const MAX_SHAPES = 32;

/** Least recently used first. Queries that differ only in their literals share a function, which stays optimised. */
const generated = new Map<string, Generated>();
let cachedCharacters = 0;

function generate(source: string): Generated {
  const run = generated.get(source) ??
    new Function("columns", "rows", "count", "evaluation", "constants", "target", source) as Generated;
  if (!generated.delete(source)) cachedCharacters += source.length;
  generated.set(source, run);
  for (const oldest of generated.keys()) {
    if (cachedCharacters <= MAX_CACHED_CHARACTERS) break;
    generated.delete(oldest);
    cachedCharacters -= oldest.length;
  }
  return run;
}

/** All that generated code assumes of a column, as a number. */
function shapeOf(column: Column, count: number): number {
  const nulls = column.nulls ? 1 : 0;
  if (column.encoding === "flat") {
    return nulls + (Array.isArray(column.values) ? 2 : column.values instanceof Int32Array ? 10 : 0);
  }
  if (column.encoding === "bytes") return nulls + 4;
  return nulls + (repeatsCodes(column, count) ? 6 : 8);
}

/** A loop that is written, by `write`, when it first meets each shape of the columns that `expressions` read. */
export function compileLoop<Target, Result>(
  expressions: readonly Expression[],
  write: (writer: LoopWriter) => void,
): Loop<Target, Result> {
  const read = [...columnsRead(expressions)];
  const variants: { whole: boolean; shapes: number[]; run: Generated; constants: readonly unknown[] }[] = [];
  return ({ batch: { columns, length }, rows, count }, evaluation, target) => {
    const whole = count === length;
    let variant = variants.find((each) =>
      each.whole === whole && read.every((index, i) => shapeOf(columns[index], count) === each.shapes[i])
    );
    if (!variant) {
      const writer = new LoopWriter(columns, count);
      write(writer);
      const shapes = read.map((index) => shapeOf(columns[index], count));
      variant = { whole, shapes, run: generate(writer.source(whole)), constants: writer.constants };
      if (variants.unshift(variant) > MAX_SHAPES) variants.pop();
    }
    return variant.run(columns, rows, count, evaluation, variant.constants, target) as Result;
  };
}
