import type { SamovarError } from "../engine/errors.ts";
import { withoutSecrets } from "../engine/secrets.ts";
import { type OverviewResponse, RATE_SAMPLES } from "../wire/overview.ts";
import type { Caller } from "./api.ts";
import { pathIn } from "./editing/folder.ts";
import type { StatusRow } from "./system_tables.ts";
import { isOperator } from "./tables.ts";

const SEES_ALL: Caller = { name: "", roles: ["admin"] };

interface Trace {
  readonly at: number;
  readonly total: number | undefined;
  readonly rates: (number | null)[];
}

/** A transformation may have the name of a service. */
function keyOf({ kind, name }: StatusRow): string {
  return `${kind} ${name}`;
}

/** The state of every service at a glance, with each stream's recent rate, so that a page need not wait to draw it. */
export class Overview {
  readonly #statuses: (caller: Caller) => StatusRow[];
  #traces = new Map<string, Trace>();

  constructor(statuses: (caller: Caller) => StatusRow[]) {
    this.#statuses = statuses;
  }

  sample(at: number): void {
    const streams = this.#statuses(SEES_ALL).filter(({ kind }) => kind !== "regular");
    this.#traces = new Map(streams.map((row) => {
      const last = this.#traces.get(keyOf(row)), total = row.rowsOut ?? row.messagesIn;
      // A stream that was started afresh counts from nothing again.
      const isCounted = last?.total !== undefined && total !== undefined && total >= last.total && at > last.at;
      const rate = isCounted ? (total - last.total) * 1000 / (at - last.at) : null;
      return [keyOf(row), { at, total, rates: last ? [...last.rates, rate].slice(-RATE_SAMPLES) : [] }];
    }));
  }

  describe(caller: Caller, problems: readonly SamovarError[], directory: string): OverviewResponse {
    return {
      services: this.#statuses(caller).map((row) => {
        const { name, kind, status, reason, rejected, lastError } = row;
        return {
          name,
          kind,
          status,
          reason,
          rejected,
          rates: this.#traces.get(keyOf(row))?.rates ?? [],
          lastError: lastError && { reason: lastError.reason, at: new Date(lastError.at).toISOString() },
        };
      }),
      problems: isOperator(caller)
        ? problems.map(({ message, place }) => ({
          ...place,
          message: withoutSecrets(message),
          file: place?.file && pathIn(directory, place.file),
        }))
        : [],
    };
  }
}
