import { LRUCache } from "lru-cache";
import * as z from "zod";
import { type Batch, batchOf, rowsOf, takeRows } from "../../engine/batch.ts";
import { duration } from "../../engine/duration.ts";
import { isDataError, quoted, type SamovarError } from "../../engine/errors.ts";
import { type DeclaredField, typedFields } from "../../engine/field_declaration.ts";
import { namedValues } from "../../engine/options.ts";
import { defineStep, type StepIo } from "../../engine/step.ts";
import type { Field, Type, Value } from "../../engine/types.ts";
import { samePlaces } from "../columns.ts";
import { findField, requireDistinct } from "../fields.ts";
import type { Client } from "./client.ts";
import { clientOf } from "./connections.ts";
import { type Cell, sql, unfit } from "./database.ts";
import { discoverFields, findColumn } from "./discovery.ts";
import { type Comparison, comparisonsOf, whereOption } from "./matching.ts";
import { namePart, tableName, tableOptions } from "./table_options.ts";
import { cellReader, cellWriter, readRow, spellingOptions } from "./values.ts";
import { chunksOf, identityOf } from "./writing.ts";

const MISSING_PORT = "missing";
const MAX_CACHE_BYTES = 64 * 2 ** 20;

const options = z.strictObject({
  ...tableOptions,
  keys: z.union([z.array(z.string()).min(1), namedValues(z.string()).refine((keys) => keys.size > 0, "name a key")])
    .optional().describe("A list of fields that are named as their columns, or a map from fields to columns."),
  where: whereOption.refine(
    (all) => all.every(({ operator }) => operator !== "is not distinct from"),
    "NULL matches nothing here",
  )
    .optional().describe("Other comparisons that a matching row must meet, beside or in place of `keys`."),
  fields: z.union([z.array(z.string()).min(1), typedFields]).optional().describe(
    "The columns to add: a list, or a map to their types. By default, all but the keys.",
  ),
  as: namedValues(z.string().min(1)).optional().describe(
    "A map from those columns to the names that they are added under.",
  ),
  orderBy: z.union([z.string().min(1), namedValues(z.enum(["asc", "desc"]))]).optional().describe(
    "Of several matching rows, takes the one with this column greatest. A map from columns to `asc` or `desc` takes " +
      "the first in that order, and `{}` the first that the database gives.",
  ),
  found: z.string().min(1).optional().describe("A boolean field to add, which tells whether a row matched."),
  ...spellingOptions,
  cache: z.union([
    z.literal(false),
    z.strictObject({
      rows: z.int().min(1).max(1_000_000).default(10_000).describe("How many matches are remembered."),
      duration: duration.refine((ms) => ms > 0, "must be more than 0").prefault("1m").describe("For how long."),
    }),
  ]).prefault({}).describe("Remembers matches during a run or a stream, and never a miss. `false` turns it off."),
});

