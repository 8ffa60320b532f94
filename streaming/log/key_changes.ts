import type { Column } from "../../engine/column.ts";

/** Marks with 1 each row whose keys may differ from those of the row before. Rows often come in long runs. */
export function keyChanges(keys: readonly Column[], length: number): Uint8Array {
  const changes = new Uint8Array(length);
  for (const key of keys) {
    if (key.encoding === "bytes") return changes.fill(1);
    mark(key.encoding === "flat" ? key.values : key.codes, changes);
    if (key.nulls) mark(key.nulls, changes);
  }
  return changes;
}

function mark(values: ArrayLike<unknown>, changes: Uint8Array): void {
  for (let row = 1; row < changes.length; row++) if (values[row] !== values[row - 1]) changes[row] = 1;
}
