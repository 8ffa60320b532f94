import { type Batch, BATCH_ROWS } from "../engine/batch.ts";
import { type Column, dictionaryColumn, flatColumn } from "../engine/column.ts";
import type { Field } from "../engine/types.ts";
import { withZones } from "../engine/zones.ts";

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

/** As the service cache holds rows: full batches, with repeated strings coded and numbers measured. */
export function batchesOf({ length, fields }: MadeUpTable): Batch[] {
  const dictionaries = fields.map((field) => field.type === "string" ? labelsOf(field) : undefined);
  return Array.from({ length: Math.ceil(length / BATCH_ROWS) }, (_, index) => {
    const start = index * BATCH_ROWS, rows = Math.min(BATCH_ROWS, length - start);
    const columns = fields.map((field, position): Column => {
      const values = new Float64Array(rows), dictionary = dictionaries[position];
      for (let i = 0; i < rows; i++) {
        const root = (start + i + 1) * multiplierOf(position) % PRIME;
        values[i] = field.choices ? root * root % PRIME % field.choices / divisorOf(field) : start + i;
      }
      return dictionary
        ? dictionaryColumn(new Int32Array(values), dictionary)
        : withZones(flatColumn(field.type, values));
    });
    return { length: rows, columns };
  });
}

/** Repeated strings become ENUMs, DuckDB's own dictionary coding. */
export function duckdbDefinitionOf({ name, length, fields }: MadeUpTable): string {
  const columns = fields.map((field, position) => {
    if (!field.choices) return `i AS ${field.name}`;
    const root = `((i + 1) * ${multiplierOf(position)} % ${PRIME})`,
      drawn = `(${root} * ${root} % ${PRIME} % ${field.choices})`;
    const value = field.type === "string"
      ? `('${field.name}-' || ${drawn})::ENUM('${labelsOf(field).join("', '")}')`
      : field.type === "number"
      ? `${drawn}::DOUBLE / ${divisorOf(field)}`
      : drawn;
    return `${value} AS ${field.name}`;
  });
  return `CREATE OR REPLACE TABLE ${name} AS SELECT ${columns.join(", ")} FROM range(${length}) numbers(i)`;
}
