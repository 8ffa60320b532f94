import * as z from "zod";
import { messageOf, quoted, SamovarError } from "../../engine/errors.ts";
import { type DeclaredField, typedFields } from "../../engine/field_declaration.ts";
import { defineStep, type StepIo } from "../../engine/step.ts";
import { requireDistinct } from "../fields.ts";
import { type Client, isUnavailable } from "./client.ts";
import { clientOf, connectionOption } from "./connections.ts";
import { shown, type Sql } from "./database.ts";
import { discoverFields, findColumn } from "./discovery.ts";
import { portableQuery } from "./jdbc.ts";
import { variablesOption } from "./pasting.ts";
import { guessType } from "./query_shape.ts";
import { SqlPushdown } from "./sql_pushdown.ts";
import { namePart } from "./table_options.ts";
import { readTemplates, render } from "./template.ts";
import { cellReader, emitRows } from "./values.ts";

export const tableInput = defineStep({
  type: "table-input",
  description: "Puts out the rows of a query on PostgreSQL, MySQL, MariaDB or SQLite, as they arrive. A parameter in " +
    "the query is a bound value, inside quotes or out. A row whose value does not fit its field is rejected.",
  example: `name: orders
type: table-input
connection: erp
sql: SELECT id, region, total FROM orders`,
  options: z.strictObject({
    connection: connectionOption,
    sql: z.string().min(1).describe("One query, in the database's own SQL."),
    fields: typedFields.optional().describe("The columns to read, by name, and their types. By default, all of them."),
    variables: variablesOption,
    limit: z.int().min(0).default(0).describe("The most rows to read; 0 reads all. With a limit, no filter is pushed."),
  }),
  sqlOptions: ["sql"],
  escapes: { connection: namePart },
  input: "none",
  async prepare(options, context) {
    const client = clientOf(options.connection, context);
    const [template, ...others] = readTemplates(options, client.dialect, context);
    if (others.length > 0) throw context.problem(["sql"], "Give one query; execute-sql runs other statements");
    const plain = render(template);
    const fields: readonly DeclaredField[] = options.fields ??
      await context.discover(() => discoverFields(client, plain, (name) => guessType(template, name)));
    const names = fields.map(({ name }) => name);
    requireDistinct(context, names, (i) => options.fields ? ["fields", names[i]] : ["sql"]);
    const pushdown = new SqlPushdown(client, template, fields);
    return {
      fields: fields.map(({ name, type }) => ({ name, type })),
      pushdown: options.limit === 0
        ? pushdown
        : { translate: () => Promise.resolve(undefined), describe: () => shown(plain) },
      portable: () => options.limit === 0 ? portableQuery(client, template, fields) : Promise.resolve(undefined),
      async run(io) {
        try {
          await emitQuery(io, client, pushdown.statement(io.pushed), fields, options.limit);
        } catch (error) {
          const mayBeTheFilter = io.pushed.size > 0 && io.counters.input === 0 && error instanceof SamovarError;
          if (!mayBeTheFilter || io.signal.aborted || isUnavailable(error)) throw error;
          await emitQuery(io, client, plain, fields);
          io.log("warn", `Step ${quoted(context.stepName)} read without its pushed filter: ${messageOf(error)}`);
        }
      },
    };
  },
});

async function emitQuery(
  io: StepIo,
  client: Client,
  query: Sql,
  fields: readonly DeclaredField[],
  limit = 0,
): Promise<void> {
  for await (const { columns, rows } of client.read(query, io, limit)) {
    const readers = fields.map((field, i) => {
      const at = findColumn(columns, field.name, "The query");
      return io.wants(i) ? cellReader(columns, at, field, client.timeZone) : () => null;
    });
    await emitRows(io, rows, fields, readers);
  }
}
