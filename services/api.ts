import type { Batch } from "../engine/batch.ts";
import type { Field } from "../engine/types.ts";
import type { QueryStats, ReplayResponse, ServiceJson, SqlRequest } from "../wire/http.ts";
import type { SubscribeFrame } from "../wire/live.ts";
import type { RunAction, RunDetailJson, RunLogResponse, RunsResponse, StartRunRequest } from "../wire/runs.ts";
import type { TestReport, TestRequest } from "../wire/test_report.ts";
import type { IngestRequest } from "../streaming/http/ingest.ts";
import type { Viewer } from "../streaming/viewer.ts";

/** Who is asking. The role `admin` may read everything. */
export interface Caller {
  readonly name: string;
  readonly roles: readonly string[];
}

export interface QueryResult {
  readonly fields: readonly Field[];
  /** The query runs as these are read, so reading can throw. Leaving the loop early stops it. */
  readonly batches: AsyncIterable<Batch>;
  /** Final once `batches` has ended. */
  stats(): QueryStats;
}

export type SubscribeRequest = Pick<SubscribeFrame, "sql" | "window" | "parameters" | "after">;

export interface Subscription {
  /** The same for all equal subscriptions. */
  readonly feed: string;
  readonly fields: readonly Field[];
  /** Begins sending, with the latest closed window if there is one. The returned function ends the subscription. */
  watch(viewer: Viewer): () => void;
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
  list(caller: Caller): ServiceJson[];
  query(request: SqlRequest, caller: Caller, signal?: AbortSignal): Promise<QueryResult>;
  subscribe(request: SubscribeRequest, caller: Caller): Promise<Subscription>;
  /** Sends the rejected messages that are listed under this name through again. */
  replay(name: string, caller: Caller): Promise<ReplayResponse>;
  /** Resolves, to their number, once the request's messages are stored for the `http-consumer` of this name. */
  ingest(name: string, request: IngestRequest, caller: Caller): Promise<number>;
  clearCache(service: string, caller: Caller): void;
  test(service: string, request: TestRequest, caller: Caller, signal: AbortSignal): Promise<TestReport>;
}
