import * as z from "zod";
import { type Batch, batchOf, rowsOf, takeRows } from "../../engine/batch.ts";
import { isDataError, SamovarError } from "../../engine/errors.ts";
import { type DeclaredField, typedFields } from "../../engine/field_declaration.ts";
import { defineStep, type StepIo } from "../../engine/step.ts";
import { type Value, withFreeNames } from "../../engine/types.ts";
import { findField, requireDistinct } from "../fields.ts";
import { clientOf, connectionOption } from "./connections.ts";
import { bound, type Cell, FETCH_ROWS, type Sql } from "./database.ts";
import { discoverFields, findColumn } from "./discovery.ts";
import { variablesOption } from "./pasting.ts";
import { guessType } from "./query_shape.ts";
import { namePart } from "./table_options.ts";
import { placeholdersIn, readTemplates, render } from "./template.ts";
import { cellReader, cellWriter, readRow, spellingOptions } from "./values.ts";

export const databaseJoin = defineStep({
  type: "database-join",
  description: "Runs a query on PostgreSQL, MySQL, MariaDB or SQLite for each row, with the row's values bound, and " +
    "puts the row out with each row of the answer. A column whose name is taken becomes `name_1`.",
  example: `name: with_orders
type: database-join
connection: erp
sql: SELECT id, total FROM orders WHERE device = ?
fields: [device]`,
  options: z.strictObject({
    connection: connectionOption,
    sql: z.string().min(1).describe("One query, in the database's own SQL."),
    variables: variablesOption,
    fields: z.array(z.string()).optional().describe("The field whose value is bound to each `?`. By default, all."),
    columns: typedFields.optional().describe("The columns to read, by name, and their types. By default, all of them."),
    limit: z.int().min(0).default(0).describe("The most rows to take of each answer; 0 takes all."),
    outer: z.boolean().default(false).describe("Keeps a row whose answer is empty, with NULLs."),
    replace: z.boolean().default(false).describe("Puts out only the query's columns."),
    gather: z.boolean().default(false).describe(
      "Runs the query once, with the values of all rows bound one after another. It needs `replace`.",
    ),
    ...spellingOptions,
  }).refine(({ gather, replace }) => replace || !gather, { path: ["gather"], error: 'needs "replace: true"' }),
  sqlOptions: ["sql"],
  escapes: { connection: namePart },
  input: "required",
  async prepare(options, context) {
    const client = clientOf(options.connection, context), { input } = context, { gather, replace } = options;
    const [template, ...others] = readTemplates(options, client.dialect, context, "any");
    if (others.length > 0) throw context.problem(["sql"], "Give one query; execute-sql runs other statements");
    const count = placeholdersIn(template);
    const sources = options.fields?.map((name, i) => findField(context, name, ["fields", i])) ??
      (count > 0 ? [...input.keys()] : []);
    const mismatch = (values: number): string => `The SQL needs one ? for each value: ${values}, not ${count}`;
    if (!gather && sources.length !== count) throw context.problem(["sql"], mismatch(sources.length));
    const queryOf = (cells: readonly Cell[]): Sql =>
      render(template, ({ placeholder: at }) => at === undefined ? at : bound(cells[at] ?? null));
    const columns: readonly DeclaredField[] = options.columns ??
      await context.discover(() => discoverFields(client, queryOf([]), (name) => guessType(template, name)));
    requireDistinct(context, columns.map(({ name }) => name), () => ["columns"]);
    const kept = replace ? [] : input, nulls = columns.map(() => null);
    const boundFields = sources.map((index) => input[index]);
    const writers = sources.map((index) => {
      const write = cellWriter(client, input[index].type, undefined, options);
      return (row: Value[]): Cell => write(row[index]);
    });

    async function* answer(io: StepIo, cells: readonly Cell[]): AsyncGenerator<Value[][]> {
      for await (const piece of client.read(queryOf(cells), io, options.limit)) {
        const readers = columns.map((field) =>
          cellReader(piece.columns, findColumn(piece.columns, field.name, "The query"), field, client.timeZone)
        );
        io.counters.input += piece.rows.length;
        yield piece.rows.map((row) => readRow(row, columns, readers));
      }
    }

    async function join(io: StepIo, batch: Batch): Promise<void> {
      let lefts: number[] = [], rights: Value[][] = [];
      const flush = async (): Promise<void> => {
        const left = replace ? [] : takeRows(batch, Int32Array.from(lefts)).columns, right = batchOf(columns, rights);
        [lefts, rights] = [[], []];
        await io.emit({ length: right.length, columns: [...left, ...right.columns] });
      };
      for (const [at, row] of rowsOf(batch).entries()) {
        let found = 0;
        try {
          for await (const rows of answer(io, readRow(row, boundFields, writers))) {
            for (const values of rows) lefts.push(at), rights.push(values);
            found += rows.length;
            if (rights.length >= FETCH_ROWS) await flush();
          }
          if (found === 0 && options.outer) lefts.push(at), rights.push(nulls);
        } catch (error) {
          if (!isDataError(error) || found > 0) throw error;
          await io.reject(takeRows(batch, Int32Array.of(at)), [error.message]);
        }
      }
      await flush();
    }

    async function gathered(io: StepIo): Promise<void> {
      const cells: Cell[] = [];
      for await (const batch of io.input) {
        for (const row of rowsOf(batch)) cells.push(...readRow(row, boundFields, writers));
        if (cells.length > count) break;
      }
      if (cells.length !== count) throw new SamovarError("invalid_query", mismatch(cells.length));
      for await (const rows of answer(io, cells)) await io.emit(batchOf(columns, rows));
    }

    return {
      fields: withFreeNames([...kept, ...columns.map(({ name, type }) => ({ name, type }))]),
      blocking: gather,
      async run(io) {
        if (gather) return await gathered(io);
        for await (const batch of io.input) await join(io, batch);
      },
    };
  },
});
