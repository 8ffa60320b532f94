import type { Type } from "../../engine/types.ts";
import { OID, postgresTypeOf } from "./type_ids.ts";

/** A row of `pg_type`. */
export interface DataType {
  readonly oid: number;
  readonly name: string;
  /** As SQL spells it. */
  readonly spelling: string;
  readonly size: number;
  readonly category: string;
  /** The type of its arrays, or of its elements. The other is 0. */
  readonly array: number;
  readonly element: number;
}

const SCALARS: Record<Exclude<keyof typeof OID, "unknown">, [string, size: number, category: string, array: number]> = {
  bool: ["boolean", 1, "B", 1000],
  bytea: ["bytea", -1, "U", 1001],
  char: ['"char"', 1, "Z", 1002],
  name: ["name", 64, "S", 1003],
  int8: ["bigint", 8, "N", 1016],
  int2: ["smallint", 2, "N", 1005],
  int4: ["integer", 4, "N", 1007],
  text: ["text", -1, "S", 1009],
  oid: ["oid", 4, "N", 1028],
  json: ["json", -1, "U", 199],
  float4: ["real", 4, "N", 1021],
  float8: ["double precision", 8, "N", 1022],
  bpchar: ["character", -1, "S", 1014],
  varchar: ["character varying", -1, "S", 1015],
  date: ["date", 4, "D", 1182],
  timestamp: ["timestamp without time zone", 8, "D", 1115],
  timestamptz: ["timestamp with time zone", 8, "D", 1185],
  interval: ["interval", 16, "T", 1187],
  numeric: ["numeric", -1, "N", 1231],
  uuid: ["uuid", 16, "U", 2951],
  jsonb: ["jsonb", -1, "U", 3807],
};

export const DATA_TYPES: readonly DataType[] = Object.entries(SCALARS).flatMap(
  ([name, [spelling, size, category, array]]) => {
    const oid = OID[name as keyof typeof OID];
    return [
      { oid, name, spelling, size, category, array, element: 0 },
      { oid: array, name: `_${name}`, spelling: `${spelling}[]`, size: -1, category: "A", array: 0, element: oid },
    ];
  },
);

export function dataTypeOf(type: Type): DataType {
  const { oid } = postgresTypeOf(type);
  return DATA_TYPES.find((each) => each.oid === oid)!;
}
