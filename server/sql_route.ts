import { once } from "node:events";
import type { ServerResponse } from "node:http";
import { RESPONSE_ALREADY_SENT } from "@hono/node-server/utils/response";
import { accepts } from "hono/accepts";
import type { Clock } from "../engine/clock.ts";
import { SamovarError } from "../engine/errors.ts";
import { csvHeader, csvRows } from "../engine/values/csv_rows.ts";
import { columnsJson, rowsJson } from "../engine/values/json_rows.ts";
import type { QueryResult } from "../services/api.ts";
import type { SqlRequest } from "../wire/http.ts";
import { failureOf } from "./errors.ts";
import { LIMITS } from "./limits.ts";
import type { Call } from "./route.ts";

const JSON_TYPE = "application/json", CSV_TYPE = "text/csv";

/** Aborts if the client goes away before its answer is complete. */
export function hangUpOf(outgoing: ServerResponse): AbortSignal {
  const hangUp = new AbortController();
  const abort = (): void => hangUp.abort(new SamovarError("cancelled", "The client hung up"));
  if (outgoing.destroyed) abort();
  outgoing.once("close", () => outgoing.writableEnded || abort());
  return hangUp.signal;
}

/** `POST /api/sql`. The status waits for the end of a small result; a large one leaves at the client's pace. */
export async function answerSql({ c, context, body, caller }: Call<SqlRequest>): Promise<Response> {
  const { services, log, clock } = context, { outgoing } = c.env;
  const signal = hangUpOf(outgoing);
  const format = accepts(c, { header: "Accept", supports: [JSON_TYPE, CSV_TYPE], default: JSON_TYPE });
  const [encode, headers] = format === CSV_TYPE
    ? [resultCsv, { "content-type": `${CSV_TYPE}; charset=utf-8` }]
    : [resultJson, { "content-type": JSON_TYPE }];
  let unsent = "";
  try {
    for await (const piece of encode(await services.query(body, caller, signal))) {
      signal.throwIfAborted();
      unsent += piece;
      if (!outgoing.headersSent) {
        if (unsent.length <= LIMITS.wholeResultCharacters) continue;
        outgoing.writeHead(200, headers);
      }
      await write(outgoing, unsent, clock, signal);
      unsent = "";
    }
    if (!outgoing.headersSent) return c.body(unsent, 200, headers);
    outgoing.end();
  } catch (error) {
    if (signal.aborted) return RESPONSE_ALREADY_SENT;
    if (!outgoing.headersSent) throw error;
    // The status has gone. Leaving the HTTP body unfinished, and JSON too, makes every client fail.
    const cancel = clock.after(LIMITS.stalledResponseMs, () => outgoing.destroy());
    outgoing.once("close", cancel);
    outgoing.write(`\n${JSON.stringify(failureOf(error, log).body)}\n`, () => outgoing.destroy());
  }
  return RESPONSE_ALREADY_SENT;
}

async function* resultJson(result: QueryResult): AsyncGenerator<string> {
  let opening = `{"columns":${JSON.stringify(columnsJson(result.fields))},"rows":[`;
  let separator = "";
  for await (const batch of result.batches) {
    if (batch.length === 0) continue;
    yield opening + separator + rowsJson(batch);
    [opening, separator] = ["", ","];
  }
  yield `${opening}],"stats":${JSON.stringify(result.stats())}}`;
}

async function* resultCsv(result: QueryResult): AsyncGenerator<string> {
  yield csvHeader(result.fields);
  for await (const batch of result.batches) yield csvRows(batch);
}

async function write(outgoing: ServerResponse, text: string, clock: Clock, signal: AbortSignal): Promise<void> {
  if (outgoing.write(text)) return;
  const cancel = clock.after(LIMITS.stalledResponseMs, () => outgoing.destroy());
  await once(outgoing, "drain", { signal }).finally(cancel);
}
