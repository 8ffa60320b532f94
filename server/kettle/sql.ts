import { Buffer } from "node:buffer";
import { batchOf } from "../../engine/batch.ts";
import { didYouMean, quoted, SamovarError } from "../../engine/errors.ts";
import type { Field } from "../../engine/types.ts";
import type { QueryDescription } from "../../services/api.ts";
import type { WindowJson } from "../../wire/live.ts";
import { failureOf } from "../errors.ts";
import { hangUpOf, sendResult } from "../result_sender.ts";
import type { Call } from "../route.ts";
import type { Form } from "./form.ts";
import type { Results } from "./results.ts";
import { javaUtf, resultHead, resultRows } from "./row_format.ts";

export const RESULT_TYPE = "binary/jdbc";

const PARAMETER_PREFIX = "PARAMETER_";
const CONTROL = /^\[\s*(errors|stop)\s+([^\s\]]+)\s*\]$/i;
const ANNOTATIONS = /^show\s+annotations\s+from\s+(\S.*)$/is;
/** The driver's test of a connection, which must give a row. */
const PROBE = /^select\s*\*(\s*from\s+dual)?\s*;?$/i;

/** Answers a query, or one of the driver's own statements. */
export async function answerStatement(call: Call, form: Form, results: Results): Promise<Response> {
  const { c, context, caller } = call, sql = form.setting("SQL") ?? "", statement = sql.trim();
  const reply = (bytes: Uint8Array): Response => c.body(Buffer.from(bytes), 200, { "content-type": RESULT_TYPE });
  if (!statement) throw new SamovarError("invalid_request", "SQL not specified");
  if (PROBE.test(statement)) return reply(oneText("dual", "DUMMY", "x"));
  if (statement.startsWith("[")) {
    const [, command, id] = CONTROL.exec(statement) ?? [];
    if (!command) throw new SamovarError("syntax_error", "A control statement is [ errors ID ] or [ stop ID ]");
    const answer = command.toLowerCase() === "stop"
      ? results.stop(id, caller.name)
      : results.hasFailed(id, caller.name);
    return reply(javaUtf(String(answer)));
  }
  const annotated = ANNOTATIONS.exec(statement)?.[1].replace(/^"(.*)"$/s, "$1");
  if (annotated === undefined) return await answerQuery(call, sql, form, results);
  const service = context.services.list(caller).find(({ name }) => name.toLowerCase() === annotated.toLowerCase());
  if (!service) throw new SamovarError("undefined_table", `There is no service ${quoted(annotated)}`);
  // No step here annotates a stream, and this is Pentaho's answer for such a service.
  return reply(oneText(service.name, "annotations", "<annotations></annotations>"));
}

function oneText(service: string, name: string, text: string): Uint8Array {
  const fields: Field[] = [{ name, type: "string" }];
  return Buffer.concat([resultHead(service, "", fields, "UTC"), resultRows(fields, batchOf(fields, [[text]]), "UTC")]);
}

async function answerQuery(call: Call, sql: string, form: Form, results: Results): Promise<Response> {
  const { c, context: { services, log }, caller } = call;
  const { timeZone, parameterNames } = services.sessionDefaults(caller);
  const request = { sql, connectionParameters: parametersOf(form, parameterNames), maxRows: form.positive("MaxRows") };
  const { fields, reads } = await services.describe(request, caller), window = windowOf(form, reads);
  if (fields.length === 0) throw new SamovarError("invalid_query", "The query has no columns");
  const result = results.open(caller.name), hangUp = hangUpOf(c.env.outgoing);
  const signal = AbortSignal.any([hangUp, result.signal]);
  async function* pieces(): AsyncGenerator<Uint8Array> {
    const { fields, batches } = await services.query({ ...request, window }, caller, signal);
    yield resultHead(reads[0]?.name ?? "dual", result.id, fields, timeZone);
    for await (const batch of batches) yield resultRows(fields, batch, timeZone);
  }
  try {
    return await sendResult(call, pieces(), {
      type: RESULT_TYPE,
      signal,
      // The driver takes a broken body for the end of the rows, and learns better only from `[ errors ID ]`.
      cutShort(error): string {
        result.end("failed");
        log("warn", `A result for ${quoted(caller.name)} was cut short: ${failureOf(error, log).body.error.message}`);
        return "";
      },
    });
  } finally {
    result.end("sent");
  }
}

/** They come with every query of a connection, so each needs only some service that declares it. */
function parametersOf({ fields }: Form, declared: readonly string[]): Map<string, string> {
  const parameters = new Map<string, string>();
  for (const [field, value] of fields) {
    if (!field.startsWith(PARAMETER_PREFIX)) continue;
    const name = field.slice(PARAMETER_PREFIX.length), key = name.toLowerCase();
    if (!declared.some((each) => each.toLowerCase() === key)) {
      const message = `No service declares a parameter ${quoted(name)}${didYouMean(name, declared)}`;
      throw new SamovarError("undefined_parameter", message);
    }
    if (!parameters.has(key)) parameters.set(key, value);
  }
  return parameters;
}

/** These too come with every query, and count only in one that reads a stream. */
function windowOf(form: Form, reads: QueryDescription["reads"]): WindowJson | undefined {
  const caps = reads.find(({ streaming }) => streaming)?.streaming;
  if (!caps) return undefined;
  const mode = form.setting("WindowMode"),
    [size, every, limit] = ["Size", "Every", "Limit"].map((part) => form.positive(`Window${part}`));
  if ((mode ?? size ?? every ?? limit) === undefined) return undefined;
  if (mode && !/^(ROW|TIME)_BASED$/i.test(mode)) {
    throw new SamovarError("invalid_window", `WindowMode must be ROW_BASED or TIME_BASED, not ${quoted(mode)}`);
  }
  const byTime = mode?.toUpperCase() === "TIME_BASED", cap = byTime ? "timeLimit" : "rowsLimit";
  const length = size ?? caps[cap];
  if (!length) throw new SamovarError("invalid_window", `WindowSize must be above 0, since the service has no ${cap}`);
  return { mode: byTime ? "time" : "rows", size: length, every, limit };
}
