import { Buffer } from "node:buffer";
import { type Batches, batchOf, splitBatch } from "../engine/batch.ts";
import type { Field, Type, Value } from "../engine/types.ts";
import { timestampFromMillis } from "../engine/values/time.ts";
import type { Reject } from "../streaming/rejects.ts";
import type { ServiceJson } from "../wire/http.ts";
import type { Reading, Service, Table } from "./tables.ts";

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

const SERVICE_COLUMNS: Columns<ServiceJson> = {
  name: ["string", (service) => service.name],
  kind: ["string", (service) => service.kind],
  status: ["string", (service) => service.status],
  reason: ["string", (service) => service.reason ?? null],
};

export type ListedReject = Reject & { readonly service: string };

const REJECT_COLUMNS: Columns<ListedReject> = {
  service: ["string", (reject) => reject.service],
  step: ["string", (reject) => reject.step],
  reason: ["string", (reject) => reject.reason],
  message: ["string", (reject) => Buffer.from(reject.message).toString()],
  at: ["timestamp", (reject) => timestampFromMillis(reject.at)],
  payload: ["binary", (reject) => reject.message],
};

/** The tables of the `system` schema, which show a caller only the services that they may read. */
export function systemTables(services: readonly Service[], rejects: () => ListedReject[]): Map<string, Table> {
  return new Map([
    ["system.services", tableOf(SERVICE_COLUMNS, () => services.map((service) => service.describe()))],
    ["system.rejected", tableOf(REJECT_COLUMNS, () => rejects().sort((a, b) => a.at - b.at))],
  ]);
}
