import type { Plan } from "../engine/plan.ts";
import { type Dialect, Statement } from "./binder/statement.ts";
import { optimize } from "./optimizer/mod.ts";
import { type Catalog, lookUpTables } from "./planner/from.ts";
import { planQueryNode } from "./planner/query.ts";
import { Source } from "./source.ts";
import type { QuerySyntax } from "./syntax.ts";

export interface PlanOptions extends Dialect {
  readonly catalog: Catalog;
}

export interface PlannedQuery {
  readonly plan: Plan;
  /** Those set by `PARAMETER('N') = 'v'`. Whether they are declared is for the caller to check. */
  readonly parameters: Record<string, string>;
  /** Set for EXPLAIN and EXPLAIN ANALYZE, whose `plan` is that of the query to explain. */
  readonly explain?: QuerySyntax["explain"];
}

/**
 * Checks a query's names and types, and gives its optimized plan.
 * @throws {SamovarError} With the line and column of the fault.
 */
export async function planQuery(syntax: QuerySyntax, options: PlanOptions): Promise<PlannedQuery> {
  const planned = await planUnoptimized(syntax, options);
  return { ...planned, plan: optimize(planned.plan, options.timeZone) };
}

/** The plan as the query spells it, which optimizations are checked against. */
export async function planUnoptimized(syntax: QuerySyntax, options: PlanOptions): Promise<PlannedQuery> {
  const { catalog } = options;
  const parameters = new Map<string, string>();
  const statement = new Statement(new Source(syntax.text), options, parameters);
  const plan = planQueryNode({ statement, catalog, tables: await lookUpTables(syntax.tables, catalog) }, syntax.query);
  return { plan, parameters: Object.fromEntries(parameters), explain: syntax.explain };
}
