import { didYouMean, quoted, SamovarError } from "../../engine/errors.ts";
import type { Type } from "../../engine/types.ts";
import type { Variables } from "../../engine/variables.ts";
import { parseQuery, type PlannedQuery, planQuery } from "../../sql/mod.ts";
import type { QueryRequest } from "../api.ts";
import { Directory, OWNER } from "../catalog/directory.ts";
import { catalogFunctions } from "../catalog/functions.ts";
import { catalogTable } from "../catalog/tables.ts";
import type { OpenTable, Parameters, Table, Tables } from "../tables.ts";

export interface Statement
  extends Pick<QueryRequest, "sql" | "parameters" | "session" | "connectionParameters" | "values"> {
  /** Collects the types of untyped values, when the statement is only being described. */
  readonly valueTypes?: Map<number, Type>;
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
  /** Set when `timeZone` is not the project's, in which tables read the conditions that they are given. */
  readonly hasOwnZone?: boolean;
}

export const NEEDS_ONE_STREAM =
  "A window needs a query that reads one streaming service, and beside it only regular services";

/** Plans a query over these tables and the catalog that lists them. To the query, no other table exists. */
export async function prepareQuery(
  statement: Statement,
  tables: Tables,
  projectZone: string,
  user = OWNER.name,
): Promise<Prepared> {
  const { sql, variable, session, values, valueTypes, parameters: given = {} } = statement;
  const timeZone = session?.timeZone ?? projectZone;
  const syntax = parseQuery(sql, variable);
  const sources = new Map<string, Source>(), directory = new Directory(tables, user, session);
  const plan = (parameters: Parameters): Promise<PlannedQuery> =>
    planQuery(syntax, {
      timeZone,
      values: Array.isArray(given) ? given : values,
      valueTypes,
      plainLike: session !== undefined,
      shortNames: session !== undefined,
      functionNamed: catalogFunctions(directory),
      catalog: {
        names: () => [...tables.keys()],
        async resolve({ schema, name }) {
          const id = directory.idOf(name, schema);
          if (id === undefined) return undefined;
          const table = tables.get(id) ?? catalogTable(id, directory);
          const own = Object.fromEntries((table.parameterNames ?? []).flatMap((name) => {
            const value = Object.hasOwn(parameters, name)
              ? parameters[name]
              : (session?.parameters ?? statement.connectionParameters)?.get(name.toLowerCase());
            return value === undefined ? [] : [[name, value]];
          }));
          const open = await table.open(own);
          sources.set(id, { table, parameters: own, open });
          return { id, fields: open.fields, rows: open.rows, rowless: open.rowless };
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
  return { plan: planned.plan, explain: planned.explain, sources, timeZone, hasOwnZone: timeZone !== projectZone };
}
