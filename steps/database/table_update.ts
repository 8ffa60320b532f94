import * as z from "zod";
import { batchOf } from "../../engine/batch.ts";
import { isDataError, quoted } from "../../engine/errors.ts";
import { namedValues } from "../../engine/options.ts";
import { defineStep } from "../../engine/step.ts";
import type { Field, Value } from "../../engine/types.ts";
import { findField, requireDistinct } from "../fields.ts";
import type { Client } from "./client.ts";
import { clientOf } from "./connections.ts";
import { bound, type Cell, type DatabaseColumn, joined, type Session, type Sql, sql } from "./database.ts";
import { findColumn } from "./discovery.ts";
import { type Comparison, comparisonsOf, whereOption } from "./matching.ts";
import { namePart, tableName, tableOptions } from "./table_options.ts";
import { commitOption, transactionOf } from "./transaction.ts";
import { cellReader, cellWriter, readRow, spellingOptions } from "./values.ts";
import { passWritten, writeRows } from "./writing.ts";

const options = z.strictObject({
  ...tableOptions,
  where: whereOption.describe("What a row of the table must meet to match an input row."),
  set: namedValues(z.string()).optional().describe("Changes the matching rows: a map from columns to fields."),
  delete: z.boolean().default(false).describe("Deletes the matching rows, in place of `set` and `insert`."),
  insert: namedValues(z.string()).optional().describe("Adds a row where none matches: a map from columns to fields."),
  missing: z.enum(["pass", "reject"]).default("pass").describe("What becomes of a row that matches none."),
  found: z.string().min(1).optional().describe("A boolean field to add, which tells whether any row matched."),
  commit: commitOption,
  ...spellingOptions,
}).refine(({ set, insert, ...rest }) => rest.delete !== !!(set || insert), 'give "set" or "insert", or else "delete"')
  .refine(({ insert, missing }) => !insert || missing === "pass", 'with "insert", no row is rejected as missing');

export const tableUpdate = defineStep({
  type: "table-update",
  description:
    "For each row in turn, changes or deletes the matching rows of a table, or adds one, and passes the row " +
    "on. It needs no unique index, and leaves a single match alone if it has the values already. Where there is such " +
    "an index, `table-output` with `key` is much faster.",
  example: `name: note
type: table-update
connection: erp
table: devices
where: [{ column: name, field: device }]
set: { last_temp: temp }
insert: { name: device, last_temp: temp }`,
  options,
  escapes: { connection: namePart, table: namePart, schema: namePart },
  input: "required",
  writes: true,
  prepare(options, context) {
    const client = clientOf(options.connection, context), { input } = context;
    const [set, insert] = (["set", "insert"] as const).map((option) =>
      Array.from(options[option] ?? [], ([column, field]): Assignment => {
        const index = findField(context, field, [option, column]);
        return { column, source: { index, type: input[index].type } };
      })
    );
    const added: Field[] = options.found === undefined ? [] : [{ name: options.found, type: "boolean" }];
    const fields = [...input, ...added], where = comparisonsOf(options.where, context);
    requireDistinct(context, fields.map(({ name }) => name), () => ["found"]);
    return {
      fields,
      async run(io) {
        const transaction = transactionOf(client, io), name = tableName(client.dialect, options);
        let changer: Changer | undefined;
        for await (const batch of io.input) {
          changer ??= await transaction.use(io, async (session) => {
            const columns = await session.describe([`SELECT * FROM ${name}`]);
            return new Changer(client, options, columns, { where, set, insert });
          });
          const found: boolean[] = [], { encode } = changer;
          const reasons = await writeRows(io, transaction, batch, encode, async (session, rows) => {
            for (const { at, cells } of rows) found[at] = await changer!.change(session, cells);
          });
          const missing = `No row of ${quoted(options.table)} matches`;
          if (options.missing === "reject") {
            found.forEach((is, at) => is || reasons.has(at) || reasons.set(at, missing));
          }
          if (options.commit === "batch") await transaction.commitSoFar(io);
          const flags = batchOf(added, Array.from({ length: batch.length }, (_, at) => [found[at] ?? null]));
          await passWritten(io, batch, reasons, flags.columns);
        }
      },
    };
  },
});

