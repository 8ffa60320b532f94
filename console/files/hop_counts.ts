import type { HopJson } from "../../wire/files.ts";
import type { RunStepJson } from "../../wire/runs.ts";

/**
 * How many rows have gone along each hop. Steps count all that they read and all that they write, so a hop's number
 * is what is left of such a total once the other hops in it are known. Where that cannot be told, there is none.
 */
export function hopCounts(hops: readonly HopJson[], steps: readonly RunStepJson[]): (number | undefined)[] {
  // Every reader of an output gets the same rows.
  const outputOf = ({ from, label }: HopJson): string => JSON.stringify([from, label]);
  const totals = steps.flatMap(({ name, read, written, rejected }) => {
    const leaving = hops.filter(({ from, label }) => from === name && label !== "rejected");
    return [
      { rows: read, outputs: hops.filter(({ to }) => to === name).map(outputOf) },
      { rows: rejected, outputs: [outputOf({ from: name, to: "", label: "rejected" })] },
      { rows: written, outputs: [...new Set([{ from: name, to: "" }, ...leaving].map(outputOf))] },
    ];
  });
  const known = new Map<string, number>();
  for (let before = -1; before < known.size;) {
    before = known.size;
    for (const { rows, outputs } of totals) {
      const open = outputs.filter((output) => !known.has(output));
      const others = outputs.reduce((sum, output) => sum + (known.get(output) ?? 0), 0);
      if (open.length === 1) known.set(open[0], Math.max(0, rows - others));
    }
  }
  return hops.map((hop) => known.get(outputOf(hop)));
}
