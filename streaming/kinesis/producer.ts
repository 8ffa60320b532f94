import { Buffer } from "node:buffer";
import * as z from "zod";
import { rowsOf } from "../../engine/batch.ts";
import { sleep, systemClock } from "../../engine/clock.ts";
import { compileProjection } from "../../engine/compiler/mod.ts";
import { quoted, SamovarError } from "../../engine/errors.ts";
import { defineStep } from "../../engine/step.ts";
import type { Value } from "../../engine/types.ts";
import { castTo } from "../../sql/build.ts";
import { bindPayload, bindPerRow, perRowOption } from "../../sql/per_row.ts";
import { backoffMs } from "../backoff.ts";
import { type Refusals, sendRows } from "../send_rows.ts";
import { Client, isKind, THROTTLED } from "./client.ts";
import { MAX_RECORD_BYTES, type OutgoingRecord, putAll, type PutOptions, sizeOf } from "./put_records.ts";
import { accountOf, accountOptions, STREAM_NAME, STREAM_NAME_RULE } from "./settings.ts";

const MAX_KEY_LENGTH = 256;

interface Addressed {
  readonly stream: string;
  readonly record: OutgoingRecord;
}

export const kinesisProducer = defineStep({
  type: "kinesis-producer",
  description:
    "Puts a record on a Kinesis stream for each row, waits until it is stored, and passes the row on. In a " +
    "stream, a batch that Kinesis did not take is sent again, so a record may come twice.",
  example: `name: tell
type: kinesis-producer
region: eu-west-1
stream: alerts
partitionKey: { field: device }`,
  input: "required",
  writes: true,
  options: z.strictObject({
    ...accountOptions,
    stream: perRowOption.describe("The stream's name: fixed text, `{field: NAME}` or `{expression: SQL}`."),
    partitionKey: perRowOption.optional().describe(
      "The partition key, given likewise. By default it is random, which spreads the records and keeps no order.",
    ),
    message: perRowOption.optional().describe("The payload, given likewise. By default, the row as a JSON object."),
    keepOrder: z.boolean().default(true).describe(
      "Keeps the order within a partition key, by sending one record of a key in each request.",
    ),
  }),
  sqlOptions: ["stream", "partitionKey", "message"],
  prepare(options, context) {
    const account = accountOf(options, context), { partitionKey, keepOrder } = options;
    const stream = castTo("string", bindPerRow(options.stream, ["stream"], context));
    const streamVaries = stream.kind !== "literal";
    if (stream.kind === "literal" && !STREAM_NAME.test(String(stream.value ?? ""))) {
      throw context.problem(["stream"], `A stream's name ${STREAM_NAME_RULE}`);
    }
    const project = compileProjection([
      stream,
      bindPayload(options.message, ["message"], context),
      ...partitionKey === undefined ? [] : [castTo("string", bindPerRow(partitionKey, ["partitionKey"], context))],
    ]);
    return {
      fields: context.input,
      async run(io) {
        const client = await io.resource(options, () => Client.open(account));
        await sendRows(
          io,
          (rows) => rowsOf(project(rows, io.evaluation)).map(addressed),
          (messages) => send(client, messages, { keepOrder, streamVaries, signal: io.signal }),
        );
      },
    };
  },
});

function addressed([stream, payload, key = crypto.randomUUID()]: Value[]): Addressed {
  const invalid = (message: string): SamovarError => new SamovarError("invalid_value", message);
  if (typeof stream !== "string") throw invalid("The stream is NULL");
  if (typeof key !== "string") throw invalid("The partition key is NULL");
  if (payload === null) throw invalid("The message is NULL");
  if (!STREAM_NAME.test(stream)) throw invalid(`The stream's name ${quoted(stream)} ${STREAM_NAME_RULE}`);
  if (key === "" || key.length > MAX_KEY_LENGTH) {
    throw invalid(`The partition key ${quoted(key)} must have 1 to ${MAX_KEY_LENGTH} characters`);
  }
  const record = {
    PartitionKey: key,
    Data: typeof payload === "string" ? Buffer.from(payload) : payload as Uint8Array,
  };
  if (sizeOf(record) > MAX_RECORD_BYTES) throw invalid("The message and its partition key are over 1 MB");
  return { stream, record };
}

async function send(
  client: Client,
  messages: readonly Addressed[],
  { keepOrder, streamVaries, signal }: { keepOrder: boolean; streamVaries: boolean; signal: AbortSignal },
): Promise<Refusals> {
  const refusals: Refusals = new Map();
  const pause = (fruitless: number): Promise<void> => sleep(systemClock, backoffMs(fruitless + 1), signal);
  for (const [StreamName, indexes] of Map.groupBy(messages.keys(), (index) => messages[index].stream)) {
    const put: PutOptions["put"] = async (Records) => {
      try {
        const { Records: outcomes } = await client.call(
          StreamName,
          (api, options) => api.putRecords({ StreamName, Records }, options),
          signal,
        );
        return outcomes!;
      } catch (error) {
        if (!isKind(error, THROTTLED)) throw error;
        return Records.map(() => ({ ErrorCode: "Throttled", ErrorMessage: error.message }));
      }
    };
    try {
      await putAll(indexes.map((index) => messages[index].record), { keepOrder, put, pause });
    } catch (error) {
      // A row that names a missing stream is at fault itself, and must not hold up the others.
      if (!streamVaries || !isKind(error, /ResourceNotFound/)) throw error;
      for (const index of indexes) refusals.set(index, error.message);
    }
  }
  return refusals;
}
