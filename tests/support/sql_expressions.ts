import type { TypeName as Type } from "../../wire/values.ts";
import { converter } from "../../engine/values/convert.ts";
import type { TestTable } from "./sql.ts";

export const POSTGRES_TYPES: Record<Type, string> = {
  string: "text",
  boolean: "boolean",
  integer: "bigint",
  number: "double precision",
  decimal: "numeric",
  date: "date",
  timestamp: "timestamptz",
  binary: "bytea",
};

const SAMPLES: Record<Type, readonly string[]> = {
  string: ["", "a", "b", "ab", "B", "a%", "a_b", "it's", " a", "é", "Zoë", "日本", "\uffee", "😀", "a😀b", "12"],
  boolean: ["true", "false"],
  integer: ["0", "1", "2", "3", "-1", "-7", "10", "42"],
  number: ["0", "1", "-1.5", "2.5", "3.5", "0.125", "1024", "-3"],
  decimal: ["0", "1", "1.0", "2.5", "-2.5", "3.14", "0.001", "100.10"],
  date: ["1970-01-01", "1969-12-31", "2024-02-29", "2026-03-29"],
  timestamp: [
    "1969-12-31 23:59:59.999999",
    "2024-02-29 00:00:00",
    "2026-03-29 14:00:00.25",
    "2400-01-01 00:00:00.000001",
  ],
  binary: ["\\x", "\\x00", "\\x61", "\\xff01"],
};
const EXTREMES: { [T in Type]?: readonly string[] } = {
  integer: ["9007199254740991", "9007199254740993", "-9007199254740992", "9223372036854775807", "-9223372036854775808"],
  number: ["NaN", "Infinity", "-Infinity"],
  decimal: ["9007199254740992.5", "-123456789012345678901234567890.123"],
};
export const TYPES = Object.keys(SAMPLES) as Type[];
export const COLUMNS: readonly { name: string; type: Type }[] = [
  { name: "id", type: "integer" },
  ...TYPES.flatMap((type) => [1, 2].map((n) => ({ name: `${type}_${n}`, type }))),
];
const NUMERIC: readonly Type[] = ["integer", "decimal", "number"];
export const NARROWER: { [T in Type]?: readonly Type[] } = {
  decimal: ["integer"],
  number: ["integer", "decimal"],
  timestamp: ["date"],
};
/** Timestamps are written differently from PostgreSQL's, by design. */
const CAST_SOURCES: { [T in Type]?: readonly Type[] } = {
  integer: NUMERIC,
  number: NUMERIC,
  decimal: ["integer"],
  string: ["integer", "boolean", "date"],
  date: ["timestamp"],
  timestamp: ["date"],
};

/** Something that an expression may read, as SQL of a known type. */
export interface Term {
  readonly sql: string;
  readonly type: Type;
}
export type Terms = readonly Term[];

/** Seeded tables and expressions that mean the same to Samovar and to PostgreSQL. */
export class ExpressionGenerator {
  #state: number;

  constructor(seed: number) {
    this.#state = seed;
  }

