import type { TypeName as Type } from "../../wire/values.ts";
import type { TestTable } from "./sql.ts";
import { COLUMNS, ExpressionGenerator, NARROWER, type Term, type Terms, TYPES } from "./sql_expressions.ts";

/** Types whose values meet often enough for joins to match. */
const KEY_TYPES: readonly Type[] = ["integer", "integer", "integer", "string", "decimal", ...TYPES];
const COMPARISONS = ["=", "<>", "<", "<=", ">", ">="];

/** Bounds the product of the sizes of a query's tables, any of which may be cross joined. */
const MAX_COMBINATIONS = 100_000;

/** What surrounds a query. */
interface Context {
  /** How many more levels of queries it may hold. */
  readonly depth: number;
  readonly outer: Terms;
  readonly commonTables: readonly { name: string; types: readonly Type[] }[];
}

interface Source {
  readonly sql: string;
  readonly terms: Terms;
  /** Conditions for WHERE that join its tables. */
  readonly links?: readonly string[];
}

/** Seeded tables, and queries over them that mean the same to Samovar and to PostgreSQL. */
export class SqlGenerator extends ExpressionGenerator {
  readonly tables: Record<string, TestTable> = {
    nothing: this.table(0, 0),
    one: this.table(1, 0),
    few: this.table(6, 0),
    plain: this.table(24, 0),
    extreme: this.table(12, 0.25),
  };
  #names = 0;
  #combinations = 1;

  /** Its rows come in one definite order. */
  query(): string {
    this.#names = 0;
    this.#combinations = 1;
    const types = this.#types(), context = { depth: this.pick([0, 1, 1, 1, 2, 2]), outer: [], commonTables: [] };
    return this.#query(types, context, this.#order(types) + this.#limit());
  }

