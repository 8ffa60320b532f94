import type { Expression } from "../engine/expression.ts";
import type { Field } from "../engine/types.ts";
import { printExpression, type Scope } from "./expression.ts";
import { type Printed, text } from "./sql_text.ts";

/** The driver looks for it in an error, followed by the step's number. */
export const FAILURE_MARK = "samovar-failure";

/**
 * A subquery is run once for all the rows around it. Its domain is a table of the different values that it reads from
 * them, as the struct `d`, which each of its rows carries.
 */
export interface Domain {
  readonly table: string;
  /** `d.p0` is the domain further out, and these follow. */
  readonly slots: readonly number[];
  readonly up?: Domain;
}

export function columnNames(fields: readonly Field[], table = ""): string[] {
  return fields.map((_, i) => `${table && `${table}.`}c${i}`);
}

/** `a AS c0, b AS c1` and so on. */
export function named(values: readonly string[], prefix = "c"): string[] {
  return values.map((value, i) => value === `${prefix}${i}` ? value : `${value} AS ${prefix}${i}`);
}

/**
 * One query, built up from named tables. Each has its fields as `c0`, `c1` and so on, and a column `o` whose order is
 * that of the rows on one host.
 */
export class Statement {
  readonly #tables: string[] = [];

  constructor(readonly timeZone: string, readonly step: number) {}

  /** Adds a table, and gives its name. */
  table(query: string): string {
    return `t${this.#tables.push(query)}`;
  }

  select(columns: readonly string[], from: string): string {
    return this.table(`SELECT ${columns.join(", ")} FROM ${from}`);
  }

  /** The query that gives one of its tables. */
  query(table: string): string {
    const isLast = table === `t${this.#tables.length}`, before = isLast ? this.#tables.slice(0, -1) : this.#tables;
    const common = before.map((query, i) => `t${i + 1} AS (${query})`).join(",\n  ");
    return `${common && `WITH ${common}\n`}${isLast ? this.#tables.at(-1) : `SELECT * FROM ${table}`}`;
  }

  scope(column: Scope["column"] = (index) => `c${index}`, domain?: Domain, d = "d"): Scope {
    const outer = (slot: number, within = domain!, path = d): string =>
      within.slots.includes(slot) ? `${path}.p${within.slots.indexOf(slot) + 1}` : outer(slot, within.up, `${path}.p0`);
    return { timeZone: this.timeZone, column, outer };
  }

  /** The value, where a failure fails the run. */
  strict({ value, failure }: Printed): string {
    if (!failure) return value;
    return `IF(${failure} IS NULL, ${value}, raise_error(concat(${
      text(`${FAILURE_MARK} ${this.step} `)
    }, ${failure})))`;
  }

  value(expression: Expression, scope: Scope): string {
    return this.strict(printExpression(expression, scope));
  }
}
