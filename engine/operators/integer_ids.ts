import { type Column, columnLength } from "../column.ts";
import { compileLoop } from "../compiler/loop.ts";
import type { LoopWriter } from "../compiler/loop_writer.ts";

// The ids of integers that lie close together, without hashing. The loops are generated, so that each kind of array,
// with and without NULLs, has code of its own.

/** Where a loop finds ids, and where it puts those of the selected rows. */
export interface IdTarget {
  /** The least integer that has a place. */
  readonly base: number;
  readonly span: number;
  /** The id plus 1 of each integer from `base` up, or 0. */
  readonly places: Int32Array;
  /** How many ids have been given. */
  size: number;
  readonly ids: Int32Array;
}

/** `column` is a typed array of numbers. Returns how many of the first `count` of `rows` it wrote an id for. */
type IdLoop = (column: Column, rows: Int32Array, count: number, target: IdTarget) => number;

/** `write` is given code for the row's place, and code that is 1 if it has one and otherwise 0. */
function compileIdLoop(write: (writer: LoopWriter, place: string, hasPlace: string) => void): IdLoop {
  const loop = compileLoop<IdTarget, number>([{ kind: "column", type: "number", index: 0 }], (writer) => {
    const column = writer.column(0), value = writer.bind(column.value);
    writer.before("const { ids, places } = target, base = target.base | 0, span = target.span >>> 0;");
    const place = writer.bind(`(${value} | 0) - base | 0`);
    write(writer, place, `(!${column.isNull} & (${value} | 0) === ${value} & ${place} >>> 0 < span)`);
    writer.after("return position;");
  });
  return (column, rows, count, target) =>
    loop({ batch: { length: columnLength(column), columns: [column] }, rows, count }, undefined, target);
}

/** For integers whose ids are their places, as with serial keys. Any other value gets -1. */
export const findSerial: IdLoop = compileIdLoop((writer, place, hasPlace) => {
  writer.unroll();
  writer.line(`ids[position] = ${place} | ${hasPlace} - 1;`);
});

/** Any value without an id gets -1. There must be at least one place. */
export const findClose: IdLoop = compileIdLoop((writer, place, hasPlace) => {
  const mask = writer.bind(`0 - ${hasPlace}`);
  writer.unroll();
  writer.line(`ids[position] = (places[${place} & ${mask}] & ${mask}) - 1;`);
});

/** Gives new values the next ids, and stops at the first that has no place. */
export const assignClose: IdLoop = compileIdLoop((writer, place, hasPlace) => {
  writer.before("let size = target.size | 0;");
  writer.line(`if (!${hasPlace}) break; let id = places[${place}];`);
  writer.line(`if (id === 0) places[${place}] = id = size = size + 1 | 0; ids[position] = id - 1;`);
  writer.after("target.size = size;");
});
