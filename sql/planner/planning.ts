import type { Plan } from "../../engine/plan.ts";
import { inputsOf } from "../../engine/plan_expressions.ts";
import type { ReferencePlan } from "../../engine/subplans.ts";
import type { Field } from "../../engine/types.ts";
import type { Untyped } from "../binder/coercion.ts";
import type { Statement } from "../binder/statement.ts";
import type { Correlation } from "../binder/subquery.ts";
import { MAX_PLAN_DEPTH, MAX_PLAN_NODES } from "../limits.ts";
import type { Span } from "../source.ts";
import type { SyntaxOf } from "../syntax.ts";

export interface Table {
  /** Becomes the `table` of its scans. */
  readonly id: string;
  readonly fields: readonly Field[];
  /** An estimate of its size, which guides the order of joins. */
  readonly rows?: number;
  /** A catalog table that never has a row. */
  readonly rowless?: boolean;
}

export interface Catalog {
  /** Names arrive as they were written; case and schemas are the catalog's concern. */
  resolve(name: { schema?: string; name: string }): Promise<Table | undefined>;
  /** For suggestions. */
  names(): string[];
}

/** What planning any part of a statement needs. */
export interface Planning {
  readonly statement: Statement;
  readonly catalog: Catalog;
  readonly tables: ReadonlyMap<SyntaxOf<"table">, Table | undefined>;
  /** How to read each table of WITH that is in reach, by its name in lower case. */
  readonly commonTables: ReadonlyMap<string, (at: Span) => ReferencePlan>;
  /** Present within a subquery. */
  readonly outer?: Correlation;
  /** Whether subqueries may become joins. */
  readonly decorrelates: boolean;
}

/** A planned query. Its columns that are untyped literals are text, unless a set operation gives them another type. */
export interface Branch {
  readonly plan: Plan;
  readonly untyped?: readonly (Untyped | undefined)[];
  /** It never has a row, because it needs one from a table that never has. */
  readonly rowless?: boolean;
}

/** Asks the catalog once for each distinct name, so that planning itself need not wait. */
export async function lookUpTables(
  nodes: readonly SyntaxOf<"table">[],
  catalog: Catalog,
): Promise<Planning["tables"]> {
  const tables = new Map<SyntaxOf<"table">, Table | undefined>();
  for (const alike of Map.groupBy(nodes, ({ schema, name }) => JSON.stringify([schema, name])).values()) {
    const [{ schema, name }] = alike;
    const table = await catalog.resolve(schema === undefined ? { name } : { schema, name });
    for (const node of alike) tables.set(node, table);
  }
  return tables;
}

/** Refuses a plan too large for the passes that follow. To be called as a plan grows, so that measuring stays shallow. */
export function admitPlan<Node extends Plan>({ source }: Statement, plan: Node, at: Span): Node {
  const { depth, nodes } = sizeOf(plan);
  if (depth <= MAX_PLAN_DEPTH && nodes <= MAX_PLAN_NODES) return plan;
  const limits = `${MAX_PLAN_DEPTH} steps deep, or ${MAX_PLAN_NODES} in all`;
  throw source.error("limit_exceeded", `Too many joins, subqueries or set operations: a plan may be ${limits}`, at);
}

const sizes = new WeakMap<Plan, { depth: number; nodes: number }>();

function sizeOf(plan: Plan): { depth: number; nodes: number } {
  let size = sizes.get(plan);
  if (size) return size;
  // Reordering may put one side of a join under the other, and inlining a definition under its reader.
  const stacks = plan.kind === "join" || plan.kind === "with";
  size = inputsOf(plan).map(sizeOf).reduce((total, { depth, nodes }) => ({
    depth: stacks ? total.depth + depth : Math.max(total.depth, depth + 1),
    nodes: total.nodes + nodes,
  }), { depth: 1, nodes: 1 });
  sizes.set(plan, size);
  return size;
}
