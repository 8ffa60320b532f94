import { accepts } from "hono/accepts";
import { csvHeader, csvRows } from "../engine/values/csv_rows.ts";
import { columnsJson, rowsJson } from "../engine/values/json_rows.ts";
import type { QueryResult } from "../services/api.ts";
import type { SqlRequest } from "../wire/http.ts";
import { failureOf } from "./errors.ts";
import { hangUpOf, sendResult } from "./result_sender.ts";
import type { Call } from "./route.ts";

const JSON_TYPE = "application/json", CSV_TYPE = "text/csv";

/** `POST /api/sql`. */
export async function answerSql(call: Call<SqlRequest>): Promise<Response> {
  const { c, context: { services, log }, body, caller } = call, signal = hangUpOf(c.env.outgoing);
  const format = accepts(c, { header: "Accept", supports: [JSON_TYPE, CSV_TYPE], default: JSON_TYPE });
  const [encode, type] = format === CSV_TYPE ? [resultCsv, `${CSV_TYPE}; charset=utf-8`] : [resultJson, JSON_TYPE];
  // This breaks the JSON too, so that even a client that overlooks an unfinished body fails.
  const cutShort = (error: unknown): string => `\n${JSON.stringify(failureOf(error, log).body)}\n`;
  return await sendResult(call, encode(await services.query(body, caller, signal)), { type, signal, cutShort });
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
