import { type Batch, BATCH_ROWS, pickColumns } from "../engine/batch.ts";
import { type Column, dictionaryColumn, flatColumn } from "../engine/column.ts";
import { MemoryBudget } from "../engine/memory.ts";
import { compilePlan } from "../engine/operators/mod.ts";
import type { Field } from "../engine/types.ts";
import { compact } from "../services/regular/compact.ts";
import { parseQuery, planQuery } from "../sql/mod.ts";

// Made-up tables that Samovar and DuckDB each build for themselves, by the same arithmetic.

/** The square of anything below this is exact in a double. */
const PRIME = 67_108_859;

interface MadeUpField extends Field {
  /** Values are drawn from this many. Without it, the field is the row's number. */
  readonly choices?: number;
}

export interface MadeUpTable {
  readonly name: string;
  readonly length: number;
  readonly fields: readonly MadeUpField[];
}

const CUSTOMERS = 100_000;

export function salesTables(sales: number): MadeUpTable[] {
  return [{
    name: "sales",
    length: sales,
    fields: [
      { name: "id", type: "integer" },
      { name: "store", type: "string", choices: 1000 },
      { name: "customer", type: "integer", choices: CUSTOMERS },
      { name: "units", type: "integer", choices: 100 },
      { name: "amount", type: "number", choices: 4_000_000 },
    ],
  }, {
    name: "customers",
    length: CUSTOMERS,
    fields: [{ name: "id", type: "integer" }, { name: "region", type: "string", choices: 50 }],
  }];
}

const multiplierOf = (position: number): number => 7_368_787 * (position + 1);

/** Amounts are multiples of 1/4, so that their sums are exact in any order. */
const divisorOf = ({ type }: Field): number => type === "number" ? 4 : 1;

const labelsOf = ({ name, choices = 0 }: MadeUpField): string[] =>
  Array.from({ length: choices }, (_, i) => `${name}-${i}`);

/** As the service cache holds them. */
export function batchesOf({ length, fields }: MadeUpTable): Promise<Batch[]> {
  const dictionaries = fields.map((field) => field.type === "string" ? labelsOf(field) : undefined);
  const batches = Array.from({ length: Math.ceil(length / BATCH_ROWS) }, (_, index) => {
    const start = index * BATCH_ROWS, rows = Math.min(BATCH_ROWS, length - start);
    const columns = fields.map((field, position): Column => {
      const values = new Float64Array(rows), dictionary = dictionaries[position];
      for (let i = 0; i < rows; i++) {
        const root = (start + i + 1) * multiplierOf(position) % PRIME;
        values[i] = field.choices ? root * root % PRIME % field.choices / divisorOf(field) : start + i;
      }
      return dictionary ? dictionaryColumn(new Int32Array(values), dictionary) : flatColumn(field.type, values);
    });
    return { length: rows, columns };
  });
  return compact(fields, batches);
}

/** Repeated strings become ENUMs, DuckDB's own dictionary coding, and integers take 32 bits. */
export function duckdbDefinitionOf({ name, length, fields }: MadeUpTable): string {
  const columns = fields.map((field, position) => {
    if (!field.choices) return `i::INTEGER AS ${field.name}`;
    const root = `((i + 1) * ${multiplierOf(position)} % ${PRIME})`,
      drawn = `(${root} * ${root} % ${PRIME} % ${field.choices})`;
    const value = field.type === "string"
      ? `('${field.name}-' || ${drawn})::ENUM('${labelsOf(field).join("', '")}')`
      : field.type === "number"
      ? `${drawn}::DOUBLE / ${divisorOf(field)}`
      : `${drawn}::INTEGER`;
    return `${value} AS ${field.name}`;
  });
  return `CREATE OR REPLACE TABLE ${name} AS SELECT ${columns.join(", ")} FROM range(${length}) numbers(i)`;
}

export type CachedTable = MadeUpTable & { readonly batches: readonly Batch[] };

export class WatchedBudget extends MemoryBudget {
  peakBytes = 0;

  override reserve(bytes: number): void {
    super.reserve(bytes);
    this.peakBytes = Math.max(this.peakBytes, this.usedBytes);
  }
}

export async function querySamovar(
  sql: string,
  tables: readonly CachedTable[],
  memory: MemoryBudget,
): Promise<Batch[]> {
  const named = (name: string): CachedTable => tables.find((table) => table.name === name)!;
  const catalog = {
    resolve: ({ name }: { name: string }) =>
      Promise.resolve({ id: name, fields: named(name).fields, rows: named(name).length }),
    names: () => tables.map(({ name }) => name),
  };
  const { plan } = await planQuery(parseQuery(sql), { timeZone: "UTC", catalog });
  return Array.fromAsync(
    compilePlan(plan).run({
      scan: ({ table, columns }) => named(table).batches.map((batch) => pickColumns(batch, columns)),
      evaluation: { timeZone: "UTC", now: 0 },
      memory,
    }),
  );
}

export function cachedSales(sales: number): Promise<CachedTable[]> {
  return Promise.all(salesTables(sales).map(async (table) => ({ ...table, batches: await batchesOf(table) })));
}
