import * as z from "zod";
import { namedValues } from "../engine/options.ts";
import type { ConnectionType } from "../engine/step.ts";

export const sparkOptions = z.strictObject({
  master: z.string().min(1).default("local[*]").describe("Such as `spark://host:7077`, `yarn` or `local[4]`."),
  submit: z.string().min(1).default("spark-submit").describe("The program that starts an application."),
  jars: z.array(z.string().min(1)).default([]).describe("Further jars, such as a JDBC driver or Kafka's connector."),
  settings: namedValues(z.string()).optional().describe("Spark's own settings, such as `spark.executor.memory`."),
  sharedFolder: z.string().min(1).optional().describe(
    "A folder that this host and every worker see at one path. Without it, files' rows pass through the driver's memory.",
  ),
  maxBatchRows: z.int().min(1).max(100_000_000).default(1_000_000).describe(
    "The most messages in one batch of a stream. A backlog is worked off in batches of this size.",
  ),
});

export type SparkOptions = z.output<typeof sparkOptions>;

export const sparkConnection: ConnectionType = {
  type: "spark",
  description: "Where and how transformations with `engine: spark` run.",
  options: sparkOptions,
};
