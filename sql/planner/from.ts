import { didYouMean, quoted } from "../../engine/errors.ts";
import type { Plan } from "../../engine/plan.ts";
import type { Field } from "../../engine/types.ts";
import type { Relation } from "../binder/scope.ts";
import type { Statement } from "../binder/statement.ts";
import type { Source } from "../source.ts";
import type { FromSyntax, SyntaxOf } from "../syntax.ts";
import { scanOf } from "./nodes.ts";

export interface Table {
  /** Becomes the `table` of its scans. */
  readonly id: string;
  readonly fields: readonly Field[];
  /** An estimate of its size, which guides the order of joins. */
  readonly rows?: number;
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
}

/** The rows of a FROM clause. The plan's fields are the relations' fields, side by side. */
export interface Input {
  readonly plan: Plan;
  readonly relations: readonly Relation[];
}

const ONE_EMPTY_ROW: Input = { plan: { kind: "values", fields: [], rows: [[]] }, relations: [] };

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

export function planFrom(planning: Planning, node: FromSyntax | undefined): Input {
  const { source } = planning.statement;
  switch (node?.kind) {
    case undefined:
      return ONE_EMPTY_ROW;
    case "table":
      return planTable(planning, node);
    case "derived-table":
      throw source.unsupported("A subquery", node.query);
    case "join":
      throw source.unsupported("A join", node);
  }
}

function planTable({ statement: { source }, catalog, tables }: Planning, node: SyntaxOf<"table">): Input {
  const table = tables.get(node);
  if (table) return { plan: scanOf(table.id, table.fields), relations: [relationOf(source, node, table.fields)] };
  if (node.name.toLowerCase() === "dual") return ONE_EMPTY_ROW;
  const name = node.schema === undefined ? node.name : `${node.schema}.${node.name}`;
  const hint = didYouMean(name, catalog.names()) || didYouMean(node.name, catalog.names());
  throw source.error("undefined_table", `Unknown table ${quoted(name)}${hint}`, node);
}

function relationOf(source: Source, { name, alias }: SyntaxOf<"table">, fields: readonly Field[]): Relation {
  if (!alias) return { name, fields };
  if (alias.columns.length > fields.length) {
    const message = `${quoted(name)} has ${fields.length} columns, but ${alias.columns.length} names are given`;
    throw source.error("invalid_query", message, alias);
  }
  return { name: alias.name, fields: fields.map(({ name, type }, i) => ({ name: alias.columns[i] ?? name, type })) };
}
