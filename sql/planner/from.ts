import { didYouMean, quoted } from "../../engine/errors.ts";
import type { Plan } from "../../engine/plan.ts";
import type { Field } from "../../engine/types.ts";
import { type Relation, Scope } from "../binder/scope.ts";
import type { Source } from "../source.ts";
import type { Alias, FromSyntax, SyntaxOf } from "../syntax.ts";
import { planJoin } from "./join.ts";
import { picked, scanOf } from "./nodes.ts";
import type { Branch, Planning } from "./planning.ts";
import { planQueryNode } from "./query.ts";

/** The rows of a FROM clause. The plan's fields are the relations' fields, side by side. */
export interface Input extends Pick<Branch, "rowless"> {
  readonly plan: Plan;
  readonly relations: readonly Relation[];
  /** The positions of the columns that `*` stands for. */
  readonly visible: readonly number[];
}

export const ONE_EMPTY_ROW: Plan = { kind: "values", fields: [], rows: [[]] };

export function scopeOf({ statement, outer }: Planning, { relations, visible }: Omit<Input, "plan">): Scope {
  return new Scope(statement.source, relations, { visible, outer });
}

export function planFrom(planning: Planning, node: FromSyntax | undefined): Input {
  const { source } = planning.statement;
  if (!node) return { plan: ONE_EMPTY_ROW, relations: [], visible: [] };
  // A chain of joins leans left, and may be longer than the stack is deep.
  const joins: SyntaxOf<"join">[] = [];
  for (; node.kind === "join"; node = node.left) joins.push(node);
  const { plan, rowless } = node.kind === "table"
    ? { plan: planTable(planning, node), rowless: planning.tables.get(node)?.rowless }
    : planQueryNode(planning, node.query);
  const first: Input = { ...inputOf(source, plan, node.alias, node.kind === "table" ? node.name : undefined), rowless };
  return joins.reduceRight((left, join) => {
    const right = planFrom(planning, join.right);
    const rowless = left.rowless && join.type !== "right" && join.type !== "full" ||
      right.rowless && join.type !== "left" && join.type !== "full";
    const both = { ...planJoin(planning, join, left, right), rowless };
    if (!join.alias) return both;
    const fields = both.relations.flatMap((relation) => relation.fields);
    return inputOf(source, picked(both.plan, both.visible), join.alias, undefined, both.visible.map((i) => fields[i]));
  }, first);
}

function planTable({ statement: { source }, catalog, tables, commonTables }: Planning, node: SyntaxOf<"table">): Plan {
  const common = node.schema === undefined && commonTables.get(node.name.toLowerCase());
  if (common) return common(node);
  const table = tables.get(node);
  if (table) return scanOf(table.id, table.fields);
  if (node.name.toLowerCase() === "dual") return ONE_EMPTY_ROW;
  const name = node.schema === undefined ? node.name : `${node.schema}.${node.name}`;
  const known = [...commonTables.keys(), ...catalog.names()];
  const hint = didYouMean(name, known) || didYouMean(node.name, known);
  throw source.error("undefined_table", `Unknown table ${quoted(name)}${hint}`, node);
}

function inputOf(source: Source, plan: Plan, alias?: Alias, name?: string, fields = plan.fields): Input {
  const relation = alias ? { name: alias.name, fields: renamed(source, fields, alias) } : { name, fields };
  return { plan, relations: [relation], visible: [...fields.keys()] };
}

/** The fields under the names that an alias gives to the first of them. */
export function renamed(source: Source, fields: readonly Field[], alias: Alias): Field[] {
  if (alias.columns.length > fields.length) {
    const message = `${quoted(alias.name)} has ${fields.length} columns, but ${alias.columns.length} names are given`;
    throw source.error("invalid_query", message, alias);
  }
  return fields.map(({ name, type }, i) => ({ name: alias.columns[i] ?? name, type }));
}
