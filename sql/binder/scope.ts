import { didYouMean, quoted } from "../../engine/errors.ts";
import type { Field } from "../../engine/types.ts";
import type { Source, Span } from "../source.ts";
import type { SyntaxOf } from "../syntax.ts";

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

/** The columns that an expression can name: those of its own FROM, then those of the queries around it. */
export class Scope {
  readonly columns: NameIndex<ScopeColumn>;
  readonly #relations: NameIndex<{ name: string; columns: NameIndex<ScopeColumn> }>;

  constructor(private readonly source: Source, relations: readonly Relation[], readonly parent?: Scope) {
    let index = 0;
    const columns = relations.map((relation) =>
      relation.fields.map(({ name, type }) => ({ name, type, relation, index: index++ }))
    );
    this.columns = new NameIndex(columns.flat());
    this.#relations = new NameIndex(
      relations.flatMap(({ name }, i) => name === undefined ? [] : [{ name, columns: new NameIndex(columns[i]) }]),
    );
  }

  /** The nearest column of this name, and the scope that holds it. */
  find(node: SyntaxOf<"column">): { column: ScopeColumn; scope: Scope } | undefined {
    const candidates = node.table === undefined ? this.columns : this.#relations.find(node.table)[0]?.columns;
    const found = candidates?.find(node.name) ?? [];
    if (found.length > 1) throw this.source.error("ambiguous_name", `Column ${quoted(node.name)} is ambiguous`, node);
    if (found.length === 1) return { column: found[0], scope: this };
    return candidates && node.table !== undefined ? undefined : this.parent?.find(node);
  }

  /** What `*` or `table.*` stands for. */
  expand(table: string | undefined, at: Span): readonly ScopeColumn[] {
    if (table === undefined) return this.columns.all;
    const [relation] = this.#relations.find(table);
    if (relation) return relation.columns.all;
    const names = this.#relations.all.map(({ name }) => name);
    const hint = didYouMean(table, names) || (names.length === 1 ? `; its table is called ${quoted(names[0])}` : "");
    throw this.source.error("undefined_table", `There is no table ${quoted(table)} in FROM${hint}`, at);
  }

  /** Reports a column that `find` did not find. */
  refuse(node: SyntaxOf<"column">, aliases: readonly { name: string }[] = []): never {
    const names = [...this.expand(node.table, node), ...aliases].map(({ name }) => name);
    const hint = didYouMean(node.name, names) ||
      (this.source.slice(node).startsWith('"') && node.table === undefined ? "; text goes in single quotes" : "");
    throw this.source.error("undefined_column", `Unknown column ${quoted(node.name)}${hint}`, node);
  }
}