  #types(): Type[] {
    return this.several(3, () => this.pick(KEY_TYPES));
  }

  #name(): string {
    return `t${++this.#names}`;
  }

  /** Takes room for a table of so many rows, if there is any left. */
  #affords(rows: number): boolean {
    if (this.#combinations * rows > MAX_COMBINATIONS) return false;
    this.#combinations *= Math.max(rows, 1);
    return true;
  }

  #direction(): string {
    return this.pick(["", " ASC", " DESC"]) + this.pick(["", "", " NULLS FIRST", " NULLS LAST"]);
  }

  #order(types: readonly Type[]): string {
    return ` ORDER BY ${types.map((_, i) => this.pick([`${i + 1}`, `c${i + 1}`]) + this.#direction()).join(", ")}`;
  }

  #limit(): string {
    return (this.chance(0.2) ? ` LIMIT ${this.below(8)}` : "") + (this.chance(0.1) ? ` OFFSET ${this.below(4)}` : "");
  }

  /** Gives columns c1, c2 and so on of these types. */
  #query(
    types: readonly Type[],
    context: Context,
    ending = this.chance(0.15) ? this.#order(types) + this.#limit() : "",
  ): string {
    const inner = { ...context, depth: context.depth - 1 };
    if (context.depth > 0 && this.chance(0.15)) {
      const table = { name: this.#name(), types: this.#types() }, recursive = this.chance(0.2);
      if (recursive) table.types = ["integer", "integer"];
      const definition = recursive ? this.#recursion(table.name) : this.#query(table.types, inner);
      const reader = this.#select(types, { ...context, commonTables: [...context.commonTables, table] }, ending);
      return `WITH ${recursive ? "RECURSIVE " : ""}${table.name} AS (${definition}) ${reader}`;
    }
    if (context.depth <= 0 || this.chance(0.85)) return this.#select(types, context, ending);
    const others = this.several(3, () => {
      const narrower = types.map((type) => this.pick([type, type, ...NARROWER[type] ?? []]));
      const operand = this.chance(0.15)
        ? `SELECT ${types.map((type) => this.untyped(type))}`
        : `(${this.#query(narrower, inner)})`;
      return ` ${this.pick(["UNION", "UNION", "EXCEPT", "INTERSECT"])}${this.pick(["", " ALL"])} ${operand}`;
    });
    return others.reduce((left, right) => `(${left})${right}`, this.#query(types, inner)) + ending;
  }

  #recursion(name: string): string {
    return `SELECT id AS c1, 0::bigint AS c2 FROM few UNION${this.pick(["", " ALL"])} ` +
      `SELECT e.integer_1, r.c2 + 1 FROM ${name} r JOIN plain e ON e.id = r.c1 WHERE r.c2 < ${this.below(4)}`;
  }

  #select(types: readonly Type[], context: Context, ending: string, mustAggregate = false): string {
    const from = this.#from(context), visible = [...from.terms, ...context.outer];
    const conditions = [...from.links ?? []];
    if (context.outer.length > 0 && this.chance(0.8)) {
      conditions.push(...this.several(2, () => this.#link(from.terms, context.outer)));
    }
    if (this.chance(0.35)) conditions.push(this.#condition(visible));
    if (context.depth > 0 && this.chance(0.3)) conditions.push(this.#subquery("boolean", visible, context));
    const where = conditions.length > 0 ? ` WHERE ${conditions.join(" AND ")}` : "";
    const grouping = mustAggregate || this.chance(0.25)
      ? this.#grouping(from.terms, context, mustAggregate)
      : undefined;
    const terms = grouping?.terms ?? (this.chance(0.2) ? visible : from.terms);
    const items = types.map((type, i) => {
      const extra = context.depth > 0 && this.chance(0.2)
        ? this.#subquery(type, grouping?.shared ?? visible, context)
        : this.chance(0.1) && this.#peerWindow(type, terms);
      const choices = extra ? [...terms.filter((term) => term.type !== type), { sql: extra, type }] : terms;
      return `${this.expression(type, choices, this.pick([0, 0, 1, 2]))} AS c${i + 1}`;
    });
    const distinct = ending && this.chance(0.1) ? "DISTINCT ON (1) " : this.chance(0.15) ? "DISTINCT " : "";
    return `SELECT ${distinct}${items.join(", ")} FROM ${from.sql}${where}${grouping?.clauses ?? ""}${ending}`;
  }

  #condition(terms: Terms): string {
    const { sql, type } = this.pick(terms);
    if (this.chance(0.5)) return this.expression("boolean", terms, 1 + this.below(3));
    return `${sql} ${
      this.chance(0.3) ? this.pick(["IS NULL", "IS NOT NULL"]) : `${this.pick(COMPARISONS)} ${this.untyped(type)}`
    }`;
  }

  /** A comparison between two sets of terms, most often an equality. */
  #link(left: Terms, right: Terms, operator = this.chance(0.8) ? "=" : this.pick(COMPARISONS)): string {
    const shared = KEY_TYPES.filter((type) => [left, right].every((terms) => terms.some((term) => term.type === type)));
    if (shared.length === 0) return "true";
    const type = this.pick(shared);
    const [a, b] = [left, right].map((terms) => this.pick(terms.filter((term) => term.type === type)).sql);
    return this.chance(0.5) ? `${a} ${operator} ${b}` : `${b} ${operator} ${a}`;
  }

  #subquery(type: Type, visible: Terms, around: Context): string {
    const context = { ...around, depth: around.depth - 1, outer: this.chance(0.7) ? visible : [] };
    if (type !== "boolean" || this.chance(0.1)) {
      const form = this.below(10);
      if (form < 4) return `(${this.#select([type], context, "", true)})`;
      if (form < 7) return `(${this.#query([type], context, `${this.#order([type])} LIMIT 1`)})`;
      const { sql, terms } = this.#table(), key = this.expression("integer", visible, 0);
      return `(SELECT ${this.expression(type, terms, 1)} FROM ${sql} WHERE ${terms[form < 9 ? 0 : 5].sql} = ${key})`;
    }
    const not = this.pick(["", "NOT "]);
    if (this.chance(0.4)) return `(${not}EXISTS (${this.#query(this.#types(), context)}))`;
    const types = this.chance(0.2) ? this.#types() : [this.pick(KEY_TYPES)];
    const subjects = types.map((of) =>
      this.expression(this.pick([of, of, ...NARROWER[of] ?? []]), visible, this.below(2))
    );
    const quantified = `${this.pick(COMPARISONS)} ${this.pick(["ANY", "SOME", "ALL"])}`;
    return `((${subjects}) ${types.length > 1 || this.chance(0.6) ? `${not}IN` : quantified} (${
      this.#query(types, context)
    }))`;
  }

  #from(context: Context): Source {
    const first = this.#joins(context, context.depth > 0 ? this.pick([0, 0, 1, 1, 2]) : this.pick([0, 0, 0, 1]));
    if (this.chance(0.85)) return first;
    const rest = this.several(2, () => this.#relation({ ...context, depth: 0 })), all = [first, ...rest];
    const links = rest.map(({ terms }) => this.#link(terms, this.pick(all).terms));
    return { sql: all.map(({ sql }) => sql).join(", "), terms: all.flatMap(({ terms }) => terms), links };
  }

  #joins(context: Context, count: number): Source {
    if (count === 0) return this.#relation(context);
    const onLeft = this.below(count),
      left = this.#joins(context, onLeft),
      right = this.#joins(context, count - 1 - onLeft);
    const terms = [...left.terms, ...right.terms], visible = [...terms, ...context.outer];
    const type = this.pick(["", "INNER ", "LEFT ", "LEFT OUTER ", "RIGHT ", "FULL ", "CROSS "]);
    // PostgreSQL runs a full join only on an equality.
    const link = this.#link(left.terms, right.terms, type === "FULL " ? "=" : undefined), conditions = [link];
    if (link !== "true" && this.chance(0.3)) conditions.push(this.#condition(visible));
    if (link !== "true" && context.depth > 0 && this.chance(0.08)) {
      conditions.push(this.#subquery("boolean", visible, context));
    }
    const on = type === "CROSS " ? "" : ` ON ${conditions.join(" AND ")}`;
    return { sql: `(${left.sql} ${type}JOIN ${right.sql}${on})`, terms };
  }

  #relation(context: Context): Source {
    const named = (sql: string, types: readonly Type[]): Source => {
      const name = this.#name(), columns = types.map((_, i) => `d${i}`);
      return { sql: `${sql} AS ${name} (${columns})`, terms: types.map((type, i) => ({ sql: `${name}.d${i}`, type })) };
    };
    if (context.commonTables.length > 0 && this.chance(0.6) && this.#affords(24)) {
      const { name, types } = this.pick(context.commonTables);
      return named(name, types);
    }
    if (this.chance(context.depth > 0 ? 0.6 : 0.9)) return this.#table();
    const types: Type[] = ["integer", ...this.#types()];
    return this.pick([
      () =>
        named(
          `(VALUES ${this.several(4, () => `(${types.map((type) => this.expression(type, context.outer, 0))})`)})`,
          types,
        ),
      () => named(`(${this.#rowWindows(types)})`, types),
      () => this.#using(),
      () => named(`(${this.#query(types, { ...context, depth: context.depth - 1 })})`, types),
      () => named(`(${this.#query(types, { ...context, depth: context.depth - 1 })})`, types),
    ])();
  }

  #table(): Source {
    const name = this.#name(), wanted = this.pick([...Object.keys(this.tables), "few", "few", "plain", "plain"]);
    const table = [wanted, "few"].find((choice) => this.#affords(this.tables[choice].rows.length)) ?? "one";
    const terms = COLUMNS.map(({ name: column, type }) => ({ sql: `${name}.${column}`, type }));
    return { sql: `${table} ${this.pick(["", "AS "])}${name}`, terms };
  }

  /** The merged column comes first, and is the wider of the two. */
  #using(): Source {
    const type = this.pick(KEY_TYPES), name = this.#name(), natural = this.chance(0.3);
    const [left, right] = [this.pick([type, ...NARROWER[type] ?? []]), type].map((of, i) => {
      const { sql, terms } = this.#table();
      return `(SELECT ${terms[0].sql} AS id${i}, ${this.expression(of, terms, 0)} AS k FROM ${sql}) ${this.#name()}`;
    });
    const join = `${natural ? "NATURAL " : ""}${this.pick(["", "LEFT ", "RIGHT ", "FULL "])}JOIN`;
    return {
      sql: `(${left} ${join} ${right}${natural ? "" : " USING (k)"}) ${name} (a, b, c)`,
      terms: [{ sql: `${name}.a`, type }, { sql: `${name}.b`, type: "integer" }, { sql: `${name}.c`, type: "integer" }],
    };
  }

  /** `shared` are the terms that mean the same inside a subquery. */
  #grouping(input: Terms, context: Context, whole: boolean): { terms: Terms; shared: Terms; clauses: string } {
    const keys = whole || this.chance(0.25) ? [] : this.several(2, (): Term => {
      const term = this.pick(input), { sql, type } = term;
      return this.chance(0.7) ? term : { type, sql: `COALESCE(${sql}, ${this.expression(type, input, 1)})` };
    });
    const terms = [...keys, ...TYPES.flatMap((type) => this.aggregates(type, input).map((sql) => ({ sql, type })))];
    const greatest = input.filter(({ type }) => type === "integer").map(({ sql, type }) => ({
      sql: `MAX(${sql})`,
      type,
    }));
    // PostgreSQL does not see that a merged column is grouped when a subquery reads it.
    const shared = [...keys.filter((key) => input.includes(key) && !key.sql.endsWith(".a")), ...greatest];
    const groupBy = keys.length > 0 ? ` GROUP BY ${keys.map(({ sql }) => sql).join(", ")}` : "";
    const condition = context.depth > 0 && shared.length > 0 && this.chance(0.3)
      ? this.#subquery("boolean", shared, context)
      : this.chance(0.6)
      ? "true"
      : this.expression("boolean", terms, 1);
    const having = keys.length === 0 || this.chance(0.4) ? ` HAVING ${condition}` : "";
    return { terms, shared: shared.length > 0 ? shared : [{ sql: "1", type: "integer" }], clauses: groupBy + having };
  }

  /** A window function whose result does not depend on the order of peers. */
  #peerWindow(type: Type, terms: Terms): string | false {
    if (type === "boolean" || type === "binary") return false;
    const partition = this.chance(0.6) ? `PARTITION BY ${this.pick(terms).sql} ` : "";
    const key = this.pick(terms), isExact = key.type === "integer" || key.type === "decimal";
    const frame = this.pick(["", this.#frame("GROUPS"), isExact ? this.#frame("RANGE") : " RANGE UNBOUNDED PRECEDING"]);
    const over = ` OVER (${partition}ORDER BY ${key.sql}${this.#direction()}${frame})`;
    const calls = [`${this.pick(["MIN", "MAX"])}(${this.expression(type, terms, 0)})${over}`];
    if (type === "number") calls.push(`percent_rank()${over}`, `cume_dist()${over}`);
    if (type !== "integer") return this.pick(calls);
    const sum = `(SUM(${this.expression(type, terms, 0)})${over})::bigint`;
    return this.pick([...calls, sum, `rank()${over}`, `dense_rank()${over}`, `COUNT(*)${over}`, "COUNT(*) OVER ()"]);
  }

  /** Window functions over rows in a total order. */
  #rowWindows(types: readonly Type[]): string {
    const { sql, terms } = this.#table();
    const items = types.map((type) => {
      const value = (): string => this.expression(type, terms, 0),
        over = this.pick(["OVER w", `OVER (w${this.#frame("ROWS")})`]);
      const calls = [
        `${this.pick(["lag", "lead"])}(${value()}${this.pick(["", ", 2", `, 1, ${value()}`])})`,
        `${this.pick(["first_value", "last_value"])}(${value()})`,
        `nth_value(${value()}, 2)`,
      ];
      if (type === "integer") {
        calls.push("row_number()", "ntile(3)", `SUM(${value()})`, `COUNT(*) FILTER (WHERE ${this.#condition(terms)})`);
      }
      return `(${this.pick(calls)} ${over})${type === "integer" ? "::bigint" : ""}`;
    });
    const partition = this.chance(0.6) ? `PARTITION BY ${this.pick(terms).sql} ` : "";
    const order = `${this.pick(terms).sql}${this.#direction()}, ${terms[0].sql}`;
    return `SELECT ${items.join(", ")} FROM ${sql} WINDOW w AS (${partition}ORDER BY ${order})`;
  }

  #frame(unit: string): string {
    const bounds = ["UNBOUNDED PRECEDING", "3 PRECEDING", "1 PRECEDING", "CURRENT ROW", "1 FOLLOWING", "2 FOLLOWING"];
    const start = this.below(bounds.length);
    return ` ${unit} BETWEEN ${bounds[start]} AND ${this.pick([...bounds.slice(start || 1), "UNBOUNDED FOLLOWING"])}`;
  }
}
