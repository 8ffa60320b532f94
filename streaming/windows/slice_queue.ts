import { type Batch, batchBytes } from "../../engine/batch.ts";
import { pause } from "../../engine/pacer.ts";
import type { StoredBatches } from "../store/record.ts";

/** Merging a partial costs about this many rows' work on top of its own. */
const PARTIAL_OVERHEAD = 24;

export interface SliceBounds {
  readonly firstRow: number;
  /** Where it ends, in the window's own unit. */
  readonly end: number;
}

interface Slice extends SliceBounds {
  readonly partial: Batch;
  /** On the front stack, `partial` may cover this slice and all newer ones there. */
  readonly cumulative?: boolean;
}

/** Their partials are the first batches of a snapshot, in this order. */
export type QueueState = Record<"front" | "back", readonly Omit<Slice, "partial">[]>;

const weightOf = (partial: Batch): number => partial.length + PARTIAL_OVERHEAD;

/**
 * The partial aggregates of a sliding window's slices, as a queue made of two stacks: a few merges for each slice,
 * however long the window. A running total is taken only when the partials that it replaces weigh as much as the
 * last total, so memory stays within twice the slices' own, even when every row is a group.
 */
export class SliceQueue {
  readonly #merge: (partials: readonly Batch[]) => Batch;
  /** Older slices, the oldest last. */
  #front: Slice[] = [];
  /** Newer slices, the oldest first. */
  #back: Slice[] = [];
  /** Together these cover the back stack: a running total, then what has come since. */
  #backParts: Batch[] = [];
  #backWeight = 0;
  #bytes = 0;

  constructor(merge: (partials: readonly Batch[]) => Batch) {
    this.#merge = merge;
  }

  get bytes(): number {
    return this.#bytes;
  }

  get firstRow(): number | undefined {
    return (this.#front.at(-1) ?? this.#back[0])?.firstRow;
  }

  push({ firstRow, end }: SliceBounds, partial: Batch): void {
    this.#back.push({ firstRow, end, partial });
    this.#bytes += batchBytes(partial);
    if (this.#backParts.push(partial) === 1) return;
    this.#backWeight += weightOf(partial);
    if (this.#backWeight < weightOf(this.#backParts[0])) return;
    this.#backParts = [this.#merge(this.#backParts)];
    this.#backWeight = 0;
  }

  /** Drops the oldest slices, up to the first that is not past. */
  async dropWhile(isPast: (slice: SliceBounds) => boolean): Promise<void> {
    while (this.#front.length && isPast(this.#front.at(-1)!)) {
      this.#bytes -= batchBytes(this.#front.pop()!.partial);
    }
    if (this.#front.length || !this.#back.length || !isPast(this.#back[0])) return;
    const kept = this.#back.filter((slice) => !isPast(slice)).reverse();
    [this.#back, this.#backParts, this.#backWeight, this.#bytes] = [[], [], 0, 0];
    let weight = 0, totalWeight = 0;
    for (let slice of kept) {
      weight += weightOf(slice.partial);
      if (weight >= totalWeight) {
        slice = { ...slice, partial: this.#merge([slice.partial, ...this.#frontParts()]), cumulative: true };
        [weight, totalWeight] = [0, weightOf(slice.partial)];
        await pause();
      }
      this.#front.push(slice);
      this.#bytes += batchBytes(slice.partial);
    }
  }

  snapshot(): StoredBatches<QueueState> {
    const [front, back] = [this.#front, this.#back].map((slices) =>
      slices.map((slice) => ({ ...slice, partial: undefined }))
    );
    return { about: { front, back }, batches: [...this.#front, ...this.#back].map(({ partial }) => partial) };
  }

  restore({ about: { front, back }, batches }: StoredBatches<QueueState>): void {
    this.#front = front.map((slice, i) => ({ ...slice, partial: batches[i] }));
    this.#bytes = this.#front.reduce((sum, { partial }) => sum + batchBytes(partial), 0);
    back.forEach((slice, i) => this.push(slice, batches[front.length + i]));
  }

  /** Partials that cover every slice once, oldest first. */
  partials(): Batch[] {
    return [...this.#frontParts(), ...this.#backParts];
  }

  #frontParts(): Batch[] {
    const parts: Batch[] = [];
    for (let i = this.#front.length - 1; i >= 0; i--) {
      parts.push(this.#front[i].partial);
      if (this.#front[i].cumulative) break;
    }
    return parts;
  }
}
