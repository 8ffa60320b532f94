import type { Batch } from "../../engine/batch.ts";
import type { Evaluation } from "../../engine/expression.ts";
import type { Checkpoint } from "../log/checkpoints.ts";

/** A place between two results of a feed. */
export interface Position {
  /** The start of the next window. */
  readonly start: number;
  /** How far that window has been sent, if a limit has sent part of it; else 0. */
  readonly row: number;
}

export function isBefore(a: Position, b: Position): boolean {
  return a.start < b.start || (a.start === b.start && a.row < b.row);
}

export interface WindowResult {
  readonly start: number;
  readonly end: number;
  readonly complete: boolean;
  readonly batches: readonly Batch[];
  /** The positions before and after it. Whoever is not yet at the first has missed windows. */
  readonly position: Position;
  readonly next: Position;
  /** It has not closed, and this is its result so far. */
  readonly open?: true;
}

/** Where a reader begins: with the latest closed window, the oldest, the first from a position, or as it was. */
export type Beginning =
  | { readonly floor: number; readonly from?: Position | "oldest" }
  | { readonly checkpoint: Checkpoint };

/** One query's results over one kind of window, in order. */
export interface Windows {
  readonly position: Position;
  /** The oldest row that it will read again. */
  readonly neededRow: number;
  /** The horizon or the watermark that would close the open window. */
  readonly closesAt: number;
  /** The memory that it holds. */
  readonly bytes: number;
  /** The next window if it has closed. Otherwise it does what it can towards it. */
  step(evaluation: Evaluation): Promise<WindowResult | undefined>;
  /** The start of the window that it is working on. */
  readonly openStart: number;
  /** After a step that gave nothing: the result so far of the next window to close, if it has begun. */
  peek(evaluation: Evaluation): Promise<WindowResult | undefined>;
  /** To be taken between steps. It holds slices only if rows before `retainedRow` went into them. */
  checkpoint(retainedRow: number): Checkpoint;
}

export function startAtOrBefore(bound: number, every: number): number {
  return Math.floor(bound / every) * every;
}
