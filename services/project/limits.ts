import * as z from "zod";
import { byteSize } from "../../engine/byte_size.ts";
import { duration } from "../../engine/duration.ts";

const MAX_DEFAULT_THREADS = 8;

function defaultThreads(): number {
  const cores = navigator.hardwareConcurrency;
  return cores > 1 ? Math.min(cores, MAX_DEFAULT_THREADS) : 0;
}

/** `limits` in samovar.yaml. */
export const limitsOptions = z.strictObject({
  queryTime: duration.refine((ms) => ms > 0, "must be above 0").prefault("60s"),
  /** For one query. All of them together may use twice this. */
  queryMemory: byteSize.prefault("1GB"),
  concurrentQueries: z.int().min(1).default(256),
  /** For each stream. */
  spoolSize: byteSize.prefault("1GB"),
  cacheSize: byteSize.prefault("1GB"),
  /** Worker threads for heavy children and services. */
  threads: z.int().min(0).max(64).optional().transform((given) => given ?? defaultThreads()),
}).prefault({});

export type Limits = z.output<typeof limitsOptions>;
