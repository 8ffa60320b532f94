import { type Column, columnLength } from "../column.ts";
import { compileLoop } from "../compiler/loop.ts";
import type { LoopWriter } from "../compiler/loop_writer.ts";

// The ids of integers that lie close together, without hashing. The loops are generated, so that each kind of array,
// with and without NULLs, has code of its own.

export interface CloseIntegers {
  /** The least integer that has a place. */
  readonly base: number;
  readonly span: number;
  /** The id plus 1 of each integer from `base` up, or 0. */
  readonly places: Int32Array;
}

interface Target extends CloseIntegers {
  readonly ids: Int32Array;
}

/** `column` is a typed array of numbers. Writes an id for each of the first `count` of `rows`. */
type IdLoop = (
  integers: CloseIntegers,
  column: Column,
  rows: Int32Array,
  count: number,
  ids: Int32Array,
) => void;

/** `write` is given code for the row's place and for whether it has one. */
function compileIdLoop(write: (writer: LoopWriter, place: string, hasPlace: string) => void): IdLoop {
  const loop = compileLoop<Target, void>([{ kind: "column", type: "number", index: 0 }], (writer) => {
    const { value, isNull } = writer.column(0), number = writer.bind(value);
    const base = writer.once("target.base | 0"), span = writer.once("target.span | 0");
    const place = writer.bind(`(${number} | 0) - ${base} | 0`);
    writer.before("const { ids, places } = target;");
    writer.unroll();
    write(writer, place, `(!${isNull} & (${number} | 0) === ${number} & ${place} >>> 0 < ${span} >>> 0)`);
  });
  return ({ base, span, places }, column, rows, count, ids) =>
    loop({ batch: { length: columnLength(column), columns: [column] }, rows, count }, undefined, {
      base,
      span,
      places,
      ids,
    });
}

/** For integers whose ids are their places, as with serial keys. Any other value gets -1. */
export const findSerial: IdLoop = compileIdLoop((writer, place, hasPlace) => {
  writer.line(`ids[position] = ${place} | ${hasPlace} - 1;`);
});

/** Any value without an id gets -1. There must be at least one place. */
export const findClose: IdLoop = compileIdLoop((writer, place, hasPlace) => {
  const mask = writer.bind(`0 - ${hasPlace}`);
  writer.line(`ids[position] = (places[${place} & ${mask}] & ${mask}) - 1;`);
});
