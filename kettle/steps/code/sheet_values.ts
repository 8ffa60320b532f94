// A spreadsheet's values as SQL. The error #N/A is NULL, and the other errors fail the row.
import { converted } from "../../convert.ts";
import { bounded, mismatch } from "./syntax.ts";

export type Kind = "integer" | "number" | "decimal" | "string" | "boolean" | "timestamp";

export interface Plain {
  /** It needs no brackets around it. */
  readonly sql: string;
  /** Only `NA()` has none. */
  readonly kind?: Kind;
  /** A field, whose NULL is an empty cell. */
  readonly isCell?: boolean;
  readonly literal?: string;
  /** Conditions, to be tried in order, under which it is an error other than #N/A. */
  readonly faults?: readonly string[];
}

/** What `IF` gives. Its branches may differ in kind, so each is converted by itself. */
export interface Choice {
  readonly condition: string;
  readonly then: Cell;
  readonly otherwise: Cell;
  readonly faults?: readonly string[];
}

export type Cell = Plain | Choice;

/** Among `faults`, for one that has no condition. */
export const UNFORESEEN = "unforeseen";
export const NOT_AVAILABLE: Plain = { sql: "NULL" };

const DAY_ZERO = "CAST('1899-12-30' AS date)";

export function isNumeric({ kind }: Plain): boolean {
  return kind === "integer" || kind === "number" || kind === "decimal";
}

export function branchesOf(cell: Cell): Plain[] {
  return "condition" in cell ? [...branchesOf(cell.then), ...branchesOf(cell.otherwise)] : [cell];
}

export function eachBranch(cell: Cell, sql: (plain: Plain) => string): string {
  if (!("condition" in cell)) return cell.kind ? sql(cell) : "NULL";
  const [then, otherwise] = [cell.then, cell.otherwise].map((branch) => eachBranch(branch, sql));
  return bounded(`CASE ${cell.condition} WHEN TRUE THEN ${then} WHEN FALSE THEN ${otherwise} END`);
}

/** The rules of one dialect. Hop's has Excel's floats, and Kettle's has OpenFormula's decimals. */
export class Sheet {
  readonly numeric: "number" | "decimal";

  constructor(readonly isExcel: boolean) {
    this.numeric = isExcel ? "number" : "decimal";
  }

  /** As an operator reads it. In Kettle an empty cell makes the result #N/A. */
  operand(cell: Cell): string {
    return this.#as(cell, this.numeric, (plain) => this.#number(plain), this.isExcel ? "0" : undefined);
  }

  /** As a function reads it. */
  number(cell: Cell): string {
    if (this.isExcel) return this.operand(cell);
    return eachBranch(
      cell,
      (plain) => this.#number(plain.isCell ? { ...plain, sql: `not_null(${plain.sql})` } : plain),
    );
  }

  float(cell: Cell): string {
    return this.isExcel ? this.number(cell) : `CAST(${this.number(cell)} AS number)`;
  }

  whole(cell: Cell): string {
    return "literal" in cell && /^\d{1,9}$/.test(cell.literal ?? "")
      ? cell.literal!
      : `CAST(floor(${this.number(cell)}) AS integer)`;
  }

  text(cell: Cell): string {
    return this.#as(cell, "string", (plain) => this.#text(plain), "''");
  }

  joined(cell: Cell): string {
    return this.isExcel ? this.text(cell) : this.#as(cell, "string", (plain) => this.#text(plain));
  }