export const databaseLookup = defineStep({
  type: "database-lookup",
  description: "Adds to each row the columns of the table's row that has its keys, by the database's own equality, " +
    "asking for a batch's keys together. A row without a match, or with a NULL key, goes unchanged to the port " +
    "`missing` if a step reads that, and otherwise goes on with NULLs. Several matches reject a row, unless there is " +
    "an `orderBy`.",
  example: `name: with_site
type: database-lookup
connection: erp
table: devices
keys: { device: name }
fields: { site: string }`,
  options,
  escapes: { connection: namePart, table: namePart, schema: namePart },
  input: "required",
  async prepare(options, context) {
    const client = clientOf(options.connection, context), { input } = context;
    const pairs = Array.isArray(options.keys) ? options.keys.map((name) => [name, name]) : [...options.keys ?? []];
    const keys = pairs.map(([field, column], i): Comparison => {
      const index = findField(context, field, ["keys", Array.isArray(options.keys) ? i : field]);
      return { column, operator: "=", source: { index, type: input[index].type } };
    }).concat(comparisonsOf(options.where ?? [], context));
    if (!keys.some(({ source }) => source)) throw context.problem([], 'Give "keys", or "where" with a field in it');
    const added = options.fields?.every((field) => typeof field !== "string")
      ? options.fields
      : await context.discover(async () => {
        const all = await discoverFields(client, [`SELECT * FROM ${tableName(client.dialect, options)}`]);
        const named = (name: string): DeclaredField => all[findColumn(all, name, `The table ${quoted(options.table)}`)];
        const keyFields = keys.map(({ column }) => named(column));
        return (options.fields as string[] | undefined)?.map(named) ??
          all.filter((field) => !keyFields.includes(field));
      });
    for (const name of options.as?.keys() ?? []) findField(context, name, ["as", name], added);
    const shown: Field[] = added.map(({ name, type }) => ({ name: options.as?.get(name) ?? name, type }));
    if (options.found !== undefined) shown.push({ name: options.found, type: "boolean" });
    const fields = [...input, ...shown];
    requireDistinct(context, fields.map(({ name }) => name), () => ["fields"]);
    const diverts = context.hasReader(MISSING_PORT), nulls = added.map(() => null);

    async function emit(io: StepIo, batch: Batch, matches: readonly Match[]): Promise<void> {
      const passed: number[] = [], missing: number[] = [], failed: number[] = [];
      matches.forEach((match, row) =>
        (match instanceof Error ? failed : !match && diverts ? missing : passed).push(row)
      );
      const take = (rows: number[]): Batch => takeRows(batch, Int32Array.from(rows));
      await io.reject(take(failed), failed.map((row) => (matches[row] as Error).message));
      await io.emit(take(missing), MISSING_PORT);
      const { columns } = batchOf(
        shown,
        passed.map((row) => {
          const values = matches[row] as Value[] | undefined;
          return options.found === undefined ? values ?? nulls : [...values ?? nulls, values !== undefined];
        }),
      );
      await io.emit({ length: passed.length, columns: [...take(passed).columns, ...columns] });
    }

    return {
      fields,
      ports: { [MISSING_PORT]: input },
      origins: samePlaces(input),
      async run(io) {
        const finder = await io.resource(options, () => Promise.resolve(new Finder(client, options, keys, added, io)));
        for await (const batch of io.input) await emit(io, batch, await finder.find(io, batch));
      },
    };
  },
});

/** The values to add, or why the row is rejected, or nothing for a miss. */
type Match = Value[] | SamovarError | undefined;

interface Wanted {
  readonly id: string;
  readonly cells: readonly Cell[];
}

/** What to ask the table, once its columns are known. */
interface Question {
  readonly writers: readonly ((value: Value) => Cell)[];
  readonly keyColumns: readonly string[];
  readonly on: string;
  readonly selected: string;
  readonly order: string;
}

class Finder implements AsyncDisposable {
  readonly #cache?: LRUCache<string, Value[]>;
  readonly #table: string;
  readonly #keys: readonly { index: number; type: Type; column: string; operator: string }[];
  #question?: Question;

