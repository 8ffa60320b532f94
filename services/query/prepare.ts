import { didYouMean, quoted, SamovarError } from "../../engine/errors.ts";
import type { Variables } from "../../engine/variables.ts";
import { parseQuery, type PlannedQuery, planQuery } from "../../sql/mod.ts";
import type { SqlRequest } from "../../wire/http.ts";
import type { OpenTable, Parameters, Table, Tables } from "../tables.ts";

export interface Statement extends Pick<SqlRequest, "sql" | "parameters"> {
  /** For a step's query, in which `${NAME}` is a value. */
  readonly variable?: Variables;
}

/** A table that a query reads, with the parameter values that it was opened for. */
export interface Source {
  readonly table: Table;
  readonly parameters: Parameters;
  readonly open: OpenTable;
}

export interface Prepared extends Omit<PlannedQuery, "parameters"> {
  /** By the `table` of its scans. */
  readonly sources: ReadonlyMap<string, Source>;
  readonly timeZone: string;
}

export const NEEDS_ONE_STREAM =
  "A window needs a query that reads one streaming service, and beside it only regular services";

const DEFAULT_SCHEMAS = ["public", "kettle"];

/** Plans a query over these tables. To the query, no other table exists. */
export async function prepareQuery(statement: Statement, tables: Tables, timeZone: string): Promise<Prepared> {
  const { sql, variable, parameters: given = {} } = statement;
  const syntax = parseQuery(sql, variable);
  const sources = new Map<string, Source>();
  const plan = (parameters: Parameters): Promise<PlannedQuery> =>
    planQuery(syntax, {
      timeZone,
      values: Array.isArray(given) ? given : undefined,
      catalog: {
        names: () => [...tables.keys()],
        async resolve({ schema = "public", name }) {
          const id = (DEFAULT_SCHEMAS.includes(schema.toLowerCase()) ? name : `${schema}.${name}`).toLowerCase();
          const table = tables.get(id);
          if (!table) return undefined;
          const own = Object.fromEntries(
            Object.entries(parameters).filter(([name]) => table.parameterNames?.includes(name)),
          );
          const open = await table.open(own);
          sources.set(id, { table, parameters: own, open });
          return { id, fields: open.fields, rows: open.rows };
        },
      },
    });

  const named = Array.isArray(given) ? [] : Object.entries(given);
  let parameters: Parameters = Object.fromEntries(named.map(([name, value]) => [name, value?.toString() ?? null]));
  let planned = await plan(parameters);
  if (Object.keys(planned.parameters).length > 0) {
    // Again, because a parameter can change a table's columns.
    parameters = { ...parameters, ...planned.parameters };
    planned = await plan(parameters);
  }
  const declared = [...sources.values()].flatMap(({ table }) => table.parameterNames ?? []);
  const unknown = Object.keys(parameters).find((name) => !declared.includes(name));
  if (unknown !== undefined) {
    const message = `No service of this query declares a parameter ${quoted(unknown)}${didYouMean(unknown, declared)}`;
    throw new SamovarError("undefined_parameter", message);
  }
  return { plan: planned.plan, explain: planned.explain, sources, timeZone };
}
