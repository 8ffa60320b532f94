import { once } from "node:events";
import type { ServerResponse } from "node:http";
import { RESPONSE_ALREADY_SENT } from "@hono/node-server/utils/response";
import type { Context } from "hono";
import type { Clock } from "../engine/clock.ts";
import { SamovarError } from "../engine/errors.ts";
import { columnsJson, rowsJson } from "../engine/values/json_rows.ts";
import type { QueryResult } from "../services/api.ts";
import type { HonoEnvironment, ServerContext } from "./context.ts";
import { failureOf } from "./errors.ts";
import { LIMITS } from "./limits.ts";
import { readRequest, sqlRequest } from "./requests.ts";

const JSON_TYPE = { "content-type": "application/json" };

/** `POST /api/sql`. The status waits for the end of a small result; a large one leaves at the client's pace. */
export async function answerSql(
  c: Context<HonoEnvironment>,
  { services, log, clock }: ServerContext,
): Promise<Response> {
  const { outgoing } = c.env;
  const hangUp = new AbortController();
  const { signal } = hangUp;
  const abort = (): void => hangUp.abort(new SamovarError("cancelled", "The client hung up"));
  if (outgoing.destroyed) abort();
  outgoing.once("close", () => outgoing.writableEnded || abort());

  const request = await readRequest(sqlRequest, c.env.incoming);
  let unsent = "";
  try {
    for await (const piece of resultJson(await services.query(request, c.var.identity.caller, signal))) {
      signal.throwIfAborted();
      unsent += piece;
      if (!outgoing.headersSent) {
        if (unsent.length <= LIMITS.wholeResultCharacters) continue;
        outgoing.writeHead(200, JSON_TYPE);
      }
      await write(outgoing, unsent, clock, signal);
      unsent = "";
    }
    if (!outgoing.headersSent) return c.body(unsent, 200, JSON_TYPE);
    outgoing.end();
  } catch (error) {
    if (signal.aborted) return RESPONSE_ALREADY_SENT;
    if (!outgoing.headersSent) throw error;
    // The status has gone. Leaving both the JSON and the HTTP body unfinished makes every client fail.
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

async function write(outgoing: ServerResponse, text: string, clock: Clock, signal: AbortSignal): Promise<void> {
  if (outgoing.write(text)) return;
  const cancel = clock.after(LIMITS.stalledResponseMs, () => outgoing.destroy());
  await once(outgoing, "drain", { signal }).finally(cancel);
}
