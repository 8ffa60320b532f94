import { Buffer } from "node:buffer";
import { batchOf, splitBatch } from "../engine/batch.ts";
import type { Field, Type, Value } from "../engine/types.ts";
import { timestampFromMillis } from "../engine/values/time.ts";
import type { Reject } from "../streaming/rejects.ts";
import type { ServiceJson } from "../wire/http.ts";
import type { Service, TableSource } from "./tables.ts";

type Columns<Item> = Record<string, [type: Type, of: (item: Item) => Value]>;

function tableOf<Item>(columns: Columns<Item>, items: () => Item[]): TableSource {
  const fields: Field[] = Object.entries(columns).map(([name, [type]]) => ({ name, type }));
  const rowOf = (item: Item): Value[] => Object.values(columns).map(([, of]) => of(item));
  return { fields, rows: () => splitBatch(batchOf(fields, items().map(rowOf))) };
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
export function systemTables(services: readonly Service[], rejects: () => ListedReject[]): Map<string, TableSource> {
  return new Map([
    ["services", tableOf(SERVICE_COLUMNS, () => services.map((service) => service.describe()))],
    ["rejected", tableOf(REJECT_COLUMNS, () => rejects().sort((a, b) => a.at - b.at))],
  ]);
}
