import type { Batch, Batches } from "../../engine/batch.ts";
import type { Clock } from "../../engine/clock.ts";
import { SamovarError } from "../../engine/errors.ts";
import type { QueryReport } from "../../engine/events.ts";
import type { Evaluation } from "../../engine/expression.ts";
import { MemoryBudget } from "../../engine/memory.ts";
import type { PlanProfile } from "../../engine/operators/run.ts";
import type { ProjectQuery, StepIo } from "../../engine/step.ts";
import { type Field, sameFields, type Type } from "../../engine/types.ts";
import { timestampFromMillis } from "../../engine/values/time.ts";
import { type Followed, windowFields, WindowSource } from "../../streaming/feeds/window_source.ts";
import type { QueryStats } from "../../wire/http.ts";
import type { WindowJson } from "../../wire/live.ts";
import type {
  Caller,
  QueryDescription,
  QueryRequest,
  QueryResult,
  ResultField,
  SubscribeRequest,
  Subscription,
} from "../api.ts";
import { resultFields } from "../catalog/result_fields.ts";
import type { OpenTable, Reading, Tables, Test } from "../tables.ts";
import { execute, EXPLAIN_FIELDS } from "./execute.ts";
import type { Governor } from "./governor.ts";
import { type Prepared, prepareQuery, type Statement } from "./prepare.ts";
import { QueryRecord } from "./query_record.ts";
import { type Windowed, windowed } from "./windowed.ts";

/** A step's query is its author's, and the project's files may read anything. */
export const PROJECT: Caller = { name: "samovar", roles: ["admin"] };

export interface QueriesOptions {
  readonly clock: Clock;
  readonly governor: Governor;
  timeZone(): string;
  /** What a caller may read now. This is where access is checked. */
  tablesFor(caller: Caller): Tables;
  /** Told of each query that came through a door, once it is over. */
  readonly onQuery?: (report: QueryReport) => void;
}

export interface RunningQuery extends QueryResult {
  readonly prepared: Prepared;
}

/** The one way in for every door, and for steps. */
export class Queries {
  readonly #options: QueriesOptions;

  constructor(options: QueriesOptions) {
    this.#options = options;
  }

  async run(
    request: QueryRequest,
    caller: Caller,
    { signal, test, profile }: { signal?: AbortSignal; test?: Test; profile?: PlanProfile },
  ): Promise<RunningQuery> {
    const { clock, governor } = this.#options, startedAt = clock.elapsed();
    const record = new QueryRecord(
      request,
      { user: caller.name, kind: test ? "test" : "query" },
      this.#options,
      signal,
    );
    const prepared = await record.during(async () => {
      const whole = await this.#prepare(request, caller);
      record.planned(whole);
      const window = request.window == null ? undefined : this.#windowed(whole, request.window, caller);
      return limited(window ? await latestOf(window, whole, signal) : whole, request.maxRows);
    });
    let reading: Reading | undefined;
    const evaluation = this.#evaluation(prepared);
    async function* batches(): AsyncGenerator<Batch> {
      using _place = governor.admit();
      yield* governor.govern(signal, (allowance) => {
        reading = { ...allowance, user: caller.name, test, sourceRows: 0, cache: "off" };
        return execute(prepared, evaluation, reading, profile);
      });
    }
    const stats = (): QueryStats => ({
      cache: reading?.cache ?? "off",
      sourceRows: reading?.sourceRows ?? 0,
      ms: Math.round((clock.elapsed() - startedAt) * 1000) / 1000,
    });
    return { prepared, fields: resultFieldsOf(prepared), batches: record.counting(batches(), stats), stats };
  }

  async describe(request: QueryRequest, caller: Caller): Promise<QueryDescription> {
    const valueTypes = new Map<number, Type>();
    const prepared = await this.#prepare({ ...request, valueTypes }, caller);
    const reads = [...prepared.sources.values()].flatMap(({ table }) => table.spec ?? []);
    return { fields: resultFieldsOf(prepared), valueTypes, reads };
  }

