import type { QueryStats, SqlRequest } from "./http.ts";
import type { ErrorJson, ResultJson } from "./values.ts";

export type LogLevelName = "error" | "warn" | "info" | "debug";

/** The body of `POST /api/services/NAME/test`. */
export interface TestRequest extends Omit<SqlRequest, "sql"> {
  /** By default, all of the service. */
  sql?: string;
  logLevel?: LogLevelName;
  /** Report the optimizations and the generated transformation, and run nothing. */
  preview?: boolean;
}

export interface OptimizationJson {
  kind: "query-pushdown" | "parameter-pushdown";
  service: string;
  parameter: string;
  step?: string;
  /** A statement, or a parameter's value. They are equal if nothing could be pushed. */
  before: string | null;
  after: string | null;
}

export interface LogLineJson {
  at: string;
  level: LogLevelName;
  message: string;
}

export interface StepTimingJson {
  service?: string;
  name: string;
  type: string;
  /** The rows that it put out. */
  rows: number;
  /** From the start of the test. */
  startMs: number;
  endMs: number;
  busyMs: number;
}

export interface GeneratedStepJson {
  name: string;
  type: string;
  from: string[];
  description: string;
}

export interface TestReport extends ResultJson {
  stats: QueryStats;
  /** Why the run failed. The rest then tells how far it came. */
  error?: ErrorJson;
  optimizations: OptimizationJson[];
  /** The query as a transformation. */
  generated: { steps: GeneratedStepJson[] };
  logs: { service: LogLineJson[]; generated: LogLineJson[] };
  timings: { service: StepTimingJson[]; generated: StepTimingJson[] };
}
