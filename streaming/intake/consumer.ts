import * as z from "zod";
import type { Batch } from "../../engine/batch.ts";
import { sleep } from "../../engine/clock.ts";
import { constantColumn } from "../../engine/column.ts";
import { duration } from "../../engine/duration.ts";
import { didYouMean, messageOf } from "../../engine/errors.ts";
import type { EndlessStep, Intake, OpenSource, PrepareContext } from "../../engine/step.ts";
import type { Field } from "../../engine/types.ts";
import { timestampFromMillis } from "../../engine/values/time.ts";
import { backoffMs } from "../backoff.ts";
import { Batcher, type BatchTriggers } from "./batcher.ts";

export const MAX_CONCURRENT_BATCHES = 64;
export const MAX_MESSAGE_BYTES = 16 * 2 ** 20;

/** Every consumer has this among its fields, and it is filled in here. */
export const RECEIVED_AT: Field = { name: "received_at", type: "timestamp" };

/** The options that every consumer has. */
export const consumerOptions = {
  payload: z.enum(["text", "binary"]).default("text").describe(
    "The type of `message`. Text that is not UTF-8 is rejected.",
  ),
  batch: z.strictObject({
    rows: z.int().min(0).max(10_000_000).default(1000).describe(
      "Closes a batch at this many messages; 0 turns it off.",
    ),
    duration: duration.prefault("1s").describe("Closes a batch at each multiple of this time; 0 turns it off."),
    concurrent: z.int().min(1).max(MAX_CONCURRENT_BATCHES).default(1).describe(
      `Batches in the child at once, up to ${MAX_CONCURRENT_BATCHES}. Their output keeps its order.`,
    ),
  }).refine((batch) => batch.rows > 0 || batch.duration > 0, "rows and duration are both 0, so no batch would close")
    .prefault({}).describe("When a batch closes: on rows or duration, whichever comes first."),
  child: z.strictObject({
    file: z.string().describe("The transformation's file."),
    step: z.string().describe("The step of the child whose rows are this step's output."),
  }).optional().describe("A transformation to run on each batch."),
};

export type ConsumerOptions = z.output<z.ZodObject<typeof consumerOptions>>;

/** Where a connector puts what it reads. */
export interface Inbox extends Pick<Intake, "identity" | "log" | "room" | "reject"> {
  /** Takes messages, without their `received_at`. They may be acknowledged once this returns. */
  accept(messages: Batch): void;
  /** The broker has confirmed the subscription. */
  subscribed(): void;
}

/** Starts one consumer's dealings with its broker. The function returned reads over one connection, until it ends. */
export type Connector = (inbox: Inbox) => (signal: AbortSignal) => Promise<void>;

/** Everything about a consumer step that does not depend on the kind of broker. */
export async function prepareConsumer(
  { batch, child }: ConsumerOptions,
  context: PrepareContext,
  fields: readonly Field[],
  connector: Connector,
): Promise<EndlessStep> {
  const open = (intake: Intake): Promise<OpenSource> => Promise.resolve(consume(connector, fields, batch, intake));
  const endless = { fields, concurrent: batch.concurrent, open };
  if (!child) return { fields, endless };
  const transformation = await context.compileChild(child.file, fields, ["child", "file"]);
  const names = transformation.steps.map((step) => step.name);
  const output = transformation.steps[names.indexOf(child.step)];
  if (!output) {
    const message = `${child.file} has no step "${child.step}"${didYouMean(child.step, names)}`;
    throw context.problem(["child", "step"], message);
  }
  return { fields: output.prepared.fields, endless: { ...endless, child: { transformation, step: child.step } } };
}

function consume(connector: Connector, fields: readonly Field[], triggers: BatchTriggers, intake: Intake): OpenSource {
  const batcher = new Batcher(fields, triggers, intake);
  const stop = new AbortController();
  const receivedAtIndex = fields.indexOf(RECEIVED_AT);
  let failures = 0;
  const read = connector({
    identity: intake.identity,
    log: intake.log,
    room: () => intake.room(),
    reject: (message, reason) => intake.reject(message, reason),
    accept({ length, columns }) {
      const now = intake.clock.now();
      const receivedAt = constantColumn("timestamp", timestampFromMillis(now), length);
      batcher.add({ length, columns: columns.toSpliced(receivedAtIndex, 0, receivedAt) }, now);
    },
    subscribed() {
      failures = 0;
      intake.report("running");
    },
  });
  const reading = (async () => {
    while (!stop.signal.aborted) {
      const reason = await read(stop.signal).then(() => "The broker closed the connection", messageOf);
      if (stop.signal.aborted) break;
      intake.report("degraded", reason);
      await sleep(intake.clock, backoffMs(++failures), stop.signal);
    }
  })();
  return {
    catchUp: (now) => batcher.catchUp(now),
    async close() {
      stop.abort();
      await reading;
      batcher.close();
    },
  };
}
