import { RESERVED } from "../../wire/names.ts";
import type { Field, Type, Value } from "../../engine/types.ts";
import type { CatalogTableId } from "./columns.ts";
import { DATA_TYPES, dataTypeOf } from "./data_types.ts";
import { type Directory, OWNER, PG_CATALOG, type Relation } from "./directory.ts";

/** By column name. */
export type Row = Readonly<Record<string, Value>>;

export const UTF8 = 6;
const TABLESPACE = 1663;
/** Beyond the SQL standard's. Editors colour them. */
const OWN_KEYWORDS = ["analyze", "explain", "ilike", "isnull", "limit", "materialized", "notnull", "offset", "regex"];

/** Each column of each table, with its position from 1. */
async function perColumn(
  { relations }: Directory,
  rowOf: (relation: Relation, field: Field, position: number) => Row,
): Promise<Row[]> {
  const fields = await Promise.all(relations.map((relation) => relation.fields()));
  return relations.flatMap((relation, i) => fields[i].map((field, at) => rowOf(relation, field, at + 1)));
}

const PRECISIONS: { readonly [Name in Type]?: Row } = {
  integer: { numeric_precision: 64, numeric_precision_radix: 2, numeric_scale: 0 },
  number: { numeric_precision: 53, numeric_precision_radix: 2 },
  decimal: { numeric_precision_radix: 10 },
  date: { datetime_precision: 0 },
  timestamp: { datetime_precision: 6 },
};

/** The rest of the catalog's tables are always empty. */
export const CATALOG_ROWS: { readonly [Id in CatalogTableId]?: (directory: Directory) => Row[] | Promise<Row[]> } = {
  "pg_catalog.pg_namespace": ({ schemas }) =>
    schemas.map(({ oid, name }) => ({ oid, nspname: name, nspowner: OWNER.oid })),

  "pg_catalog.pg_class": ({ relations }) =>
    Promise.all(relations.map(async ({ oid, name, schema, fields }) => ({
      oid,
      relname: name,
      relnamespace: schema.oid,
      relowner: OWNER.oid,
      relnatts: (await fields()).length,
      relkind: "r",
      relpersistence: "p",
      relreplident: "d",
      relispopulated: true,
      reltuples: -1,
    }))),

  "pg_catalog.pg_attribute": (directory) =>
    perColumn(directory, (relation, { name, type }, position) => ({
      attrelid: relation.oid,
      attname: name,
      attnum: position,
      atttypid: dataTypeOf(type).oid,
      attlen: dataTypeOf(type).size,
      atttypmod: -1,
      attstattarget: -1,
      attstorage: "p",
      attcompression: "",
      attidentity: "",
      attgenerated: "",
      attislocal: true,
    })),

  "pg_catalog.pg_type": () =>
    DATA_TYPES.map(({ oid, name, size, category, array, element }) => ({
      oid,
      typname: name,
      typnamespace: PG_CATALOG.oid,
      typowner: OWNER.oid,
      typlen: size,
      typtype: "b",
      typcategory: category,
      typisdefined: true,
      typdelim: ",",
      typarray: array,
      typelem: element,
      typinput: element ? "array_in" : `${name}in`,
      typalign: "i",
      typstorage: "p",
      typtypmod: -1,
    })),

  "pg_catalog.pg_database": ({ database }) => [{
    oid: 1,
    datname: database,
    datdba: OWNER.oid,
    encoding: UTF8,
    datlocprovider: "c",
    datallowconn: true,
    datconnlimit: -1,
    dattablespace: TABLESPACE,
    datcollate: "C",
    datctype: "C",
  }],

  "pg_catalog.pg_tablespace": () => [{ oid: TABLESPACE, spcname: "pg_default", spcowner: OWNER.oid }],

  "pg_catalog.pg_roles": ({ roles, user }) =>
    roles.map(({ oid, name }) => ({
      oid,
      rolname: name,
      rolinherit: true,
      rolcanlogin: name === user,
      rolconnlimit: -1,
    })),

  "pg_catalog.pg_user": ({ roles }) => roles.map(({ oid, name }) => ({ usesysid: oid, usename: name })),

  "pg_catalog.pg_settings": ({ settings }) => [...settings].map(([name, setting]) => ({ name, setting })),

  "pg_catalog.pg_tables": ({ relations }) =>
    relations.map(({ name, schema }) => ({ schemaname: schema.name, tablename: name, tableowner: OWNER.name })),

  "pg_catalog.pg_get_keywords": () =>
    [...RESERVED, ...OWN_KEYWORDS].map((word) => ({ word, catcode: RESERVED.has(word) ? "R" : "U" })),

  "information_schema.schemata": ({ schemas, database }) =>
    schemas.map(({ name }) => ({ catalog_name: database, schema_name: name, schema_owner: OWNER.name })),

  "information_schema.tables": ({ relations, database }) =>
    relations.map(({ name, schema }) => ({
      table_catalog: database,
      table_schema: schema.name,
      table_name: name,
      table_type: "BASE TABLE",
      is_insertable_into: "NO",
      is_typed: "NO",
    })),

  "information_schema.columns": (directory) =>
    perColumn(directory, (relation, { name, type }, position) => ({
      table_catalog: directory.database,
      table_schema: relation.schema.name,
      table_name: relation.name,
      column_name: name,
      ordinal_position: position,
      is_nullable: "YES",
      data_type: dataTypeOf(type).spelling,
      ...PRECISIONS[type],
      udt_catalog: directory.database,
      udt_schema: PG_CATALOG.name,
      udt_name: dataTypeOf(type).name,
      dtd_identifier: String(position),
      is_self_referencing: "NO",
      is_identity: "NO",
      identity_cycle: "NO",
      is_generated: "NEVER",
      is_updatable: "NO",
    })),
};
