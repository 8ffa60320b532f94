import type { Batch } from "../engine/batch.ts";
import type { Field, Type, Value } from "../engine/types.ts";
import type { QueryStats, ReplayResponse, ServiceJson, SqlRequest } from "../wire/http.ts";
import type { SubscribeFrame } from "../wire/live.ts";
import type { OverviewResponse } from "../wire/overview.ts";
import type { RunAction, RunDetailJson, RunLogResponse, RunsResponse, StartRunRequest } from "../wire/runs.ts";
import type { TestReport, TestRequest } from "../wire/test_report.ts";
import type { IngestRequest } from "../streaming/http/ingest.ts";
import type { Viewer } from "../streaming/viewer.ts";
import type { WindowCaps } from "../streaming/windows/spec.ts";
import type { ProjectDashboards } from "./dashboards/dashboards.ts";
import type { Files } from "./editing/project_files.ts";
import type { NewStreams } from "./sampling/new_streams.ts";
import type { ServiceFigures } from "./tables.ts";

/** Who is asking. The role `admin` may read everything. */
export interface Caller {
  readonly name: string;
  readonly roles: readonly string[];
  /** Set for a limited token, which has no roles. It reaches what it names, as far as its owner does. */
  readonly scope?: { readonly read: readonly string[]; readonly ingest: readonly string[]; readonly owner: Caller };
}

/** What a connection to the PostgreSQL port has chosen. In its queries, `?` is an ordinary character in LIKE. */
export interface SqlSession {
  readonly database: string;
  readonly timeZone: string;
  /** Where a table named without a schema is looked for, in order. */
  readonly searchPath: readonly string[];
  /** By lower-case name. Each goes to the services that declare it, unless the query sets it too. */
  readonly parameters: ReadonlyMap<string, string>;
  /** What SHOW gives, by lower-case name. */
  readonly settings: ReadonlyMap<string, string>;
}

/** Text takes its type from where it is used, as a quoted literal does. */
export type BoundValue = string | null | { readonly type: Type; readonly value: Value };

export interface QueryRequest extends SqlRequest {
  readonly session?: SqlSession;
  /** As a session's `parameters`, for a door that has no session. */
  readonly connectionParameters?: ReadonlyMap<string, string>;
  /** For `$1` and on, in place of a list of `parameters`. */
  readonly values?: readonly BoundValue[];
}

export interface QueryDescription {
  /** The services that it names. A streaming one comes with its caps on a window. */
  readonly reads: readonly { readonly name: string; readonly streaming?: WindowCaps }[];
  readonly fields: readonly ResultField[];
  /** By position from 1, the type that each untyped value is used as, where anything asks for one. */
  readonly valueTypes: ReadonlyMap<number, Type>;
}

/** What a session starts from. */
export interface SessionDefaults {
  readonly timeZone: string;
  /** Those of the services that the caller may read. */
  readonly parameterNames: readonly string[];
}

export interface ResultField extends Field {
  readonly fits32Bits?: boolean;
}

export interface QueryResult {
  readonly fields: readonly ResultField[];
  /** The query runs as these are read, so reading can throw. Leaving the loop early stops it. */
  readonly batches: AsyncIterable<Batch>;
  /** Final once `batches` has ended. */
  stats(): QueryStats;
}

export type SubscribeRequest = Pick<SubscribeFrame, "sql" | "window" | "parameters" | "after" | "backfill">;

export interface Subscription {
  /** The same for all equal subscriptions. */
  readonly feed: string;
  readonly fields: readonly Field[];
  /** Begins sending, with the latest closed window if there is one. The returned function ends the subscription. */
  watch(viewer: Viewer): () => void;
}

/** Since the server started. All but `outcomes` count only the queries that succeeded. */
export interface QueryTotals {
  readonly outcomes: Readonly<Record<"ok" | "failed" | "cancelled", number>>;
  readonly cache: Readonly<Record<QueryStats["cache"], number>>;
  /** How many took at most so many seconds. */
  readonly within: ReadonlyMap<number, number>;
  readonly seconds: number;
}

export interface Figures {
  /** Those that the caller may read. The rest is about the server as a whole. */
  readonly services: readonly (ServiceJson & Partial<ServiceFigures>)[];
  readonly queries: QueryTotals;
  readonly runningQueries: number;
  readonly cache: { readonly entries: number; readonly bytes: number; readonly capacity: number };
}

/** The jobs, transformations and streams that the server runs. */
export interface Runs {
  list(caller: Caller): RunsResponse;
  describe(id: string, caller: Caller): RunDetailJson;
  /** The lines after the first `after`, for which it may wait a little. */
  log(id: string, after: number, caller: Caller): Promise<RunLogResponse>;
  start(request: StartRunRequest, caller: Caller): Promise<RunDetailJson>;
  /** A stop resolves once the run has ended. */
  control(id: string, action: RunAction, caller: Caller): Promise<RunDetailJson>;
}

/** What every door calls. Access is checked here and nowhere else. Faults are thrown as `SamovarError`. */
export interface Services {
  readonly runs: Runs;
  readonly files: Files;
  readonly newStreams: Pick<NewStreams, keyof NewStreams>;
  /** Reached through `Dashboards`, which knows who may see each. */
  readonly dashboards: ProjectDashboards;
  list(caller: Caller): ServiceJson[];
  figures(caller: Caller): Figures;
  overview(caller: Caller): OverviewResponse;
  query(request: QueryRequest, caller: Caller, signal?: AbortSignal): Promise<QueryResult>;
  /** Plans a query without running it. Its `values` are NULLs, typed where the type is known. */
  describe(request: QueryRequest, caller: Caller): Promise<QueryDescription>;
  sessionDefaults(caller: Caller): SessionDefaults;
  subscribe(request: SubscribeRequest, caller: Caller): Promise<Subscription>;
  /** Sends the rejected messages that are listed under this name through again. */
  replay(name: string, caller: Caller): Promise<ReplayResponse>;
  /** Resolves, to their number, once the request's messages are stored for the `http-consumer` of this name. */
  ingest(name: string, request: IngestRequest, caller: Caller): Promise<number>;
  clearCache(service: string, caller: Caller): void;
  test(service: string, request: TestRequest, caller: Caller, signal: AbortSignal): Promise<TestReport>;
}
