import { hash } from "node:crypto";
import {
  type Batch,
  batchOf,
  concatBatches,
  pickColumns,
  sliceBatch,
  splitBatch,
  takeRows,
} from "../../engine/batch.ts";
import { isDataError } from "../../engine/errors.ts";
import { sift } from "../../engine/sift.ts";
import { defineStep, type StepIo, type StepType } from "../../engine/step.ts";
import { type Field, fieldIndex } from "../../engine/types.ts";
import { requireDistinct } from "../fields.ts";
import { escapeInBody, escapeInUrl } from "./escapes.ts";
import { type Exchange, refusal } from "./exchange.ts";
import { type RestOptions, restOptions } from "./options.ts";
import { type Pager, pager, rawFields } from "./pages.ts";
import { type HttpRequest, requestMaker } from "./request.ts";

/** Answers are passed on together, once there are this many, so that the next steps get batches worth the name. */
const ANSWERS_IN_BATCH = 256;
const BYTES_IN_BATCH = 4_000_000;

export const restClient: StepType = defineStep({
  type: "rest-client",
  description: "Calls an HTTP API, once as a source or once for each input row, and adds the response's `status` and " +
    "`body`, or the `fields` of its JSON, to the row. A 4xx answer rejects the row, or fails a source. A server that " +
    "stays down fails the step, so a stream tries its batch again.",
  example: `name: owners
type: rest-client
url: https://api.example.com/devices/{device}/owners
auth: { token: example-token }
each: items
fields: { owner: string, since: date }
paging: { type: cursor, path: next_cursor }`,
  input: "optional",
  options: restOptions,
  mayWrite: true,
  sqlOptions: ["query", "headers"],
  escapes: { url: escapeInUrl, body: escapeInBody },
  prepare(options, context) {
    const { paging, fields: added = rawFields(options) } = options;
    if (options.fields && options.response) {
      throw context.problem(["response"], 'Give "fields" or "response", not both');
    }
    if (!options.fields && (options.each !== undefined || (paging && "start" in paging))) {
      const option = options.each === undefined ? "paging" : "each";
      throw context.problem([option], `This ${option} needs fields, to say what to read from the response`);
    }
    requireDistinct(context, added.map(({ name }) => name), (i) => ["fields", added[i].name]);
    const requestsOf = requestMaker(options, context), pagesOf = pager(options, context.timeZone);
    const passing = [...context.input.keys()].filter((i) => fieldIndex(added, context.input[i].name) < 0);
    return {
      fields: [...passing.map((i) => context.input[i]), ...added.map(({ name, type }) => ({ name, type }))],
      writes: changesSomething(options),
      async run(io): Promise<void> {
        const calls = new Calls(options, added, pagesOf, io);
        if (context.inputs.length === 0) {
          return await calls.once(requestsOf({ length: 1, columns: [] }, io.evaluation)[0]);
        }
        let made = 0;
        const keyed = (request: HttpRequest): HttpRequest =>
          io.moment && changesSomething(options)
            ? withIdempotencyKey(request, [io.moment.id, context.stepName, made++])
            : request;
        for await (const batch of io.input) {
          const { passed, failed } = sift(batch, (rows) => requestsOf(rows, io.evaluation));
          if (failed) await io.reject(failed.rows, failed.reasons);
          if (passed) await calls.forEachRow(passed.rows, passed.result.map(keyed), passing);
        }
      },
    };
  },
});

/** What one input row's request came to. */
type Answer = { readonly rows: Batch; readonly bytes: number } | { readonly error: unknown };

/** The requests of one run. */
class Calls {
  constructor(
    readonly options: RestOptions,
    readonly fields: readonly Field[],
    readonly pagesOf: Pager,
    readonly io: StepIo,
  ) {}

  async once(request: HttpRequest): Promise<void> {
    for await (const { rows } of this.pagesOf(request, this.#settings(this.io.signal))) {
      this.io.counters.input += rows.length;
      for (const part of splitBatch(rows)) await this.io.emit(part);
    }
    if (changesSomething(this.options)) this.io.counters.output++;
  }

  /** Keeps a few requests ahead of the oldest that is unanswered, and passes the rows on in their order. */
  async forEachRow(input: Batch, requests: readonly HttpRequest[], passing: readonly number[]): Promise<void> {
    const { io } = this, failure = new AbortController();
    const settings = this.#settings(AbortSignal.any([io.signal, failure.signal]));
    const underWay: Promise<Answer>[] = [];
    let parts: Batch[] = [], origins: number[] = [], bytes = 0, started = 0;
    try {
      for (let row = 0; row < input.length; row++) {
        while (started < input.length && underWay.length < this.options.concurrent) {
          underWay.push(this.#answer(requests[started++], settings).catch((error) => ({ error })));
        }
        const answer = await underWay.shift()!;
        if ("rows" in answer) {
          parts.push(answer.rows);
          for (let i = 0; i < answer.rows.length; i++) origins.push(row);
          bytes += answer.bytes;
        } else if (isDataError(answer.error)) await io.reject(sliceBatch(input, row, row + 1), [answer.error.message]);
        else throw answer.error;
        if (parts.length < ANSWERS_IN_BATCH && bytes < BYTES_IN_BATCH && row < input.length - 1) continue;
        const kept = takeRows(pickColumns(input, passing), Int32Array.from(origins));
        const columns = [...kept.columns, ...concatBatches(this.fields, parts).columns];
        [parts, origins, bytes] = [[], [], 0];
        for (const part of splitBatch({ length: kept.length, columns })) await io.emit(part);
      }
    } finally {
      failure.abort();
      await Promise.all(underWay);
    }
  }

  async #answer(request: HttpRequest, settings: Exchange): Promise<Answer> {
    const { fields, io: { counters } } = this, parts: Batch[] = [];
    let bytes = 0;
    for await (const page of this.pagesOf(request, settings)) {
      if ((bytes += page.bytes) > settings.maxBytes) {
        throw refusal(request, `has pages of more than maxBytes, ${settings.maxBytes}, in all`);
      }
      parts.push(page.rows);
    }
    if (changesSomething(this.options)) counters.output++;
    // An answer without a body, such as 204, still lets its row go on.
    const rows = bytes === 0 && this.options.fields
      ? batchOf(fields, [fields.map(() => null)])
      : concatBatches(fields, parts);
    counters.input += rows.length;
    return { rows, bytes };
  }

  #settings(signal: AbortSignal): Exchange {
    return { ...this.options, clock: this.io.clock, signal };
  }
}

/** A stream sends a batch again after a failure or a crash, and the receiver can tell by this. The author's own wins. */
function withIdempotencyKey(request: HttpRequest, place: readonly unknown[]): HttpRequest {
  if (request.headers.has("idempotency-key")) return request;
  const headers = new Headers(request.headers);
  headers.set(
    "idempotency-key",
    hash("sha256", JSON.stringify([...place, String(request.url), request.body])).slice(0, 32),
  );
  return { ...request, headers };
}

function changesSomething({ method, readOnly }: RestOptions): boolean {
  return !readOnly && method !== "GET" && method !== "HEAD";
}
