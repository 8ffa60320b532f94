import type { Batch } from "../../engine/batch.ts";
import type { Clock } from "../../engine/clock.ts";
import { messageOf, SamovarError } from "../../engine/errors.ts";
import type { QueryReport } from "../../engine/events.ts";
import type { QueryStats, SqlRequest } from "../../wire/http.ts";
import type { Prepared } from "./prepare.ts";

/** A message shortens a long value, so its beginning is what gives it away. */
const TELLING_LENGTH = 12;

/** Follows one query from its arrival, and reports it once it is over. */
export class QueryRecord {
  readonly #startedAt: number;
  readonly #began: number;
  #services: readonly string[] = [];
  #rows = 0;

  constructor(
    private readonly request: Pick<SqlRequest, "sql" | "parameters">,
    private readonly who: Pick<QueryReport, "user" | "kind">,
    private readonly options: { readonly clock: Clock; readonly onQuery?: (report: QueryReport) => void },
    private readonly signal?: AbortSignal,
  ) {
    this.#startedAt = options.clock.now();
    this.#began = options.clock.elapsed();
  }

  planned({ sources }: Prepared): void {
    this.#services = [...sources.keys()].sort();
  }

  /** Reports the query if the work fails. */
  async during<T>(work: () => Promise<T>): Promise<T> {
    try {
      return await work();
    } catch (error) {
      this.#fail(error);
      throw error;
    }
  }

  /** Reports the query when its rows end, fail, or are no longer read. */
  async *counting(batches: AsyncIterable<Batch>, stats: () => QueryStats): AsyncGenerator<Batch> {
    let finish = (): void => this.end("stop", stats());
    try {
      for await (const batch of batches) {
        this.#rows += batch.length;
        yield batch;
      }
      finish = () => this.end("end", stats());
    } catch (error) {
      finish = () => this.#fail(error, stats());
      throw error;
    } finally {
      finish();
    }
  }

  end(status: QueryReport["status"], stats?: QueryStats, error?: QueryReport["error"]): void {
    this.options.onQuery?.({
      ...this.who,
      services: this.#services,
      sql: this.request.sql,
      startedAt: this.#startedAt,
      ms: this.options.clock.elapsed() - this.#began,
      rows: this.#rows,
      sourceRows: stats?.sourceRows ?? 0,
      cache: stats?.cache ?? "off",
      status,
      error,
    });
  }

  #fail(error: unknown, stats?: QueryStats): void {
    if (this.signal?.aborted) return this.end("stop", stats);
    const code = error instanceof SamovarError ? error.code : "internal", text = messageOf(error);
    const repeatsValue = Object.values(this.request.parameters ?? {})
      .map((value) => String(value ?? "").trim().slice(0, TELLING_LENGTH))
      .some((start) => start !== "" && (text.includes(start) || text.includes(JSON.stringify(start).slice(1, -1))));
    this.end("error", stats, { code, message: repeatsValue ? "Not kept, because it may repeat a bound value" : text });
  }
}