type Assignment = Required<Pick<Comparison, "column" | "source">>;

/** A column of the table, and the place of its value among a row's cells. */
interface Slot {
  readonly at: number;
  readonly name: string;
  readonly column: DatabaseColumn;
}

class Changer {
  readonly #table: string;
  readonly #where: (Slot & Pick<Comparison, "operator">)[];
  readonly #set: Slot[];
  readonly #insert: Slot[];
  readonly #fields: Field[] = [];
  readonly #writers: ((row: Value[]) => Cell)[] = [];

  constructor(
    readonly client: Client,
    readonly settings: z.output<typeof options>,
    columns: readonly DatabaseColumn[],
    parts: { where: Comparison[]; set: Assignment[]; insert: Assignment[] },
  ) {
    const slot = ({ column: wanted, source }: Omit<Comparison, "operator">): Slot => {
      const column = columns[findColumn(columns, wanted, `The table ${quoted(settings.table)}`)];
      const name = client.dialect.quote(column.name);
      if (!source) return { at: -1, name, column };
      const write = cellWriter(client, source.type, column, settings);
      this.#fields.push({ name: wanted, type: source.type });
      return { at: this.#writers.push((row) => write(row[source.index])) - 1, name, column };
    };
    this.#table = tableName(client.dialect, settings);
    this.#where = parts.where.map((each) => ({ ...slot(each), operator: each.operator }));
    this.#set = parts.set.map(slot);
    this.#insert = parts.insert.map(slot);
  }

  readonly encode = (row: Value[]): Cell[] => readRow(row, this.#fields, this.#writers);

  /** Gives whether any row matched. */
  async change(session: Session, cells: readonly Cell[]): Promise<boolean> {
    const table = this.#table, where = this.#condition(cells), { settings } = this;
    const names = (slots: Slot[]): string => slots.map(({ name }) => name).join(", ");
    const query = sql`SELECT ${names(this.#set) || "1"} FROM ${table} WHERE ${where} LIMIT 2`;
    const matches = (await Array.fromAsync(session.read(query))).flatMap(({ rows }) => rows);
    if (matches.length === 0) {
      const values = joined(this.#insert.map(({ at }) => bound(cells[at])), ", ");
      if (values.length > 0) {
        await session.execute(sql`INSERT INTO ${table} (${names(this.#insert)}) VALUES (${values})`);
      }
      return false;
    }
    if (settings.delete) await session.execute(sql`DELETE FROM ${table} WHERE ${where}`);
    else if (this.#set.length > 0 && (matches.length > 1 || !this.#holds(matches[0], cells))) {
      const changes = joined(this.#set.map(({ name, at }) => sql`${name} = ${bound(cells[at])}`), ", ");
      await session.execute(sql`UPDATE ${table} SET ${changes} WHERE ${where}`);
    }
    return true;
  }

  #condition(cells: readonly Cell[]): Sql {
    const tests = this.#where.map(({ name, operator, at }): Sql => {
      if (at < 0) return [`${name} ${operator}`];
      if (operator !== "is not distinct from") return sql`${name} ${operator} ${bound(cells[at])}`;
      return cells[at] === null ? [`${name} IS NULL`] : sql`${name} = ${bound(cells[at])}`;
    });
    return joined(tests, " AND ");
  }

  /** Whether each stored value, read as its field's type, would be written as the same cell. */
  #holds(stored: readonly Cell[], cells: readonly Cell[]): boolean {
    const { client } = this, columns = this.#set.map(({ column }) => column);
    try {
      return this.#set.every(({ at, column }, i) => {
        const field = this.#fields[at], value = cellReader(columns, i, field, client.timeZone)(stored);
        return cellWriter(client, field.type, column)(value) === cells[at];
      });
    } catch (error) {
      if (isDataError(error)) return false;
      throw error;
    }
  }
}
