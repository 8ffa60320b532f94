import { SamovarError } from "../engine/errors.ts";
import type { Plan } from "../engine/plan.ts";
import { columnType } from "../engine/types.ts";
import { type Dialect, Statement } from "./binder/statement.ts";
import { castTo, column } from "./build.ts";
import { optimize } from "./optimizer/mod.ts";
import { converted } from "./planner/nodes.ts";
import { type Catalog, lookUpTables } from "./planner/planning.ts";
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
export function planQuery(syntax: QuerySyntax, options: PlanOptions): Promise<PlannedQuery> {
  return planStatement(syntax, options, true);
}

/** The plan as the query spells it, which optimizations are checked against. */
export function planUnoptimized(syntax: QuerySyntax, options: PlanOptions): Promise<PlannedQuery> {
  return planStatement(syntax, options, false);
}

async function planStatement(syntax: QuerySyntax, options: PlanOptions, optimizes: boolean): Promise<PlannedQuery> {
  const { catalog, timeZone, values = [] } = options, parameters = new Map<string, string>();
  if (values.length > syntax.valueCount) {
    const message = `Too many bound values: the query takes ${syntax.valueCount}, but was given ${values.length}`;
    throw new SamovarError("undefined_parameter", message);
  }
  const statement = new Statement(new Source(syntax.text), options, parameters);
  const tables = await lookUpTables(syntax.tables, catalog);
  const planning = { statement, catalog, tables, commonTables: new Map(), decorrelates: optimizes };
  const inner = planQueryNode(planning, syntax.query).plan, { fields } = inner;
  const plan = converted(inner, fields.map(({ type }, i) => castTo(columnType(type), column(fields, i))));
  const tableRows = new Map(tables.values().flatMap((table) => table ? [[table.id, table.rows] as const] : []));
  return {
    plan: optimizes ? optimize(plan, timeZone, tableRows) : plan,
    parameters: Object.fromEntries(parameters),
    explain: syntax.explain,
  };
}