  truth(cell: Cell): string {
    return this.#as(cell, "boolean", (plain) => {
      if (this.isExcel && /^(true|false)$/i.test(plain.literal ?? "")) return plain.literal!.toUpperCase();
      if (plain.kind === "string") throw mismatch("Text as a condition");
      return plain.kind === "boolean" ? plain.sql : `(${this.#number(plain)} <> 0)`;
    }, "FALSE");
  }

  date(cell: Cell): string {
    return this.#as(cell, "timestamp", (plain) => {
      if (plain.kind === "timestamp") return plain.isCell && !this.isExcel ? `not_null(${plain.sql})` : plain.sql;
      if (!this.isExcel || !isNumeric(plain)) throw mismatch(`A ${plain.kind} as a date`);
      // Excel counts a 29 February 1900.
      const days = `(${this.#number(plain)} + CASE WHEN ${plain.sql} >= 61 THEN 0 WHEN ${plain.sql} >= 0 THEN 1 END)`;
      return `CAST(${DAY_ZERO} + make_interval(secs => round(${days} * 86400000) / 1000) AS timestamp)`;
    }, this.isExcel ? `CAST(${DAY_ZERO} + 1 AS timestamp)` : undefined);
  }

  compare(sign: string, left: Cell, right: Cell): string {
    const compare = (a: Plain, b: Plain): string =>
      this.isExcel ? this.#compareAsExcel(sign, a, b) : this.#compare(sign, a, b);
    return eachBranch(left, (a) => eachBranch(right, (b) => compare(a, b)));
  }

  #as(cell: Cell, kind: Kind, convert: (plain: Plain) => string, empty?: string): string {
    if (branchesOf(cell).every((plain) => !plain.kind)) return `CAST(NULL AS ${kind})`;
    return eachBranch(
      cell,
      (plain) => plain.isCell && empty ? `COALESCE(${convert(plain)}, ${empty})` : convert(plain),
    );
  }

  #number({ sql, kind }: Plain): string {
    const { numeric } = this;
    if (kind === "string") return `CAST(${sql} AS ${numeric})`;
    if (kind !== "timestamp") return converted(sql, { name: "", type: kind! }, { name: "", type: numeric });
    if (!this.isExcel) throw mismatch("A date as a number");
    return `((date_part('epoch', ${sql}) + date_part('timezone', ${sql})) / 86400 + 25569)`;
  }

  #text(plain: Plain): string {
    const { sql, kind } = plain;
    if (kind === "string") return sql;
    if (kind === "boolean") return `upper(CAST(${sql} AS string))`;
    if (kind === "integer") return `CAST(${sql} AS string)`;
    // A float keeps 15 digits as a decimal, as it does in Excel.
    return this.isExcel ? `CAST(CAST(${this.#number(plain)} AS decimal) AS string)` : shortest(this.#number(plain));
  }

  #compare(sign: string, a: Plain, b: Plain): string {
    if (a.kind !== b.kind && !(isNumeric(a) && isNumeric(b))) {
      const numeral = [a, b].find(({ kind }) => kind === "string");
      const other = numeral === a ? b : a, isEquality = sign === "=" || sign === "<>";
      if (numeral?.literal === "" && isEquality && isNumeric(other)) {
        return this.#compare(sign, numeral, { ...other, kind: "string", sql: this.#text(other) });
      }
      if (!numeral || !isNumeric(other)) throw mismatch(`Comparing a ${a.kind} with a ${b.kind}`);
    }
    const [left, right] = [a, b].map((plain) => a.kind === b.kind ? plain.sql : this.#number(plain));
    if (sign !== "<>" || !a.isCell && !b.isCell) return `(${left} ${sign} ${right})`;
    if (a.kind === "string" && b.kind === "string") return `(${this.text(a)} <> ${this.text(b)})`;
    return `(${left} IS DISTINCT FROM ${right})`;
  }

  #compareAsExcel(sign: string, a: Plain, b: Plain): string {
    const rank = ({ kind }: Plain): number => kind === "boolean" ? 2 : kind === "string" ? 1 : 0;
    if (rank(a) !== rank(b)) {
      // An empty cell is of the other operand's kind. Otherwise numbers come before texts, and those before truths.
      const emptyLike = (other: Plain): Plain => ({
        kind: other.kind === "timestamp" ? "integer" : other.kind,
        sql: ["0", "''", "FALSE"][rank(other)],
      });
      const cases = [
        [a, a.isCell ? this.#compareAsExcel(sign, emptyLike(b), b) : "NULL"] as const,
        [b, b.isCell ? this.#compareAsExcel(sign, a, emptyLike(a)) : "NULL"] as const,
      ].filter(([{ literal }]) => literal === undefined).map(([{ sql }, then]) => `WHEN ${sql} IS NULL THEN ${then}`);
      const byRank = `(${rank(a)} ${sign} ${rank(b)})`;
      return cases.length > 0 ? `CASE ${cases.join(" ")} ELSE ${byRank} END` : byRank;
    }
    const key = (plain: Plain): string => {
      if (plain.kind === "string") return `lower(${this.text(plain)})`;
      if (plain.kind === "boolean") return this.truth(plain);
      if (plain.kind === "integer") return plain.isCell ? `COALESCE(${plain.sql}, 0)` : plain.sql;
      return `CAST(${this.number(plain)} AS decimal)`;
    };
    return `(${key(a)} ${sign} ${key(b)})`;
  }
}

/** A decimal's digits without zeros at the end. */
export function shortest(sql: string): string {
  return `number_to_str(${sql}, '0.${"#".repeat(34)}')`;
}