  subscribe(request: SubscribeRequest, caller: Caller): Promise<Subscription> {
    const record = new QueryRecord(request, { user: caller.name, kind: "subscription" }, this.#options);
    return record.during(async () => {
      const prepared = await this.#prepare(request, caller);
      record.planned(prepared);
      const subscription = await this.#windowed(prepared, request.window, caller).subscribe(request);
      record.end("end");
      return subscription;
    });
  }

  /** Plans a step's query, and adds the tables that it reads to `reads`. */
  async forStep(
    { sql, variable, window }: Statement & { window?: unknown },
    reads: OpenTable[] = [],
  ): Promise<ProjectQuery> {
    const { tablesFor, timeZone } = this.#options;
    const plan = (): Promise<Prepared> => prepareQuery({ sql, variable }, tablesFor(PROJECT), timeZone());
    const first = await plan(), fields = fieldsOf(first);
    const prepare = async (): Promise<Prepared> => {
      const prepared = await plan();
      if (sameFields(fields, fieldsOf(prepared))) return prepared;
      throw new SamovarError("unavailable", "The columns of a service that the query reads have just changed");
    };
    async function* run(io: StepIo): AsyncGenerator<Batch> {
      const memory = io.memory ?? new MemoryBudget(Infinity);
      yield* execute(await prepare(), io.evaluation, {
        user: PROJECT.name,
        signal: io.signal,
        memory,
        sourceRows: 0,
        cache: "off",
      });
    }
    if (window === undefined) {
      for (const { open } of first.sources.values()) reads.push(open);
      return { fields, run };
    }
    this.#windowed(first, window, PROJECT);
    // Each window reads the other services as they are then, so only a change of columns calls for a new build.
    let current = true;
    reads.push({ fields, live: true, scan: () => [], isCurrent: () => current });
    const follow = async (): Promise<Followed> => {
      const prepared = await plan();
      current = sameFields(fields, fieldsOf(prepared));
      return await this.#windowed(current ? prepared : await prepare(), window, PROJECT).follow();
    };
    const { mode } = window as WindowJson;
    return {
      fields: [...fields, ...windowFields(mode)],
      run,
      follow: (intake) => Promise.resolve(new WindowSource(follow, intake)),
    };
  }

  async #prepare(request: Statement, caller: Caller): Promise<Prepared> {
    const { governor, tablesFor, timeZone } = this.#options;
    using _place = governor.admit();
    return await prepareQuery(request, tablesFor(caller), timeZone(), caller.name);
  }

  #windowed(prepared: Prepared, window: unknown, caller: Caller): Windowed {
    const { governor, tablesFor } = this.#options;
    return windowed(prepared, window, { governor, user: caller.name, tables: () => tablesFor(PROJECT) });
  }

  #evaluation({ timeZone }: Prepared): Evaluation {
    return { timeZone, now: timestampFromMillis(this.#options.clock.now()) };
  }
}

function fieldsOf({ plan, explain }: Prepared): readonly Field[] {
  return explain ? EXPLAIN_FIELDS : plan.fields;
}

function resultFieldsOf({ plan, explain }: Prepared): readonly ResultField[] {
  return explain ? EXPLAIN_FIELDS : resultFields(plan);
}

function limited(prepared: Prepared, count: number | undefined): Prepared {
  const { plan, explain } = prepared;
  if (count == null || explain) return prepared;
  return { ...prepared, plan: { kind: "limit", fields: plan.fields, input: plan, offset: 0, count } };
}

/** A query that reads the result of the latest closed window. */
async function latestOf(window: Windowed, prepared: Prepared, signal?: AbortSignal): Promise<Prepared> {
  const { fields } = prepared.plan, batches = await window.latest(signal);
  const open: OpenTable = { fields, scan: (): Batches => batches };
  const source = { table: { open: () => Promise.resolve(open) }, parameters: {}, open };
  const plan = { kind: "scan", table: "window", fields, columns: [...fields.keys()] } as const;
  return { ...prepared, plan, sources: new Map([[plan.table, source]]) };
}
