import { crc32 } from "node:zlib";
import type { Field } from "../../engine/types.ts";
import type { SqlSession } from "../api.ts";
import type { Service, Table, Tables } from "../tables.ts";
import { CATALOG_FIELDS } from "./columns.ts";

/** The version of PostgreSQL whose catalog this is. */
export const SERVER_VERSION = "15.0";

export interface Named {
  readonly oid: number;
  readonly name: string;
}

export interface Relation extends Named {
  /** Its key among the tables. */
  readonly id: string;
  readonly schema: Named;
  fields(): Promise<readonly Field[]> | readonly Field[];
}

export const PG_CATALOG: Named = { oid: 11, name: "pg_catalog" };
/** Everything belongs to it. */
export const OWNER: Named = { oid: 10, name: "samovar" };

const PUBLIC: Named = { oid: 2200, name: "public" };
const CALLER_OID = 16_383;
const FIRST_FREE_OID = 16_384;
const DEFAULT_SCHEMAS = ["public", "kettle"];

function tableId(schema: string, name: string): string {
  return (DEFAULT_SCHEMAS.includes(schema.toLowerCase()) ? name : `${schema}.${name}`).toLowerCase();
}

function isService(table: Table): table is Service {
  return "spec" in table;
}

/** What one query can name. It knows only the tables that the caller may read, so it can show no others. */
export class Directory {
  readonly database: string;
  readonly settings: ReadonlyMap<string, string>;
  readonly searchPath: readonly string[];
  readonly roles: readonly Named[];
  #listing?: { schemas: Named[]; relations: Relation[] };

  constructor(private readonly tables: Tables, readonly user: string, session?: SqlSession) {
    this.database = session?.database ?? "samovar";
    this.settings = session?.settings ?? new Map();
    this.searchPath = session?.searchPath ?? [PUBLIC.name];
    this.roles = user === OWNER.name ? [OWNER] : [OWNER, { oid: CALLER_OID, name: user }];
  }

  /** The key of the table that a name stands for, among the caller's tables or the catalog's own. */
  idOf(name: string, schema?: string): string | undefined {
    const schemas = schema === undefined ? [PG_CATALOG.name, ...this.searchPath] : [this.#withoutDatabase(schema)];
    return schemas.map((each) => tableId(each, name)).find((id) => this.tables.has(id) || CATALOG_FIELDS.has(id));
  }

  get schemas(): readonly Named[] {
    return (this.#listing ??= this.#list()).schemas;
  }

  get relations(): readonly Relation[] {
    return (this.#listing ??= this.#list()).relations;
  }

  #withoutDatabase(schema: string): string {
    return schema.startsWith(`${this.database}.`) ? schema.slice(this.database.length + 1) : schema;
  }

  #list(): { schemas: Named[]; relations: Relation[] } {
    const schemas = new Map([PG_CATALOG, PUBLIC].map((schema) => [schema.name, schema])), taken = new Set<number>();
    // From the name, so that it outlasts a restart and tells nothing of other tables. JDBC reads it as a signed int.
    const oidFor = (key: string): number => {
      let oid = FIRST_FREE_OID + crc32(key) % 2 ** 30;
      while (taken.has(oid)) oid++;
      taken.add(oid);
      return oid;
    };
    const relation = (id: string, fields: Relation["fields"], [schema, name] = id.split(".")): Relation => {
      if (!schemas.has(schema)) schemas.set(schema, { oid: oidFor(`${schema}.`), name: schema });
      return { id, oid: oidFor(id), name, schema: schemas.get(schema)!, fields };
    };
    const relations = [
      ...CATALOG_FIELDS.entries().map(([id, fields]) => relation(id, () => fields)),
      ...this.tables.entries().map(([id, table]) =>
        // Opening a service may wait for its source, or fail.
        isService(table)
          ? relation(id, () => table.describe().columns, [PUBLIC.name, table.spec.name])
          : relation(id, async () => (await table.open({})).fields)
      ),
    ];
    return { schemas: [...schemas.values()], relations };
  }
}
