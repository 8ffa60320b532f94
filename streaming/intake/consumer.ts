import * as z from "zod";
import { type Batch, rowsOf } from "../../engine/batch.ts";
import { childOption, type Handing, withChild } from "../../engine/child.ts";
import { sleep } from "../../engine/clock.ts";
import { constantColumn } from "../../engine/column.ts";
import { compileProjection } from "../../engine/compiler/mod.ts";
import { duration } from "../../engine/duration.ts";
import { messageOf } from "../../engine/errors.ts";
import { namedValues } from "../../engine/options.ts";
import { sift } from "../../engine/sift.ts";
import type { Deduplication, EndlessStep, Intake, OpenSource, Position } from "../../engine/endless_step.ts";
import type { PrepareContext } from "../../engine/step.ts";
import { columnType, type Field } from "../../engine/types.ts";
import { timestampFromMillis } from "../../engine/values/time.ts";
import { castTo } from "../../sql/build.ts";
import { bindExpression } from "../../sql/mod.ts";
import { backoffMs } from "../backoff.ts";
import { gatherMs, spoolPatience } from "./batcher.ts";
import { checkPayloads } from "./payloads.ts";

export const MAX_CONCURRENT_BATCHES = 64;

/** Every consumer has these two among its fields. A connector delivers the first as bytes, and leaves out the second. */
export const MESSAGE: Field = { name: "message", type: "binary" };
export const RECEIVED_AT: Field = { name: "received_at", type: "timestamp" };

export const durabilityOption = z.enum(["disk", "memory"]);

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
  child: childOption.unwrap().extend({
    fields: namedValues(z.string().min(1)).optional().describe(
      "What the child is handed, as a map from names to SQL expressions. By default, the consumer's own fields.",
    ),
  }).optional().describe(childOption.description!),
  deduplicate: z.preprocess(
    (given) => typeof given === "string" ? { key: given } : given,
    z.strictObject({
      key: z.string().min(1).describe("A SQL expression over the consumer's fields, such as `message ->> 'id'`."),
      keep: z.int().min(1).max(10_000_000).default(250_000).describe("How many of the latest keys are remembered."),
    }),
  ).optional().describe("Drops a message whose key has been seen before. The key alone may be given."),
  durability: durabilityOption.optional().describe("`memory` stores nothing, so a crash loses what is in hand."),
};

/** What every consumer's declaration has besides its options. */
export const CONSUMER = { input: "none", isEndless: () => true, sqlOptions: ["deduplicate", "child.fields"] } as const;

export type ConsumerOptions = z.output<z.ZodObject<typeof consumerOptions>>;

/** Where a connector puts what it reads. */
export interface Inbox extends Pick<Intake, "identity" | "log" | "clock" | "position" | "room" | "reading"> {
  /**
   * Takes messages in the consumer's fields, without `received_at`. Resolves, in the order of the calls, once they and
   * the position are safe and may be acknowledged. There is no need to wait before delivering more. It rejects only if
   * the stream stops before its disk takes them. With `mayWait`, the broker goes on sending meanwhile, so they wait a
   * little for others to share their sync.
   */
  accept(messages: Batch | undefined, position?: Position, mayWait?: boolean): Promise<void>;
  /** After a small read, how long to wait before the next, if the broker will go on sending meanwhile. */
  readonly gatherMs: number;
  /** The broker has confirmed the subscription. */
  subscribed(): void;
  /** Rows are not flowing, though the connection stands; or with no reason, they are again. */
  hindered(reason?: string): void;
}

/** One consumer's dealings with its broker. */
export interface Reader {
  /**
   * Reads over one connection until it is lost, which is thrown or returned from; it is then called again after a
   * while. When the signal aborts, it stops reading, acknowledges all that it has delivered, and returns.
   */
  read(signal: AbortSignal): Promise<void>;
  /** Everything up to this position has been through all the steps, and its rows are stored. */
  finished?(position: Position): void;
}

export interface Connector {
  /** They include {@link MESSAGE} and {@link RECEIVED_AT}. */
  readonly fields: readonly Field[];
  /** The fields that name a message's partition, if order holds only within one. */
  readonly partitionFields?: readonly string[];
  start(inbox: Inbox): Reader;
}