  below(bound: number): number {
    this.#state = (Math.imul(this.#state, 1_664_525) + 1_013_904_223) >>> 0;
    return Math.floor(this.#state / 2 ** 32 * bound);
  }

  pick<T>(choices: readonly T[]): T {
    return choices[this.below(choices.length)];
  }

  chance(probability: number): boolean {
    return this.below(1000) < probability * 1000;
  }

  several<T>(most: number, make: (index: number) => T): T[] {
    return Array.from({ length: 1 + this.below(most) }, (_, index) => make(index));
  }

  /** Its `id` is unique and never NULL. */
  table(rowCount: number, extremes: number): TestTable {
    const rows = Array.from({ length: rowCount }, (_, id) => [
      id,
      ...COLUMNS.slice(1).map(({ type }) =>
        this.chance(0.2) ? null : converter("string", type)(this.#sample(type, extremes), "UTC")
      ),
    ]);
    return { fields: COLUMNS, rows };
  }

  #sample(type: Type, extremes: number): string {
    return this.pick((this.chance(extremes) && EXTREMES[type]) || SAMPLES[type]);
  }

  /** The casts cover the two result types that differ from PostgreSQL's: those of SUM and AVG of integers. */
  aggregates(type: Type, input: Terms): string[] {
    if (type === "boolean" || type === "binary") return [];
    const call = (name: string, of: Type = type): string =>
      `${name}(${this.pick(["", "", "DISTINCT "])}${this.expression(of, input, 1)})`;
    const extreme = call(this.pick(["MIN", "MAX"]));
    if (type === "integer") return [extreme, "COUNT(*)", call("COUNT", this.pick(TYPES)), `${call("SUM")}::bigint`];
    if (type === "number") return [extreme, call("SUM"), `${call("AVG", "integer")}::float8`];
    return type === "decimal" ? [extreme, call("SUM"), call("AVG")] : [extreme];
  }

  /** Has exactly this type on both sides. */
  expression(type: Type, terms: Terms, depth: number): string {
    if (depth === 0 || this.chance(0.15)) {
      const fitting = terms.filter((term) => term.type === type);
      if (fitting.length > 0 && this.chance(0.8)) return this.pick(fitting).sql;
      return `CAST(${this.untyped(type)} AS ${POSTGRES_TYPES[type]})`;
    }
    const exact = (of: Type = type): string => this.expression(of, terms, depth - 1);
    const loose = (of: Type = type): string => this.#loose(of, exact);
    const general = [
      () => `COALESCE(${exact()}, ${loose()})`,
      () => `NULLIF(${exact()}, ${loose()})`,
      () => `CASE WHEN ${exact("boolean")} THEN ${loose()} WHEN ${loose("boolean")} THEN ${exact()} END`,
      () => `CASE ${exact("decimal")} WHEN ${loose("decimal")} THEN ${exact()} ELSE ${loose()} END`,
      () => `(${exact(this.pick(CAST_SOURCES[type] ?? [type]))})::${POSTGRES_TYPES[type]}`,
    ];
    const particular = this.#operations(type, exact, loose);
    return this.pick(particular.length > 0 && this.chance(0.7) ? particular : general)();
  }

  #operations(type: Type, exact: (of?: Type) => string, loose: (of?: Type) => string): (() => string)[] {
    const not = (): string => this.pick(["", "NOT "]);
    const sign = (): string => this.pick(["+", "-", "*"]);
    const of = this.pick([...TYPES, ...NUMERIC]);
    switch (type) {
      case "boolean":
        return [
          () => `(${exact(of)} ${this.pick(["=", "<>", "!=", "<", "<=", ">", ">="])} ${loose(of)})`,
          () => `(${this.bareLiteral("decimal")} ${this.pick(["=", "<", "<=", ">", ">="])} ${exact("integer")})`,
          () => `(${not()}${exact()} ${this.pick(["AND", "OR"])} ${loose()} ${this.pick(["AND", "OR"])} ${exact()})`,
          () => `(${exact(of)} IS ${not()}NULL)`,
          () => `(${exact()} IS ${not()}${this.pick(["TRUE", "FALSE", "UNKNOWN"])})`,
          () => `(${exact(of)} IS ${not()}DISTINCT FROM ${loose(of)})`,
          () => `(${exact(of)} ${not()}BETWEEN ${loose(of)} AND ${loose(of)})`,
          () => `(${exact(of)} ${not()}IN (${this.several(4, () => loose(of)).join(", ")}))`,
          () => `(${exact("string")} ${not()}LIKE '${this.pick(["a%", "%b", "_", "%", "a\\%", "a_b", "%ë", "_%_"])}')`,
        ];
      case "integer":
      case "decimal":
      case "number":
        return [
          () => `(${exact()} ${sign()} ${loose()})`,
          () => `(${exact()} ${sign()} ${exact()} ${sign()} ${loose()})`,
          () => `(${exact()} ${type === "number" ? "/" : this.pick(["/", "%"])} NULLIF(${exact()}, 0))`,
          () => `(- ${exact()})`,
          () => `abs(${exact()})`,
        ];
      case "string":
        return [() => `(${exact()} || ${loose()})`, () => `(${exact("integer")} || ${loose()})`];
      default:
        return [];
    }
  }

  /** Something that the context converts to this type. */
  #loose(type: Type, exact: (of: Type) => string): string {
    if (this.chance(0.3)) return this.chance(0.5) ? this.untyped(type) : this.bareLiteral(type);
    return exact(this.pick([type, ...NARROWER[type] ?? []]));
  }

  untyped(type: Type): string {
    return this.chance(0.1) ? "NULL" : `'${this.#sample(type, 0.05).replaceAll("'", "''")}'`;
  }

  bareLiteral(type: Type): string {
    if (type === "integer" || type === "decimal" || type === "boolean") return this.#sample(type, 0.1);
    return type === "number" ? this.pick(SAMPLES.number) : this.untyped(type);
  }
}
