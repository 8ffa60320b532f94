import * as z from "zod";
import { defineStep, type StepIo } from "../../engine/step.ts";
import type { Value } from "../../engine/types.ts";
import { findField } from "../fields.ts";
import { clientOf, connectionOption } from "./connections.ts";
import { bound, type Cell, type Session } from "./database.ts";
import { variablesOption } from "./pasting.ts";
import { isBlank } from "./scanner.ts";
import { namePart } from "./table_options.ts";
import { readTemplates, render } from "./template.ts";
import { commitOption, transactionOf } from "./transaction.ts";
import { cellWriter, readRow, spellingOptions } from "./values.ts";
import { passWritten, writeRows } from "./writing.ts";

export const executeSql = defineStep({
  type: "execute-sql",
  description: "Runs statements on PostgreSQL, MySQL, MariaDB or SQLite, and passes its rows on. With `fields`, they " +
    "run for each row, and a row that the database refuses is rejected. Without, they run once in each run or batch " +
    "of a stream, before any row passes.",
  example: `name: mark
type: execute-sql
connection: erp
sql: UPDATE devices SET last_temp = ? WHERE name = ?
fields: [temp, device]`,
  options: z.strictObject({
    connection: connectionOption,
    sql: z.string().min(1).describe("Statements in the database's own SQL, with semicolons between them."),
    fields: z.array(z.string()).optional().describe("The field whose value is bound to each `?`, in order."),
    variables: variablesOption,
    transaction: z.boolean().default(true).describe(
      "False runs the statements outside the run's transaction, as `VACUUM` needs. Not with `fields`.",
    ),
    first: z.boolean().default(false).describe(
      "Runs and commits them before any other step begins, and puts out one row without fields. Not with an input.",
    ),
    commit: commitOption,
    ...spellingOptions,
  }).refine(({ fields, transaction }) => transaction || !fields, {
    path: ["transaction"],
    error: "statements that run for each row need the transaction",
  }),
  sqlOptions: ["sql"],
  escapes: { connection: namePart },
  input: "optional",
  writes: true,
  prepare(options, context) {
    const client = clientOf(options.connection, context);
    const sources = (options.fields ?? []).map((name, i) => findField(context, name, ["fields", i]));
    const templates = readTemplates(options, client.dialect, context, sources.length);
    if (options.first && (options.fields || context.inputs.length > 0)) {
      throw context.problem(["first"], 'A step that runs first reads no rows; give it "from: []" and no "fields"');
    }
    const verbs = templates.map((template) => template.find((piece) => !isBlank(piece))!.keyword);
    if (
      options.transaction && !options.first && verbs.some((verb) => /^(BEGIN|START|COMMIT|END|ROLLBACK)$/.test(verb))
    ) {
      throw context.problem(
        ["sql"],
        'The run is one transaction already; to control your own, set "transaction: false"',
      );
    }
    const onlyChangesRows = verbs.every((verb) => /^(INSERT|UPDATE|DELETE|MERGE|REPLACE|WITH)$/.test(verb));
    const fields = sources.map((index) => context.input[index]);
    const writers = sources.map((index, i) => {
      const write = cellWriter(client, fields[i].type, undefined, options);
      return (row: Value[]) => write(row[index]);
    });

    async function execute(session: Session, cells: readonly Cell[] = []): Promise<void> {
      for (const template of templates) {
        await session.execute(render(template, ({ placeholder: at }) => at === undefined ? at : bound(cells[at])));
      }
    }

    async function passRows(io: StepIo): Promise<void> {
      for await (const batch of io.input) await io.emit(batch);
    }

    return {
      fields: context.input,
      runsFirst: options.first,
      async run(io) {
        if (options.first || !options.transaction) {
          await client.executeAlone(templates.map((template) => render(template)), io, onlyChangesRows);
          return await (options.first ? io.emit({ length: 1, columns: [] }) : passRows(io));
        }
        const transaction = transactionOf(client, io);
        const { stayInTransaction } = client.dialect;
        transaction.reusable &&= onlyChangesRows;
        const settle = (): Promise<void> | undefined =>
          options.commit === "batch" ? transaction.commitSoFar(io) : undefined;
        const begin = (): Promise<void> | undefined =>
          stayInTransaction && !onlyChangesRows
            ? transaction.use(io, (session) => session.execute([stayInTransaction]))
            : undefined;
        if (!options.fields) {
          await begin();
          await transaction.use(io, execute);
          await settle();
          return await passRows(io);
        }
        for await (const batch of io.input) {
          await begin();
          const reasons = await writeRows(
            io,
            transaction,
            batch,
            (row) => readRow(row, fields, writers),
            async (session, rows) => {
              for (const { cells } of rows) await execute(session, cells);
            },
          );
          await settle();
          await passWritten(io, batch, reasons);
        }
      },
    };
  },
});
