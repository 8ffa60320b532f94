import type { Batches } from "../engine/batch.ts";
import type { Field } from "../engine/types.ts";
import type { ServiceJson } from "../wire/http.ts";
import type { Caller } from "./api.ts";
import type { ServiceSpec } from "./service_spec.ts";

export type Parameters = Readonly<Record<string, string | null>>;

/** What the scans of one query share. */
export interface Reading {
  readonly caller: Caller;
  readonly signal: AbortSignal;
  /** Rows that input steps have read so far. */
  sourceRows: number;
}

/** Something that SQL can name. */
export interface TableSource {
  readonly fields: readonly Field[];
  /** The table as it is for these values, which may include some that are meant for other tables. */
  withParameters?(parameters: Parameters): Promise<TableSource>;
  readonly parameterNames?: readonly string[];
  rows(reading: Reading): Batches;
}

export interface Service extends TableSource {
  readonly spec: ServiceSpec;
  describe(): ServiceJson;
}

export function mayRead(caller: Caller, { spec }: Service): boolean {
  return caller.roles.some((role) => role === "admin" || spec.access.includes(role));
}
