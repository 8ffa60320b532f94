import * as z from "zod";
import { duration } from "../../engine/duration.ts";

/** `logging`, in a transformation, a job or `samovar.yaml`. */
export const loggingOption = z.strictObject({
  interval: duration.refine((ms) => ms >= 1000, "must be at least 1s").optional(),
  steps: z.boolean().optional(),
  performance: z.boolean().optional(),
}).optional();

export const projectLoggingOption = loggingOption.transform((
  { interval = 60_000, steps = true, performance = true } = {},
) => ({ interval, steps, performance }));

export const martOption = z.strictObject({
  connection: z.string().min(1).optional(),
  schema: z.string().regex(/^[A-Za-z_]\w{0,62}$/, "must be up to 63 letters, digits and underscores").optional(),
  maxAgeDays: z.number().positive().optional(),
}).refine(({ connection, schema }) => connection !== undefined || schema === undefined, {
  path: ["schema"],
  error: 'a schema needs a "connection" to PostgreSQL',
}).prefault({});

export type MartSettings = z.output<typeof martOption>;
