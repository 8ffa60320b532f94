export type { CatalogFunction } from "./binder/catalog_function.ts";
export { describeNode, explainPlan } from "./explain.ts";
export { parseQuery } from "./parser/query.ts";
export { type PlannedQuery, type PlanOptions, planQuery } from "./plan_query.ts";
export type { Catalog, Table } from "./planner/planning.ts";
export { bindAggregation, bindExpression, type ExpressionScope } from "./step_expressions.ts";
export type { QuerySyntax } from "./syntax.ts";
export { printExpression } from "./print_expression.ts";
