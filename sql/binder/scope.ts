import { didYouMean, quoted } from "../../engine/errors.ts";
import type { Field } from "../../engine/types.ts";
import type { Source, Span } from "../source.ts";
import type { SyntaxOf } from "../syntax.ts";
import type { Correlation } from "./subquery.ts";

/** A table in FROM, under its alias if it has one. */
export interface Relation {
  readonly name?: string;
  readonly fields: readonly Field[];
}

export interface ScopeColumn extends Field {
  readonly relation: Relation;
  /** Its position in the row of its scope: the relations' fields, side by side. */
  readonly index: number;
}

/** Things found by name. Case is ignored, except that it decides between names that differ in nothing else. */
export class NameIndex<T extends { readonly name: string }> {
  readonly #exact: Map<string, T[]>;
  readonly #folded: Map<string, T[]>;

  constructor(readonly all: readonly T[]) {
    this.#exact = Map.groupBy(all, ({ name }) => name);
    this.#folded = Map.groupBy(all, ({ name }) => name.toLowerCase());
  }

  find(name: string): readonly T[] {
    return this.#exact.get(name) ?? this.#folded.get(name.toLowerCase()) ?? [];
  }
}

let scopes = 0;

/** The columns of one FROM clause, or of one join in it. */
export class Scope {
  readonly id = scopes++;
  /** Those that need no table name. */
  readonly columns: NameIndex<ScopeColumn>;
  /** The way to the query around this one. */
  readonly outer?: Correlation;
  readonly #relations: NameIndex<{ name: string; columns: NameIndex<ScopeColumn> }>;

  /** `visible` gives the positions of the columns that `*` stands for, where USING has hidden or moved some. */
  constructor(
    private readonly source: Source,
    relations: readonly Relation[],
    { visible, outer }: { visible?: readonly number[]; outer?: Correlation } = {},
  ) {
    let index = 0;
    const columns = relations.map((relation) =>
      relation.fields.map(({ name, type }) => ({ name, type, relation, index: index++ }))
    );
    const all = columns.flat();
    this.outer = outer;
    this.columns = new NameIndex(visible?.map((position) => all[position]) ?? all);
    this.#relations = new NameIndex(
      relations.flatMap(({ name }, i) => name === undefined ? [] : [{ name, columns: new NameIndex(columns[i]) }]),
    );
  }

  find(node: SyntaxOf<"column">): ScopeColumn | undefined {
    const candidates = node.table === undefined ? this.columns : this.#relation(node.table, node);
    const found = candidates?.find(node.name) ?? [];
    if (found.length <= 1) return found[0];
    const [first] = found.flatMap(({ relation }) => node.table === undefined && relation.name || []);
    const hint = first === undefined ? "" : `; name its table, as in ${quoted(`${first}.${node.name}`)}`;
    throw this.source.error("ambiguous_name", `Column ${quoted(node.name)} is ambiguous${hint}`, node);
  }

  /** Whether the name is this scope's to resolve, rather than an outer query's. */
  claims(node: SyntaxOf<"column">): boolean {
    return (node.table === undefined ? this.find(node) : this.#relation(node.table, node)) !== undefined;
  }

  #relation(name: string, at: Span): NameIndex<ScopeColumn> | undefined {
    const found = this.#relations.find(name);
    if (found.length <= 1) return found[0]?.columns;
    throw this.source.error("ambiguous_name", `Several tables in FROM are called ${quoted(name)}; use aliases`, at);
  }

  /** What `*` or `table.*` stands for. */
  expand(table: string | undefined, at: Span): readonly ScopeColumn[] {
    if (table === undefined) return this.columns.all;
    const columns = this.#relation(table, at);
    if (columns) return columns.all;
    const names = this.#relations.all.map(({ name }) => name);
    const hint = didYouMean(table, names) || (names.length === 1 ? `; its table is called ${quoted(names[0])}` : "");
    throw this.source.error("undefined_table", `There is no table ${quoted(table)} in FROM${hint}`, at);
  }

  /** Reports a column that `find` did not find. */
  refuse(node: SyntaxOf<"column">, aliases: readonly { name: string }[] = []): never {
    if (this.outer && node.table !== undefined && !this.claims(node)) this.outer.binder.clause.scope.refuse(node);
    const names = [...this.expand(node.table, node), ...aliases].map(({ name }) => name);
    const hint = didYouMean(node.name, names) ||
      (this.source.slice(node).startsWith('"') && node.table === undefined ? "; text goes in single quotes" : "");
    throw this.source.error("undefined_column", `Unknown column ${quoted(node.name)}${hint}`, node);
  }
}
