import type { Client } from "../../client/types.d.ts";
import { select } from "./history.ts";

const PAGE = 50;
export const MAX_MESSAGE = 4000;

export interface RejectSummary {
  service: string;
  listed: number;
  replayable: number;
  latest: string;
}

export interface Reject {
  service: string;
  step: string;
  reason: string;
  at: string;
  /** Its first `MAX_MESSAGE` characters. Null if the caller may not see it. */
  message: string | null;
  length: number | null;
  replayable: boolean;
}

export interface Rejects {
  services: RejectSummary[];
  rows: Reject[];
  hasOlder: boolean;
}

const SUMMARY =
  `SELECT service, COUNT(*) AS listed, COUNT(*) FILTER (WHERE replayable) AS replayable, MAX("at") AS latest
FROM system.rejected GROUP BY service ORDER BY service`;

const ROWS =
  `SELECT service, step, reason, "at", left(message, ${MAX_MESSAGE}) AS message, length(message) AS length, replayable
FROM system.rejected
WHERE ($1 = '' OR lower(service) = lower($1)) AND strpos(lower(concat_ws(' ', step, reason, message)), lower($2)) > 0
ORDER BY "at" DESC LIMIT $3 OFFSET $4`;

/** An empty `service` or `search` leaves nothing out. */
export async function readRejects(
  source: Pick<Client, "query">,
  { service, search, page }: { service: string; search: string; page: number },
): Promise<Rejects> {
  const services = await select<RejectSummary>(source, SUMMARY);
  const rows = await select<Reject>(source, ROWS, [service, search, PAGE + 1, page * PAGE]);
  return { services, rows: rows.slice(0, PAGE), hasOlder: rows.length > PAGE };
}