/** Everything about a consumer step that does not depend on the kind of broker. */
export async function prepareConsumer(
  options: ConsumerOptions,
  context: PrepareContext,
  connector: Connector,
): Promise<EndlessStep> {
  const { batch: { concurrent, ...batch }, payload, deduplicate, durability } = options;
  const fields = connector.fields.map((field): Field =>
    field === MESSAGE && payload === "text" ? { ...field, type: "string" } : field
  );
  return await withChild(options.child, context, {
    fields,
    concurrent,
    batch,
    durability,
    partitionFields: connector.partitionFields,
    deduplicate: deduplicate && deduplication(deduplicate, fields, context),
    open: (intake) => Promise.resolve(consume(connector, options, intake)),
  }, options.child?.fields && handing(options.child.fields, fields, context));
}

function handing(wanted: ReadonlyMap<string, string>, fields: readonly Field[], context: PrepareContext): Handing {
  const { timeZone, variable } = context;
  const parts = Array.from(wanted, ([name, text]) => {
    const bound = context.within(["child", "fields", name], () => bindExpression(text, { fields, timeZone, variable }));
    const type = columnType(bound.type);
    return { field: { name, type }, expression: castTo(type, bound) };
  });
  const values = parts.map(({ expression }) => expression), project = compileProjection(values);
  return {
    fields: parts.map(({ field }) => field),
    values,
    of: (batch, evaluation) => ({ ...project(batch, evaluation), messages: batch.messages }),
  };
}

function deduplication(
  { key, keep }: { key: string; keep: number },
  fields: readonly Field[],
  context: PrepareContext,
): Deduplication {
  const { timeZone, variable } = context,
    path = typeof context.written(["deduplicate"]) === "string" ? ["deduplicate"] : ["deduplicate", "key"];
  const project = compileProjection([
    castTo("string", context.within(path, () => bindExpression(key, { fields, timeZone, variable }))),
  ]);
  return {
    keep,
    keysOf(messages) {
      // A message whose key cannot be read has none, and is left for the steps to reject.
      const keys = new Array<string | null>(messages.length).fill(null),
        rows = new Int32Array(messages.length).map((_, i) => i);
      const { passed } = sift({ ...messages, messages: rows }, (some) => rowsOf(project(some, { timeZone, now: 0 })));
      passed?.result.forEach(([text], i) => keys[passed.rows.messages![i]] = text as string | null);
      return keys;
    },
  };
}

export function consume(connector: Connector, { payload, batch }: ConsumerOptions, intake: Intake): OpenSource {
  const stop = new AbortController(), { fields } = connector;
  let failures = 0;
  const reader = connector.start({
    ...intake,
    gatherMs: gatherMs(batch),
    accept(delivered, position, mayWait) {
      const receivedAt = intake.clock.now();
      if (!delivered) return intake.accept({ position, receivedAt });
      const times = constantColumn("timestamp", timestampFromMillis(receivedAt), delivered.length);
      const whole = {
        length: delivered.length,
        columns: delivered.columns.toSpliced(fields.indexOf(RECEIVED_AT), 0, times),
      };
      const { messages, failed } = checkPayloads(whole, fields.indexOf(MESSAGE), payload);
      const patience = mayWait ? spoolPatience(batch, receivedAt) : 0;
      return intake.accept({ messages, refused: failed && { fields, ...failed }, position, receivedAt, patience });
    },
    subscribed() {
      failures = 0;
      intake.report("running");
    },
    hindered: (reason) => intake.report(reason === undefined ? "running" : "degraded", reason),
  });
  const reading = (async () => {
    while (!stop.signal.aborted) {
      const reason = await reader.read(stop.signal).then(() => "The broker closed the connection", messageOf);
      if (stop.signal.aborted) break;
      intake.report("degraded", reason);
      await sleep(intake.clock, backoffMs(++failures), stop.signal);
    }
  })();
  return {
    finished: (position) => reader.finished?.(position),
    close() {
      stop.abort();
      return reading;
    },
  };
}
