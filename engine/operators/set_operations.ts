import type { Batch } from "../batch.ts";
import { gather, scratchSpace, selectAll } from "../compiler/selection.ts";
import type { SetOperationPlan } from "../plan.ts";
import { KeyTable } from "./key_table.ts";
import type { Operator } from "./run.ts";

export function unionOperator(inputs: readonly Operator[]): Operator {
  return async function* (run): AsyncGenerator<Batch> {
    for (const input of inputs) yield* input(run);
  };
}

const rowIds = scratchSpace();

/** How many times each distinct row is on the right and has not yet been used up. */
class Tally {
  readonly table: KeyTable;
  counts = new Float64Array(0);

  constructor({ fields }: SetOperationPlan) {
    this.table = new KeyTable(fields.map(({ type }) => type));
  }

  /** Gives the rows ids, with room to count them. */
  assign(batch: Batch): Int32Array {
    const ids = rowIds(batch.length), old = this.counts;
    this.table.assign(selectAll(batch), ids);
    if (this.table.size > old.length) (this.counts = new Float64Array(2 * this.table.size)).set(old);
    return ids;
  }

  find(batch: Batch): Int32Array {
    const ids = rowIds(batch.length);
    this.table.find(selectAll(batch), ids);
    return ids;
  }

  get bytes(): number {
    return this.table.bytes + this.counts.byteLength;
  }
}

export function setOperationOperator(plan: SetOperationPlan, left: Operator, right: Operator): Operator {
  const { all } = plan, intersects = plan.operation === "intersect";
  /** EXCEPT counts each row that it puts out as being on the right, which drops its repeats. */
  const remembers = !all && !intersects;
  return async function* (run): AsyncGenerator<Batch> {
    using memory = run.memory();
    const tally = new Tally(plan);
    for await (const batch of right(run)) {
      const ids = tally.assign(batch);
      for (let row = 0; row < batch.length; row++) tally.counts[ids[row]]++;
      memory.resize(tally.bytes);
    }
    for await (const batch of left(run)) {
      const ids = remembers ? tally.assign(batch) : tally.find(batch), { counts } = tally;
      const rows = new Int32Array(batch.length);
      let count = 0;
      for (let row = 0; row < batch.length; row++) {
        const id = ids[row], onRight = id >= 0 && counts[id] > 0;
        if (onRight === intersects) rows[count++] = row;
        if (remembers) counts[id] = 1;
        else if (onRight) counts[id] = all ? counts[id] - 1 : 0;
      }
      memory.resize(tally.bytes);
      if (count > 0) yield gather({ batch, rows, count });
    }
  };
}
