import { basename } from "node:path";
import { SamovarError } from "../engine/errors.ts";
import type { Run } from "../engine/events.ts";

const MAX_DEPTH = 100;
/** Recursion that branches would fill the memory long before it got deep. */
const MAX_RECURSIVE_RUNS = 2000;

interface Family {
  /** The runs under way whose file is also running above them. */
  recursive: number;
  endless?: SamovarError;
}

/** By root run. */
const families = new WeakMap<Run, Family>();

/**
 * Counts a run of this file below `parent`, until disposed of.
 * @throws SamovarError if files run each other without end.
 */
export function enterBelow(parent: Run, file: string): Disposable {
  const lineage = lineageOf(parent), root = lineage.at(-1)!, repeat = lineage.findIndex((run) => run.file === file);
  const family = families.get(root) ?? families.set(root, { recursive: 0 }).get(root)!;
  const isDeep = lineage.length >= MAX_DEPTH;
  if (repeat >= 0 && (isDeep || family.recursive >= MAX_RECURSIVE_RUNS)) {
    const loop = [...lineage.slice(0, repeat + 1).reverse().map((run) => run.file), file].map((each) => basename(each));
    const limit = isDeep ? `${MAX_DEPTH} deep` : `${MAX_RECURSIVE_RUNS} at once`;
    const message = `Endless recursion: ${loop.join(" runs ")}, more than ${limit}`;
    family.endless ??= new SamovarError("limit_exceeded", message);
  }
  if (family.endless) throw family.endless;
  const count = repeat >= 0 ? 1 : 0;
  family.recursive += count;
  return { [Symbol.dispose]: () => void (family.recursive -= count) };
}

/** Endless recursion anywhere below this run's root. No run may pass over it as a mere failure of its child. */
export function recursionAround(run: Run): SamovarError | undefined {
  return families.get(lineageOf(run).at(-1)!)?.endless;
}

/** From the run up to its root. */
function lineageOf(run: Run): Run[] {
  const lineage = [run];
  for (const { parent } of lineage) if (parent) lineage.push(parent);
  return lineage;
}
