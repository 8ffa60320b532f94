import type { Expression } from "../engine/expression.ts";
import { dependenciesOf } from "../engine/plan_expressions.ts";
import type { AggregatePlan, JoinPlan, Plan, SetOperationPlan, ValuesPlan } from "../engine/plan.ts";
import type { ReferencePlan } from "../engine/subplans.ts";
import type { Field } from "../engine/types.ts";
import { allOf, columnsOf, condition } from "../sql/build.ts";
import { printAggregate } from "./aggregates.ts";
import { keyOf, literalOf, refuse, sortParts, tuple } from "./sql_text.ts";
import { columnNames, type Domain, named, type Statement } from "./statement.ts";
import { printApply } from "./subqueries.ts";
import { printWindow } from "./windows.ts";

const JOINS = { inner: "", left: "LEFT ", right: "RIGHT ", full: "FULL ", semi: "LEFT SEMI ", anti: "LEFT ANTI " };

/** Adds a plan to a statement, and gives the table of its rows. `tableOf` names those of its scans. */
export function printPlan(statement: Statement, plan: Plan, tableOf: (scanned: string) => string): string {
  return new PlanPrinter(statement, tableOf).print(plan);
}

/** The rows of each table in turn. */
export function unionOf(statement: Statement, tables: readonly string[], columns: readonly string[]): string {
  if (tables.length === 1) return tables[0];
  const selects = tables.map((table, i) => {
    const order = tuple(String(i), ...tables.map((_, other) => other === i ? "o" : "NULL"));
    return `SELECT ${[...columns, `${order} AS o`].join(", ")} FROM ${table}`;
  });
  return statement.table(selects.join(" UNION ALL "));
}

class PlanPrinter {
  readonly #printed = new Map<Domain | undefined, Map<Plan, string>>();
  readonly #common = new Map<number, { table: string; domain?: Domain }>();

  constructor(readonly statement: Statement, readonly tableOf: (scanned: string) => string) {}

  readonly print = (plan: Plan, domain?: Domain): string => {
    const known = this.#printed.get(domain) ?? new Map<Plan, string>();
    this.#printed.set(domain, known);
    if (!known.has(plan)) {
      const table = domain && dependenciesOf(plan).free.size === 0
        ? this.statement.select(["l.*", "r.d"], `${this.print(plan)} l CROSS JOIN ${domain.table} r`)
        : this.#node(plan, domain);
      known.set(plan, table);
    }
    return known.get(plan)!;
  };

