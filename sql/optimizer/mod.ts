import type { Plan } from "../../engine/plan.ts";
import { cacheSubqueries } from "./cache_subqueries.ts";
import { Estimates } from "./estimate.ts";
import { foldConstants } from "./fold_constants.ts";
import { inlineCommonTables } from "./inline_common_tables.ts";
import { pruneColumns } from "./prune_columns.ts";
import { pushConditions } from "./push_conditions.ts";
import { limitSorts } from "./top_n.ts";

/** A plan that gives the same rows with less work. `tableRows` holds the sizes that are known, by table id. */
export function optimize(
  plan: Plan,
  timeZone: string,
  tableRows: ReadonlyMap<string, number | undefined> = new Map(),
): Plan {
  const pushed = pushConditions(foldConstants(inlineCommonTables(plan), timeZone), new Estimates(tableRows));
  return cacheSubqueries(limitSorts(pruneColumns(pushed)));
}