  constructor(
    readonly client: Client,
    readonly settings: z.output<typeof options>,
    readonly comparisons: readonly Comparison[],
    readonly fields: readonly DeclaredField[],
    { clock }: StepIo,
  ) {
    this.#keys = comparisons.flatMap(({ source, ...rest }) => source ? [{ ...source, ...rest }] : []);
    this.#table = tableName(client.dialect, settings);
    if (!settings.cache) return;
    this.#cache = new LRUCache({
      max: settings.cache.rows,
      ttl: Math.ceil(settings.cache.duration),
      ttlResolution: 0,
      // The cache takes a start time of 0 to mean no expiry.
      perf: { now: () => clock.elapsed() + 1 },
      maxSize: MAX_CACHE_BYTES,
      sizeCalculation: (values, id) =>
        values.reduce<number>((sum, value) => sum + 16 + ((value as string | null)?.length ?? 0), 64 + id.length),
    });
  }

  async find(io: StepIo, batch: Batch): Promise<Match[]> {
    const question = this.#question ??= await this.#prepare(io);
    const found = new Map<string, Match>(), wanted: Wanted[] = [];
    const ids = rowsOf({ length: batch.length, columns: this.#keys.map(({ index }) => batch.columns[index]) }).map(
      (key) => {
        const cells = encodeKey(key, question, this.#keys.every(({ operator }) => operator === "="));
        if (!Array.isArray(cells)) return cells;
        const id = identityOf(cells);
        if (!found.has(id) && !found.set(id, this.#cache?.get(id)).get(id)) wanted.push({ id, cells });
        return id;
      },
    );
    for (const chunk of chunksOf(wanted)) await this.#ask(io, question, chunk, found);
    for (const { id } of wanted) {
      const match = found.get(id);
      if (Array.isArray(match)) this.#cache?.set(id, match);
    }
    return ids.map((id) => typeof id === "string" ? found.get(id) : id);
  }

  async #prepare(io: StepIo): Promise<Question> {
    const { client, settings: { table, orderBy } } = this;
    const all = await client.describe([`SELECT * FROM ${this.#table}`], io);
    const at = (name: string): number => findColumn(all, name, `The table ${quoted(table)}`);
    const nameOf = (name: string): string => client.dialect.quote(all[at(name)].name);
    const order = typeof orderBy === "string"
      ? [`t.${nameOf(orderBy)} IS NULL`, `t.${nameOf(orderBy)} DESC`]
      : Array.from(orderBy ?? [], ([name, direction]) => `t.${nameOf(name)} ${direction}`);
    let bound = 0;
    const tests = this.comparisons.map(({ column, operator, source }) =>
      `t.${nameOf(column)} ${operator}${source ? ` k.k${bound++}` : ""}`
    );
    return {
      writers: this.#keys.map(({ column, type }) =>
        cellWriter(client, type, all[at(column)], { ...this.settings, asKey: true })
      ),
      keyColumns: this.#keys.map(({ column }) => nameOf(column)),
      selected: ["k.n", ...this.fields.map(({ name }) => `t.${nameOf(name)}`)].join(", "),
      on: tests.join(" AND "),
      order: order.length > 0 ? `ORDER BY ${order.join(", ")}` : "",
    };
  }

  /** The database pairs rows with numbered keys itself, since only it knows its collations. */
  async #ask(io: StepIo, question: Question, wanted: readonly Wanted[], found: Map<string, Match>): Promise<void> {
    const { client, fields } = this, { keyColumns, on, selected, order } = question;
    const keyRows = client.dialect.keyRows(wanted.map(({ cells }) => cells), this.#table, keyColumns);
    const query = sql`SELECT ${selected} FROM (${keyRows}) AS k JOIN ${this.#table} AS t ON ${on} ${order}`;
    try {
      for await (const { columns, rows } of client.read(query, io)) {
        const readers = fields.map((field, i) => cellReader(columns, i + 1, field, client.timeZone));
        io.counters.input += rows.length;
        for (const row of rows) {
          const { id } = wanted[Number(row[0])];
          if (!found.get(id)) found.set(id, valuesOrFault(() => readRow(row, fields, readers)));
          else if (!this.settings.orderBy) {
            found.set(id, unfit(`Several rows of ${quoted(this.settings.table)} match; give "orderBy"`));
          }
        }
      }
    } catch (error) {
      if (!isDataError(error)) throw error;
      for (const { id } of wanted) found.delete(id);
      // A key that its column could not hold matches nothing. Any other fault is not a miss.
      if (wanted.length === 1) {
        return await client.readAll(keyRows, io).then(() => void found.set(wanted[0].id, error), (fault) => {
          if (!isDataError(fault)) throw fault;
        });
      }
      await this.#ask(io, question, wanted.slice(0, wanted.length >> 1), found);
      await this.#ask(io, question, wanted.slice(wanted.length >> 1), found);
    }
  }

  [Symbol.asyncDispose](): Promise<void> {
    return Promise.resolve(this.#cache?.clear());
  }
}

/** Nothing, for a key that no row can have. One that its column cannot hold may still be less or greater than a row's. */
function encodeKey(
  key: readonly Value[],
  { writers }: Question,
  isEquality: boolean,
): Cell[] | SamovarError | undefined {
  const cells = valuesOrFault(() => key.map((value, i) => writers[i](value)));
  if (cells instanceof Error) return isEquality ? undefined : cells;
  return cells.includes(null) ? undefined : cells;
}

function valuesOrFault<T>(work: () => T): T | SamovarError {
  try {
    return work();
  } catch (error) {
    if (isDataError(error)) return error;
    throw error;
  }
}
