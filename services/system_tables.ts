import { Buffer } from "node:buffer";
import { type Batches, batchOf, splitBatch } from "../engine/batch.ts";
import type { Field, Type, Value } from "../engine/types.ts";
import { timestampFromMillis } from "../engine/values/time.ts";
import type { Reject } from "../streaming/rejects/reject.ts";
import type { ServiceJson } from "../wire/http.ts";
import type { Caller } from "./api.ts";
import { reasonFor, serviceFor, WITHHELD } from "./discretion.ts";
import { isOperator, type Reading, type Service, type ServiceFigures, type Table } from "./tables.ts";

type Columns<Item> = Record<string, [type: Type, of: (item: Item) => Value]>;

function fieldsOf<Item>(columns: Columns<Item>): Field[] {
  return Object.entries(columns).map(([name, [type]]) => ({ name, type }));
}

function tableOf<Item>(columns: Columns<Item>, items: () => Item[]): Table {
  const fields = fieldsOf(columns);
  const rowOf = (item: Item): Value[] => Object.values(columns).map(([, of]) => of(item));
  const scan = (_: unknown, { test }: Reading): Batches =>
    test?.preview ? [] : splitBatch(batchOf(fields, items().map(rowOf)));
  return { open: () => Promise.resolve({ fields, live: true, scan }) };
}

export type StatusRow = Pick<ServiceJson, "name" | "status" | "reason"> & { kind: string } & Partial<ServiceFigures>;

const SERVICE_COLUMNS: Columns<StatusRow> = {
  name: ["string", (service) => service.name],
  kind: ["string", (service) => service.kind],
  status: ["string", (service) => service.status],
  reason: ["string", (service) => service.reason ?? null],
  messages_in: ["integer", (service) => service.messagesIn ?? null],
  rows_out: ["integer", (service) => service.rowsOut ?? null],
  rejected: ["integer", (service) => service.rejected ?? null],
  late: ["integer", (service) => service.late ?? null],
  spooled: ["integer", (service) => service.spooled ?? null],
  lag: ["number", ({ lag }) => lag === undefined ? null : lag / 1000],
  last_message: ["timestamp", ({ lastMessageAt }) => lastMessageAt == null ? null : timestampFromMillis(lastMessageAt)],
  last_error: ["string", (service) => service.lastError?.reason ?? null],
  last_error_at: ["timestamp", ({ lastError }) => lastError ? timestampFromMillis(lastError.at) : null],
};

export type ListedReject = Reject & { readonly service: string };

type ShownReject = Omit<ListedReject, "message"> & { readonly message?: Uint8Array };

/** Rows that no window took, which are in their service's table all the same. */
const IN_THE_TABLE = /^(late|future|no event time): /;

const REJECT_COLUMNS: Columns<ShownReject> = {
  service: ["string", (reject) => reject.service],
  step: ["string", (reject) => reject.step],
  reason: ["string", (reject) => reject.reason],
  message: ["string", ({ message }) => message ? Buffer.from(message).toString() : null],
  at: ["timestamp", (reject) => timestampFromMillis(reject.at)],
  payload: ["binary", (reject) => reject.message ?? null],
  replayable: ["boolean", (reject) => reject.original !== undefined],
};

export function stateOf(service: Service, caller: Caller): ServiceJson & Partial<ServiceFigures> {
  const figures = service.figures?.(), last = figures?.lastError;
  const lastError = last && { ...last, reason: reasonFor(caller, last.reason)! };
  return { ...serviceFor(caller, service.describe()), ...figures, lastError };
}

/** The tables of the `system` schema, which show a caller only the services that they may read. */
export function systemTables(
  caller: Caller,
  statuses: () => StatusRow[],
  rejects: () => ListedReject[],
): Map<string, Table> {
  const shown = (reject: ListedReject): ShownReject =>
    isOperator(caller) || IN_THE_TABLE.test(reject.reason)
      ? reject
      : { ...reject, reason: WITHHELD, message: undefined };
  return new Map([
    ["system.services", tableOf(SERVICE_COLUMNS, statuses)],
    ["system.rejected", tableOf(REJECT_COLUMNS, () => rejects().map(shown).sort((a, b) => a.at - b.at))],
  ]);
}
