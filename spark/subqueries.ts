import { columnsRead } from "../engine/expression.ts";
import { TOO_MANY_ROWS } from "../engine/failure.ts";
import type { Plan } from "../engine/plan.ts";
import type { ApplyPlan, SubqueryTest } from "../engine/subplans.ts";
import { printExpression } from "./expression.ts";
import { failsIf, firstFailure, keyOf, literalOf, tuple } from "./sql_text.ts";
import { columnNames, type Domain, named, type Statement } from "./statement.ts";

type Print = (plan: Plan, domain?: Domain) => string;

/** Joins each row to the subquery's answer for the values that it hands over. */
export function printApply(statement: Statement, plan: ApplyPlan, print: Print, domain?: Domain): string {
  const { test, bindings } = plan, subjects = test.kind === "any" ? test.subjects : [];
  const asked = [...bindings.map(({ value }) => value), ...subjects];
  const printed = asked.map((value) =>
    printExpression(value, statement.scope((index) => `l.c${index}`, domain, "l.d"))
  );
  const values = printed.map(({ value }) => value);
  const own = tuple(domain ? "l.d" : "0", ...values.slice(0, bindings.length));
  const key = test.kind === "any" ? tuple(own, ...values.slice(bindings.length)) : own;

  // Spark copies a table for each use, so the values are taken from below the other subqueries where they can be.
  let source = plan.input;
  const widest = Math.max(-1, ...columnsRead(asked));
  while (source.kind === "apply" && widest < source.input.fields.length) source = source.input;
  const different = (value: string, name: string): string =>
    statement.select([`DISTINCT ${value} AS ${name}`], `${print(source, domain)} l`);
  const table = domain || bindings.length > 0 ? different(own, "d") : statement.table(`SELECT ${own} AS d`);
  const rows = print(plan.subquery, { table, slots: bindings.map(({ slot }) => slot), up: domain });

  const answers = test.kind === "any" ? memberships(statement, test, different(key, "k"), rows) : statement.select(
    ["d AS k", "count(*) AS n", ...test.kind === "scalar" ? ["first(c0) AS v"] : []],
    `${rows} GROUP BY d`,
  );
  const answer = { scalar: "r.v", exists: "r.n IS NOT NULL", any: "IF(r.n = 0, NULL, r.n IS NOT NULL)" }[test.kind];
  const failure = firstFailure(
    ...printed.map(({ failure }) => failure && `concat('invalid_value: ', ${failure})`),
    test.kind === "scalar" ? failsIf("r.n > 1", TOO_MANY_ROWS) : literalOf(null, "string"),
  )!;
  return statement.select(
    [...named([...columnNames(plan.input.fields, "l"), answer, failure]), "l.o", ...domain ? ["l.d"] : []],
    `${print(plan.input, domain)} l LEFT JOIN ${answers} r ON ${key} = r.k`,
  );
}

/** For each of `keys`, `n` is 1 if some row matches and 0 if that is unknown. The others are left out. */
function memberships(statement: Statement, test: SubqueryTest & { kind: "any" }, keys: string, rows: string): string {
  const pairs = test.subjects.map(({ type }, i) => [keyOf(`l.k.p${i + 1}`, type), keyOf(`r.c${i}`, type)]);
  const matches = pairs.map(([subject, member]) => `${subject} ${test.operator} ${member}`).join(" AND ");
  // Only rows with a NULL are tried against all the others.
  const unknown = (side: number): string =>
    `(${pairs.map((pair) => `${pair[side]} IS NULL`).join(" OR ")}) AND (${matches}) IS NULL`;
  const found = [[1, matches], [0, unknown(0)], [0, unknown(1)]].map(([n, condition]) =>
    `SELECT k, ${n} AS n FROM ${keys} l LEFT SEMI JOIN ${rows} r ON l.k.p0 = r.d AND ${condition}`
  );
  return statement.select(["k", "max(n) AS n"], `(${found.join(" UNION ALL ")}) GROUP BY k`);
}
