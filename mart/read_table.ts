import { type Batch, batchOf } from "../engine/batch.ts";
import { columnsRead, type Expression } from "../engine/expression.ts";
import type { User } from "../steps/database/client.ts";
import { allOf, anyOf, hasCommonYears } from "../steps/database/conditions.ts";
import { type Sql, sql } from "../steps/database/database.ts";
import { hasPlainText, relax } from "../steps/database/predicate.ts";
import { cellReader } from "../steps/database/values.ts";
import type { Location } from "./location.ts";
import { fieldsOf, type TableName } from "./tables.ts";

export interface TableRequest {
  readonly table: TableName;
  /** The others are NULL. */
  readonly columns: readonly number[];
  /** Rows for which one of these is not true may be left out. */
  readonly conditions: readonly Expression[];
  /** The zone in which the conditions turn dates into times. */
  readonly timeZone: string;
}

export async function* readTable(location: Location, request: TableRequest, user: User): AsyncGenerator<Batch> {
  const fields = fieldsOf(request.table);
  for await (const { columns, rows } of location.client.read(await queryFor(location, request, user), user)) {
    const readers = fields.map((field, i) => {
      const at = request.columns.indexOf(i);
      return at < 0 ? () => null : cellReader(columns, at, field, "UTC");
    });
    yield batchOf(fields, rows.map((row) => readers.map((read) => read(row))));
  }
}

async function queryFor({ client, schema }: Location, request: TableRequest, user: User): Promise<Sql> {
  const { table, columns, conditions, timeZone } = request, { dialect } = client;
  const names = fieldsOf(table).map(({ name }) => dialect.quote(name));
  const source = (schema === undefined ? [table] : [schema, table]).map(dialect.quote).join(".");
  const select = (list: readonly string[]): Sql => [`SELECT ${list.join(", ") || "1"} FROM ${source}`];
  const query = select(columns.map((i) => names[i]));
  if ([...columnsRead(conditions)].length === 0) return query;

  const described = await client.describe(select(names), user);
  const condition = relax({ kind: "and", type: "boolean", operands: conditions }, timeZone, {
    test: (i, test) =>
      hasPlainText(test) && hasCommonYears(test)
        ? dialect.condition(test, { sql: [names[i]], column: described[i], timeZone: "UTC" })
        : undefined,
    all: allOf,
    any: anyOf,
  });
  return condition ? sql`${query} WHERE ${condition}` : query;
}
