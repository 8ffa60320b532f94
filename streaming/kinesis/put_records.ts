import { Buffer } from "node:buffer";
import type { PutRecordsResultEntry } from "@aws-sdk/client-kinesis";
import { SamovarError } from "../../engine/errors.ts";

export const MAX_RECORD_BYTES = 2 ** 20;
const MAX_REQUEST_RECORDS = 500;
const MAX_REQUEST_BYTES = 5 * 2 ** 20;
const MAX_FRUITLESS_REQUESTS = 7;

export interface OutgoingRecord {
  readonly PartitionKey: string;
  readonly Data: Uint8Array;
}

export interface PutOptions {
  /** Kinesis may reorder a request's records or fail only some, so order needs one record of a key in each. */
  readonly keepOrder: boolean;
  /** Makes one PutRecords request, and gives each record's outcome. */
  put(records: OutgoingRecord[]): Promise<readonly Pick<PutRecordsResultEntry, "ErrorCode" | "ErrorMessage">[]>;
  /** Waits after a request that failed in whole or part. `fruitless` counts those in a row that stored nothing. */
  pause(fruitless: number): Promise<void>;
}

export function sizeOf({ PartitionKey, Data }: OutgoingRecord): number {
  return Buffer.byteLength(PartitionKey) + Data.length;
}

/**
 * Stores every record, sending again only those that failed.
 * @throws `unavailable` when several requests in a row store nothing.
 */
export async function putAll(records: readonly OutgoingRecord[], { keepOrder, put, pause }: PutOptions): Promise<void> {
  // Each lane has its next record last.
  const lanes = new Set(Map.groupBy(records, (record, i) => keepOrder ? record.PartitionKey : i).values());
  for (const lane of lanes) lane.reverse();
  for (let fruitless = 0; lanes.size > 0;) {
    const chosen: OutgoingRecord[][] = [];
    let bytes = 0;
    for (const lane of lanes) {
      if (chosen.length === MAX_REQUEST_RECORDS || (bytes += sizeOf(lane.at(-1)!)) > MAX_REQUEST_BYTES) break;
      chosen.push(lane);
    }
    const outcomes = await put(chosen.map((lane) => lane.at(-1)!));
    const stored = chosen.filter((_, i) => !outcomes[i].ErrorCode), failure = outcomes.find((each) => each.ErrorCode);
    for (const lane of stored) {
      lane.pop();
      if (lane.length === 0) lanes.delete(lane);
    }
    fruitless = stored.length > 0 ? 0 : fruitless + 1;
    if (!failure) continue;
    if (fruitless === MAX_FRUITLESS_REQUESTS) {
      throw new SamovarError("unavailable", `Kinesis takes no records: ${failure.ErrorCode}: ${failure.ErrorMessage}`);
    }
    await pause(fruitless);
  }
}
