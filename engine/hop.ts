import * as z from "zod";
import type { Hop } from "./definition.ts";

const name = z.string().min(1);

/** A step's name, or `{step, port}`. */
export const hopOption: z.ZodType<Hop> = z.union([
  name.transform((step) => ({ step })),
  z.strictObject({ step: name, port: name.optional() }),
]);
