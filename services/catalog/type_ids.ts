import type { Type } from "../../engine/types.ts";

/** The identifiers that PostgreSQL gives its built-in types. */
export const OID = {
  bool: 16,
  bytea: 17,
  char: 18,
  name: 19,
  int8: 20,
  int2: 21,
  int4: 23,
  text: 25,
  oid: 26,
  json: 114,
  float4: 700,
  float8: 701,
  unknown: 705,
  bpchar: 1042,
  varchar: 1043,
  date: 1082,
  timestamp: 1114,
  timestamptz: 1184,
  interval: 1186,
  numeric: 1700,
  uuid: 2950,
  jsonb: 3802,
} as const;

interface PostgresType {
  readonly oid: number;
  /** In bytes; -1 where it varies. */
  readonly size: number;
}

const TYPES: { readonly [Name in Type]?: PostgresType } = {
  boolean: { oid: OID.bool, size: 1 },
  integer: { oid: OID.int8, size: 8 },
  number: { oid: OID.float8, size: 8 },
  decimal: { oid: OID.numeric, size: -1 },
  date: { oid: OID.date, size: 4 },
  timestamp: { oid: OID.timestamptz, size: 8 },
  "local timestamp": { oid: OID.timestamp, size: 8 },
  interval: { oid: OID.interval, size: 16 },
  binary: { oid: OID.bytea, size: -1 },
};

export function postgresTypeOf(type: Type): PostgresType {
  return TYPES[type] ?? { oid: OID.text, size: -1 };
}
