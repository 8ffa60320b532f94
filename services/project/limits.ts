import * as z from "zod";
import { byteSize } from "../../engine/byte_size.ts";
import { duration } from "../../engine/duration.ts";

/** `limits` in samovar.yaml. */
export const limitsOptions = z.strictObject({
  queryTime: duration.refine((ms) => ms > 0, "must be above 0").prefault("60s"),
  /** For one query. All of them together may use twice this. */
  queryMemory: byteSize.prefault("1GB"),
  concurrentQueries: z.int().min(1).default(256),
  /** For each stream. */
  spoolSize: byteSize.prefault("1GB"),
  cacheSize: byteSize.prefault("1GB"),
}).prefault({});

export type Limits = z.output<typeof limitsOptions>;
