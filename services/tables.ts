import type { Batches } from "../engine/batch.ts";
import type { Clock } from "../engine/clock.ts";
import type { RunListener, StepReport } from "../engine/events.ts";
import type { Expression } from "../engine/expression.ts";
import type { Log } from "../engine/log.ts";
import type { MemoryBudget } from "../engine/memory.ts";
import type { Field } from "../engine/types.ts";
import type { StreamFigures } from "../streaming/stream.ts";
import type { QueryStats, ServiceJson } from "../wire/http.ts";
import type { OptimizationJson } from "../wire/test_report.ts";
import type { Caller } from "./api.ts";
import type { ServiceSpec } from "./service_spec.ts";

export type Parameters = Readonly<Record<string, string | null>>;

/** By lower-case name, with the schema for any but `public`. */
export type Tables = ReadonlyMap<string, Table>;

export interface Surroundings {
  readonly clock: Clock;
  readonly log: Log;
  readonly listener: RunListener;
}

/** Something that SQL can name. */
export interface Table {
  /** A service has one. */
  readonly spec?: ServiceSpec;
  readonly parameterNames?: readonly string[];
  /** The table as it is now, for values of its own parameters. */
  open(parameters: Parameters): Promise<OpenTable>;
}

export interface OpenTable {
  readonly fields: readonly Field[];
  /** An estimate, for planning. */
  readonly rows?: number;
  /** A catalog table that never has a row. */
  readonly rowless?: boolean;
  /** Its rows change from moment to moment, so what is made from them is not cached by default. */
  readonly live?: boolean;
  /** False once its definition or a file that it reads has changed, or its cache has been cleared. */
  isCurrent?(): boolean;
  /** Gives every column, though those that are not asked for may be NULL. */
  scan(request: ScanRequest, reading: Reading): Batches;
}

export interface ScanRequest {
  readonly columns: readonly number[];
  /** Over the table's fields. The query drops any row for which one of these is not true, so the table may too. */
  readonly conditions: readonly Expression[];
}

/** What the scans of one query share. */
export interface Reading {
  readonly user: string;
  readonly signal: AbortSignal;
  readonly memory: MemoryBudget;
  readonly test?: Test;
  /** Rows that input steps have read so far. */
  sourceRows: number;
  cache: QueryStats["cache"];
}

/** Watches a test, which bypasses caches and runs no output steps. */
export interface Test {
  /** Nothing runs at all. */
  readonly preview: boolean;
  readonly log: Log;
  optimized(optimization: OptimizationJson): void;
  ran(service: string, steps: readonly StepReport[]): void;
}

export interface Service extends Table {
  readonly spec: ServiceSpec;
  describe(): ServiceJson;
  /** Of a stream that is running. */
  figures?(): ServiceFigures | undefined;
  clearCache(): void;
}

export interface ServiceFigures extends StreamFigures {
  readonly rowsOut: number;
  readonly rejected: number;
  readonly late: number;
}

export function isAdmin(caller: Caller): boolean {
  return caller.roles.includes("admin");
}

export function isOperator(caller: Caller): boolean {
  return isAdmin(caller) || caller.roles.includes("operations");
}

export function mayRead(caller: Caller, { spec }: Service): boolean {
  return mayUse(caller, "read", spec.name, spec.access);
}

/** Whether the caller may read the service, or post to the endpoint, that has this name and lists these roles. */
export function mayUse(caller: Caller, use: "read" | "ingest", name: string, access: readonly string[]): boolean {
  const { scope, roles } = caller;
  if (!scope) return isAdmin(caller) || roles.some((role) => access.includes(role));
  return scope[use].some((each) => each.toLowerCase() === name.toLowerCase()) && mayUse(scope.owner, use, name, access);
}