  #node(plan: Plan, domain?: Domain): string {
    const { statement } = this, d = domain ? ["d"] : [], columns = columnNames(plan.fields);
    const value = (expression: Expression): string => statement.value(expression, statement.scope(undefined, domain));
    const where = (input: Plan, predicate: Expression): string =>
      statement.select(["*"], `${this.print(input, domain)} WHERE ${value(predicate)}`);
    switch (plan.kind) {
      case "scan":
        return statement.select([...named(plan.columns.map((column) => `c${column}`)), "o"], this.tableOf(plan.table));
      case "values":
        return this.#values(plan);
      case "filter":
        return where(plan.input, plan.predicate);
      case "project":
        return statement.select([...named(plan.expressions.map(value)), "o", ...d], this.print(plan.input, domain));
      case "aggregate":
        return this.#aggregate(plan, domain);
      case "distinct":
        return this.#distinct(plan.input, domain);
      case "sort": {
        const keys = plan.keys.flatMap((key) => sortParts(`c${key.column}`, plan.fields[key.column].type, key));
        const sorted = statement.select(
          [...columns, `${tuple(...keys, "o")} AS o`, ...d],
          this.print(plan.input, domain),
        );
        return plan.limit === undefined ? sorted : this.#limit(sorted, columns, 0, plan.limit, domain);
      }
      case "limit":
        return this.#limit(this.print(plan.input, domain), columns, plan.offset, plan.count, domain);
      case "join":
        return this.#join(plan, domain);
      case "union":
        return unionOf(statement, plan.inputs.map((input) => this.print(input, domain)), [...columns, ...d]);
      case "set-operation":
        return this.#setOperation(plan, domain);
      case "window":
        return printWindow(statement, plan, this.print(plan.input, domain), domain);
      case "apply":
        return printApply(statement, plan, this.print, domain);
      case "cached":
        if (plan.lookups.length === 0) return this.print(plan.input, domain);
        return where(plan.input, allOf(plan.lookups.map(({ key, probe }) => condition("=", key, probe))));
      case "with":
        this.#common.set(plan.id, { table: this.print(plan.definition, domain), domain });
        return this.print(plan.input, domain);
      case "reference":
        return this.#reference(plan, domain);
      default:
        return refuse(plan.kind === "recursive" ? "WITH RECURSIVE" : `the operator ${(plan as Plan).kind}`);
    }
  }

  #values({ fields, rows }: ValuesPlan): string {
    const written = (rows.length > 0 ? rows : [fields.map(() => null)]).map((row, at) =>
      `(${[...row.map((value, i) => literalOf(value, fields[i].type)), `${at}L`].join(", ")})`
    );
    const names = [...columnNames(fields), "o"].join(", ");
    return this.statement.select(["*"], `VALUES ${written.join(", ")} AS v(${names})${rows.length ? "" : " LIMIT 0"}`);
  }

  #reference({ id, columns }: ReferencePlan, domain?: Domain): string {
    const common = this.#common.get(id)!, picked = [...named(columns.map((column) => `l.c${column}`)), "l.o"];
    if (!domain) return this.statement.select(picked, `${common.table} l`);
    let path = "r.d";
    for (let within: Domain | undefined = domain; within && within !== common.domain; within = within.up) path += ".p0";
    const on = common.domain ? `l.d = ${path}` : "true";
    return this.statement.select([...picked, "r.d"], `${common.table} l JOIN ${domain.table} r ON ${on}`);
  }

  #distinct(input: Plan, domain?: Domain): string {
    const { fields } = input;
    return this.#aggregate({ kind: "aggregate", fields, input, keys: columnsOf(fields), aggregates: [] }, domain, true);
  }

  #aggregate({ input, keys, aggregates }: AggregatePlan, domain?: Domain, groups = keys.length > 0): string {
    const { statement } = this, scope = statement.scope(undefined, domain), d = domain ? ["d"] : [];
    const operands: string[] = [];
    const column = (expression: Expression): string => `a${operands.push(statement.value(expression, scope)) - 1}`;
    const values = keys.map(column), by = [...d, ...values.map((value, i) => keyOf(value, keys[i].type))];
    const given = aggregates.map((call) => call.operands.map(column));
    let rows = statement.select([...named(operands, "a"), "o", ...d], this.print(input, domain));
    // A subquery's aggregate has a row even where there is nothing to aggregate.
    if (domain && !groups) rows = statement.select(["*"], `${domain.table} LEFT JOIN ${rows} USING (d)`);
    const results = aggregates.map((call, i) => {
      let own = given[i].length === 0 && domain && !groups ? ["o"] : given[i];
      if (call.distinct && call.name !== "count") {
        const same = [...by, ...own.map((value, at) => keyOf(value, call.operands[at].type))].join(", ");
        rows = statement.select(["*", `row_number() OVER (PARTITION BY ${same} ORDER BY o) AS n${i}`], rows);
        own = own.map((value) => `IF(n${i} = 1, ${value}, NULL)`);
        if (/^(first|last)$/.test(call.name)) refuse(`${call.name} with DISTINCT`);
      }
      return statement.strict(printAggregate(call, own, "o"));
    });
    const shown = values.map((value, i) => keys[i].type === "decimal" ? `min_by(${value}, o)` : value);
    const grouping = by.length > 0 ? ` GROUP BY ${by.join(", ")}` : groups ? " HAVING count(*) > 0" : "";
    const order = keys.length > 0 ? "min(o)" : "count(*)";
    return statement.select([...named([...shown, ...results]), `${order} AS o`, ...d], rows + grouping);
  }

  #limit(rows: string, columns: readonly string[], offset: number, count: number, domain?: Domain): string {
    const { statement } = this;
    if (!domain && offset + count < 2 ** 31) {
      return statement.select(["*"], `${rows} ORDER BY o LIMIT ${count}${offset > 0 ? ` OFFSET ${offset}` : ""}`);
    }
    const numbered = statement.select(
      ["*", `row_number() OVER (${domain ? "PARTITION BY d " : ""}ORDER BY o) AS n`],
      rows,
    );
    const last = Number.isSafeInteger(offset + count) ? ` AND n <= ${offset + count}` : "";
    return statement.select([...columns, "o", ...domain ? ["d"] : []], `${numbered} WHERE n > ${offset}${last}`);
  }

  #join({ type, left, right, keys, condition, columns }: JoinPlan, domain?: Domain): string {
    const { statement } = this, sides = [columnNames(left.fields, "l"), columnNames(right.fields, "r")];
    const both = sides.flat();
    const value = (expression: Expression, names: readonly string[], d: string): string =>
      keyOf(statement.value(expression, statement.scope((index) => names[index], domain, d)), expression.type);
    const on = [
      ...domain ? ["l.d = r.d"] : [],
      ...keys.map((key) =>
        `${value(key.left, sides[0], "l.d")} ${key.nullsMatch ? "<=>" : "="} ${value(key.right, sides[1], "r.d")}`
      ),
      ...condition ? [value(condition, both, "l.d")] : [],
    ];
    const isLeftOnly = type === "semi" || type === "anti";
    const order = isLeftOnly ? "l.o" : `${tuple("l.o IS NULL", "l.o", "r.o")} AS o`;
    const d = domain ? [isLeftOnly ? "l.d" : "coalesce(l.d, r.d) AS d"] : [];
    return statement.select(
      [...named(columns.map((column) => both[column])), order, ...d],
      `${this.print(left, domain)} l ${JOINS[type]}JOIN ${this.print(right, domain)} r ON ${
        on.join(" AND ") || "true"
      }`,
    );
  }

  /** Numbers each side's equal rows, and pairs them off. */
  #setOperation({ operation, all, left, right, fields }: SetOperationPlan, domain?: Domain): string {
    const { statement } = this, d = domain ? ["d"] : [], key = rowKey(fields, d);
    const [l, r] = [all ? this.print(left, domain) : this.#distinct(left, domain), this.print(right, domain)].map((
      rows,
    ) =>
      statement.select(
        ["*", `${key} AS k`, `${all ? `row_number() OVER (PARTITION BY ${key} ORDER BY o)` : 1} AS n`],
        rows,
      )
    );
    return statement.select(
      [...columnNames(fields), "o", ...d],
      `${l} l ${JOINS[operation === "intersect" ? "semi" : "anti"]}JOIN ${r} r ON l.k = r.k AND l.n = r.n`,
    );
  }
}

function rowKey(fields: readonly Field[], more: readonly string[]): string {
  return tuple("0", ...more, ...fields.map(({ type }, i) => keyOf(`c${i}`, type)));
}
