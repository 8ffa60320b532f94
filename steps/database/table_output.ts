import * as z from "zod";
import { quoted } from "../../engine/errors.ts";
import { namedValues } from "../../engine/options.ts";
import { defineStep, type StepIo } from "../../engine/step.ts";
import type { Field, Value } from "../../engine/types.ts";
import type { TypeName } from "../../wire/values.ts";
import { findField, requireDistinct } from "../fields.ts";
import { runsPerBatch } from "../per_batch.ts";
import type { Client } from "./client.ts";
import { clientOf } from "./connections.ts";
import { type Cell, type DatabaseColumn, type Session, type Sql, unfit } from "./database.ts";
import { findColumn } from "./discovery.ts";
import { namePart, tableName, tableOptions } from "./table_options.ts";
import { commitOption, type Transaction, transactionOf } from "./transaction.ts";
import { cellWriter, readRow, spellingOptions } from "./values.ts";
import { type EncodedRow, identityOf, passWritten, writeRows } from "./writing.ts";

const options = z.strictObject({
  ...tableOptions,
  fields: z.union([z.array(z.string()).min(1), namedValues(z.string()).refine((map) => map.size > 0, "name a column")])
    .optional().describe(
      "The fields to write, each to the column of its name, or a map from columns to fields. By default, all.",
    ),
  create: z.boolean().default(false).describe("Creates the table if it is missing, with `key` as its primary key."),
  key: z.array(z.string()).default([]).describe(
    "Fields that identify a row. A row whose key is there already replaces it.",
  ),
  truncate: z.literal([true, false, "if-rows"]).default(false).describe(
    "Deletes the table's rows first; `if-rows`, only if some row comes. Not in a stream.",
  ),
  commit: commitOption,
  ...spellingOptions,
});

export const tableOutput = defineStep({
  type: "table-output",
  description: "Writes rows to a table of PostgreSQL, MySQL, MariaDB or SQLite, and passes them on. A run is one " +
    "transaction, as is each batch of a stream. A row that the database refuses for its values is rejected.",
  example: `name: store
type: table-output
connection: history
table: latest
create: true
key: [device]`,
  options,
  escapes: { connection: namePart, table: namePart, schema: namePart },
  input: "required",
  writes: true,
  prepare(options, context) {
    if (options.truncate && runsPerBatch(context)) {
      const message =
        'In a stream, "truncate" would empty the table for every batch; to keep the latest rows, set "key"';
      throw context.problem(["truncate"], message);
    }
    const client = clientOf(options.connection, context), { input } = context;
    const pairs = Array.isArray(options.fields)
      ? options.fields.map((name) => [undefined, name] as const)
      : options.fields && [...options.fields];
    const written = pairs?.map(([column, name], i) => findField(context, name, ["fields", column ?? i])) ??
      [...input.keys()];
    const fields = written.map((index, i) => ({ ...input[index], name: pairs?.[i][0] ?? input[index].name }));
    requireDistinct(context, fields.map(({ name }) => name), (i) => ["fields", i]);
    const key = options.key.map((name, i) => findField(context, name, ["key", i], fields));
    requireDistinct(context, options.key, (i) => ["key", i]);
    const table = new Table(client, options, fields, key);
    return {
      fields: input,
      async run(io) {
        const transaction = transactionOf(client, io);
        let columns: DatabaseColumn[] | undefined;
        for await (const batch of io.input) {
          columns ??= await table.open(io, transaction, options.truncate !== false);
          const encode = table.encoder(columns, written);
          const reasons = await writeRows(
            io,
            transaction,
            batch,
            encode,
            (session, rows) => table.insert(session, columns!, rows),
          );
          if (options.commit === "batch") await transaction.commitSoFar(io);
          await passWritten(io, batch, reasons);
        }
        if (columns || !(options.create || options.truncate === true)) return;
        await table.open(io, transaction, options.truncate === true);
        if (options.commit === "batch") await transaction.commitSoFar(io);
      },
    };
  },
});

class Table {
  readonly #name: string;

  constructor(
    readonly client: Client,
    readonly settings: z.output<typeof options>,
    readonly fields: readonly Field[],
    /** Positions in `fields`. */
    readonly key: readonly number[],
  ) {
    this.#name = tableName(client.dialect, settings);
  }

  /** Readies the table for a run, and gives each field's column. */
  async open(io: StepIo, transaction: Transaction, truncate: boolean): Promise<DatabaseColumn[]> {
    const { client, settings: { create, table } } = this, { dialect } = client;
    const creationCommits = dialect.stayInTransaction !== undefined;
    if (create && creationCommits) await client.executeAlone([this.#creation()], io, true);
    return await transaction.use(io, async (session) => {
      if (create && !creationCommits) await session.execute(this.#creation());
      const all = await session.describe([`SELECT * FROM ${this.#name}`]);
      const columns = this.fields.map(({ name }) => all[findColumn(all, name, `The table ${quoted(table)}`)]);
      const key = this.key.map((i) => dialect.quote(columns[i].name));
      if (key.length > 0) await dialect.checkKey?.(session, this.#name, key);
      // TRUNCATE would commit in MySQL, and wait for this run's own readers in PostgreSQL.
      if (truncate) await session.execute([`DELETE FROM ${this.#name}`]);
      return columns;
    });
  }

  encoder(columns: readonly DatabaseColumn[], sources: readonly number[]): (row: Value[]) => Cell[] {
    const writers = this.fields.map(({ type }, i) => {
      const write = cellWriter(this.client, type, columns[i], this.settings), isKey = this.key.includes(i);
      return (row: Value[]): Cell => {
        const cell = write(row[sources[i]]);
        if (isKey && cell === null) throw unfit("A key cannot be NULL");
        return cell;
      };
    });
    return (row) => readRow(row, this.fields, writers);
  }

  async insert(session: Session, columns: readonly DatabaseColumn[], all: readonly EncodedRow[]): Promise<void> {
    const { key, client: { dialect } } = this;
    const names = columns.map(({ name }) => dialect.quote(name));
    const statement: Sql[number][] = [`INSERT INTO ${this.#name} (${names.join(", ")}) VALUES `];
    this.#lastOfEachKey(all).forEach(({ cells }, row) => {
      cells.forEach((cell, i) => statement.push(i > 0 ? ", " : row > 0 ? "), (" : "(", { cell }));
    });
    const upsert = key.length > 0
      ? dialect.upsert(key.map((i) => names[i]), names.filter((_, i) => !key.includes(i)))
      : "";
    statement.push(`) ${upsert}`);
    await session.execute(statement);
  }

  /** PostgreSQL will not change a row twice in one statement. */
  #lastOfEachKey(rows: readonly EncodedRow[]): readonly EncodedRow[] {
    if (this.key.length === 0) return rows;
    const last = new Map(rows.map((row) => [identityOf(this.key.map((i) => row.cells[i])), row]));
    return last.size === rows.length ? rows : [...last.values()].sort((a, b) => a.at - b.at);
  }

  #creation(): Sql {
    const { key, fields, client: { dialect } } = this;
    const parts = fields.map(({ name, type }, i) =>
      `${dialect.quote(name)} ${dialect.columnType(type as TypeName, key.includes(i))}`
    );
    if (key.length > 0) parts.push(`PRIMARY KEY (${key.map((i) => dialect.quote(fields[i].name)).join(", ")})`);
    return [`CREATE TABLE IF NOT EXISTS ${this.#name} (${parts.join(", ")})`];
  }
}
