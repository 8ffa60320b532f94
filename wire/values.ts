/** The types that a column can have. */
export const TYPE_NAMES = ["string", "boolean", "integer", "number", "decimal", "date", "timestamp", "binary"] as const;
export type TypeName = typeof TYPE_NAMES[number];

/** One cell, in the JSON form of its column's type. */
export type JsonCell = string | number | boolean | null;

export interface ColumnJson {
  name: string;
  type: TypeName;
}

export interface ResultJson {
  columns: ColumnJson[];
  rows: JsonCell[][];
}

export interface ErrorJson {
  code: string;
  message: string;
  line?: number;
  column?: number;
}

/** An object gives services' parameters by name; a list gives the query's own `$1`, `$2` and so on. */
export type ParametersJson = Record<string, JsonCell> | JsonCell[];
