import { SamovarError } from "../../engine/errors.ts";
import { columnsRead, type Expression } from "../../engine/expression.ts";
import type { DeclaredField } from "../../engine/field_declaration.ts";
import type { Pushdown, PushedFilter, SourceColumn } from "../../engine/step.ts";
import { type Client, isUnavailable } from "./client.ts";
import { allOf, anyOf, hasCommonYears } from "./conditions.ts";
import { type DatabaseColumn, type Operand, shown, type Sql, sql } from "./database.ts";
import { findColumn } from "./discovery.ts";
import { hasPlainText, narrow, relax, type Test } from "./predicate.ts";
import { hasKeyword, probeAt } from "./query_shape.ts";
import { render, type Template } from "./template.ts";

interface SqlFilter extends PushedFilter {
  /** Goes where the filter parameter stands. */
  readonly inside?: Sql;
  /** Goes around the statement. */
  readonly around?: Sql;
  /** It reads an expression, which may fail on rows that the statement's own conditions leave out. */
  readonly computed: boolean;
}

/** Writes a query's condition into a step's statement. */
export class SqlPushdown implements Pushdown {
  constructor(
    readonly client: Client,
    readonly template: Template,
    readonly fields: readonly DeclaredField[],
  ) {}

  async translate(
    condition: Expression,
    columns: ReadonlyMap<number, SourceColumn>,
    unusable?: (name: string, reason: string) => void,
  ): Promise<SqlFilter | undefined> {
    const named = new Map<number, Operand>(), outputs = new Map<number, Operand>();
    const { dialect, timeZone } = this.client;
    let described: Promise<DatabaseColumn[] | undefined> | undefined;
    for (const index of columnsRead([condition])) {
      const source = columns.get(index);
      if (!source) continue;
      if ("name" in source) {
        const column = await this.#namedColumn(source.name);
        const isPlain = /^[\w.]+$/.test(source.name);
        if (typeof column === "string") unusable?.(source.name, column);
        else named.set(index, { sql: [isPlain ? source.name : `(${source.name}\n)`], column, timeZone });
      } else {
        const all = await (described ??= this.#outputColumns());
        const column = all?.[findColumn(all, this.fields[source.field].name, "The query")];
        if (column) outputs.set(index, { sql: [dialect.quote(column.name)], column, timeZone });
      }
    }
    const [inside, around] = [named, outputs].map((operands) =>
      operands.size === 0 ? undefined : relax(condition, timeZone, {
        test: (index, test) => operands.has(index) ? this.#condition(test, operands.get(index)!) : undefined,
        all: allOf,
        any: anyOf,
      })
    );
    const text = [inside, around].filter((part) => part !== undefined).map(shown).join(" AND ");
    const computed = outputs.values().some(({ column }) => column.computed);
    return text ? { text, inside, around, computed } : undefined;
  }

  describe(pushed: ReadonlyMap<string, PushedFilter>): string {
    return shown(this.statement(pushed));
  }

  statement(pushed: ReadonlyMap<string, PushedFilter>): Sql {
    const filters = pushed as ReadonlyMap<string, SqlFilter>;
    const query = render(this.template, ({ filter }) => {
      const inside = filter === undefined ? undefined : filters.get(filter)?.inside;
      return inside && sql`(${inside})`;
    });
    const around = [...filters.values()].flatMap(({ around }) => around ? [around] : []);
    if (around.length === 0) return query;
    // Filtering before rows are merged could change which of two spellings, equal by their collation, is kept.
    const fenced = filters.values().some(({ computed }) => computed) ||
      hasKeyword(this.template, /^(DISTINCT|GROUP|UNION|INTERSECT|EXCEPT|OVER)$/);
    const source = fenced ? sql`${selectFrom(query)} ${this.client.dialect.fence}` : query;
    return sql`${selectFrom(source)} WHERE ${allOf(around)}`;
  }

  #condition(asked: Test, operand: Operand): Sql | undefined {
    const { column, timeZone } = operand;
    const isTyped = column.decode !== undefined;
    const test = isTyped ? narrow(asked, column.type!, timeZone) : asked;
    if (!test || !hasPlainText(test) || !hasCommonYears(test)) return undefined;
    if (test.kind === "in" && test.values.length === 0) return test.negated ? undefined : anyOf([]);
    const mayHaveFormat = this.fields.some(({ type, format }) => format && type === asked.type);
    return mayHaveFormat && test.kind !== "null" ? undefined : this.client.dialect.condition(test, operand);
  }

  /** The column, or why there is none. */
  async #namedColumn(name: string): Promise<DatabaseColumn | string> {
    let reason = "the filter's parameter stands in no SELECT of the statement";
    for (const [at, { filter }] of this.template.entries()) {
      const probe = filter === undefined ? undefined : probeAt(this.template, at, name);
      const columns = probe && await this.#tryDescribe(probe, (why) => reason = why);
      if (columns) return columns[0];
    }
    return reason;
  }

  async #outputColumns(): Promise<DatabaseColumn[] | undefined> {
    if (!this.client.dialect.keepsSubqueryOrder && hasKeyword(this.template, /^ORDER$/)) return undefined;
    const query = render(this.template);
    // Only the statement itself tells which of its columns are computed.
    return await this.#tryDescribe(selectFrom(query)) && await this.#tryDescribe(query);
  }

  /** What the database will not describe is not pushed. */
  async #tryDescribe(query: Sql, refused?: (reason: string) => void): Promise<DatabaseColumn[] | undefined> {
    try {
      return await this.client.describe(query);
    } catch (error) {
      if (!(error instanceof SamovarError) || isUnavailable(error)) throw error;
      refused?.(error.message);
    }
  }
}

function selectFrom(query: Sql): Sql {
  return sql`SELECT * FROM (${query}\n) AS source`;
}
