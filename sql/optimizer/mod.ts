import type { Plan } from "../../engine/plan.ts";
import { foldConstants } from "./fold_constants.ts";
import { pruneColumns } from "./prune_columns.ts";
import { limitSorts } from "./top_n.ts";

/** A plan that gives the same rows with less work. */
export function optimize(plan: Plan, timeZone: string): Plan {
  return limitSorts(pruneColumns(foldConstants(plan, timeZone)));
}
