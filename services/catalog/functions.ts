import { type ErrorCode, quoted, SamovarError } from "../../engine/errors.ts";
import { nameParts } from "../../engine/functions/names.ts";
import { quoteName } from "../../wire/names.ts";
import { arrayText } from "../../engine/values/array_text.ts";
import { parseBoolean } from "../../engine/values/scalar_text.ts";
import type { CatalogFunction } from "../../sql/mod.ts";
import { DATA_TYPES } from "./data_types.ts";
import { type Directory, type Named, PG_CATALOG, type Relation, SERVER_VERSION } from "./directory.ts";
import { UTF8 } from "./rows.ts";

type Define = (directory: Directory) => CatalogFunction;
type Result = ReturnType<CatalogFunction["apply"]>;

function constant(returns: CatalogFunction["returns"], of: (directory: Directory) => Result): Define {
  return (directory) => ({ returns, takes: [0, 0], apply: () => of(directory) });
}

/** A function of something that does not exist here, so that its operands do not matter. */
function always(returns: CatalogFunction["returns"], result: Result): Define {
  return () => ({ returns, takes: [1, 3], apply: () => result });
}

/** A function of an identifier, which is NULL for any but those of the items. */
function byOid<Item extends Named>(
  returns: CatalogFunction["returns"],
  itemsOf: (directory: Directory) => readonly Item[],
  of: (item: Item, directory: Directory) => Result,
): Define {
  return (directory) => {
    const results = new Map(itemsOf(directory).map((item) => [String(item.oid), of(item, directory)]));
    return { returns, takes: [1, 1], domain: () => results.keys(), apply: (oid) => results.get(oid!) ?? null };
  };
}

/** The cast to a type such as `regclass`, the `to_` function that gives NULL where that fails, and the way back. */
function namedType<Item extends Named>(
  type: string,
  [what, code]: [string, ErrorCode],
  itemsOf: (directory: Directory) => readonly Item[],
  /** The ways to write its name, the usual one first. */
  spellingsOf: (item: Item, directory: Directory) => string[] = ({ name }) => [quoteName(name), name],
): [string, Define][] {
  const normal = (text: string): string => (nameParts(text)?.join(".") ?? text).toLowerCase();
  const finder = (otherwise: (text: string) => Result): Define => (directory) => {
    const spelt = itemsOf(directory).flatMap((item) => spellingsOf(item, directory).map((text) => ({ text, item })));
    const oids = new Map(spelt.map(({ text, item }) => [normal(text), item.oid]));
    const apply = (text = ""): Result => oids.get(normal(text)) ?? otherwise(text);
    return { returns: "integer", takes: [1, 1], domain: () => spelt.map(({ text }) => text), apply };
  };
  const numberOrRefusal = (text: string): number => {
    if (/^\d{1,10}$/.test(text)) return Number(text);
    throw new SamovarError(code, `Unknown ${what} ${quoted(text)}`);
  };
  return [
    [type, finder(numberOrRefusal)],
    [`to_${type}`, finder(() => null)],
    [`${type}_name`, byOid("string", itemsOf, (item, directory) => spellingsOf(item, directory)[0])],
  ];
}

function isVisible({ id, name }: Relation, directory: Directory): boolean {
  return directory.idOf(name) === id;
}

function tableSpellings(relation: Relation, directory: Directory): string[] {
  const names = [quoteName(relation.name), relation.name];
  return [...isVisible(relation, directory) ? names : [], ...names.map((name) => `${relation.schema.name}.${name}`)];
}

function currentSchemas({ searchPath, schemas }: Directory): string[] {
  return searchPath.map((name) => name.toLowerCase()).filter((name) => schemas.some((schema) => schema.name === name));
}

const currentSetting: Define = ({ settings }) => ({
  returns: "string",
  takes: [1, 2],
  domain: () => settings.keys(),
  apply(name = "", mayBeMissing = "false") {
    const value = settings.get(name.toLowerCase());
    if (value !== undefined || parseBoolean(mayBeMissing)) return value ?? null;
    throw new SamovarError("not_found", `There is no setting ${quoted(name)}`);
  },
});

/** It takes `[user,] object, privilege`. Whatever the catalog lists may be read, and nothing may be changed. */
function hasPrivilege(objectType?: string): Define {
  return (directory) => {
    const find = objectType ? FUNCTIONS.get(objectType)!(directory).apply : undefined;
    const apply = (...operands: (string | undefined)[]): boolean => {
      const [privilege, object, user] = operands.toReversed();
      if (privilege === undefined || (operands.length === 3 && user !== directory.user)) {
        throw new SamovarError("not_supported", "Only a constant privilege of the current user can be asked for");
      }
      if (object !== undefined) find?.(object);
      return /(?:^|,)\s*(?:select|usage|connect)\s*(?:,|$)/i.test(privilege);
    };
    return { returns: "boolean", takes: [2, 3], apply };
  };
}

/** A user belongs to no role but itself. */
const hasRole: Define = ({ roles, user }) => ({
  returns: "boolean",
  takes: [2, 2],
  domain: () => roles.flatMap(({ oid, name }) => [oid, name]),
  apply: (role) => role === user || roles.some(({ oid, name }) => name === user && String(oid) === role),
});

const formatType: Define = (directory) => {
  const plain = byOid("string", () => DATA_TYPES, ({ spelling }) => spelling)(directory);
  const apply = (oid?: string, modifier?: string): Result => {
    if (Number(modifier) >= 0) throw new SamovarError("not_supported", "No type has a modifier; give -1 or NULL");
    return plain.apply(oid);
  };
  return { ...plain, takes: [2, 2], apply };
};

function each(names: string, define: Define): [string, Define][] {
  return names.trim().split(/\s+/).map((name) => [name, define]);
}

const FUNCTIONS = new Map<string, Define>([
  ["version", constant("string", () => `PostgreSQL ${SERVER_VERSION} (Samovar)`)],
  ["current_user", constant("string", ({ user }) => user)],
  ["current_database", constant("string", ({ database }) => database)],
  ["current_schema", constant("string", (directory) => currentSchemas(directory)[0] ?? null)],
  ["current_schemas", (directory) => ({
    returns: "string",
    takes: [1, 1],
    apply: (implicit = "false") =>
      arrayText([...new Set([...parseBoolean(implicit) ? [PG_CATALOG.name] : [], ...currentSchemas(directory)])]),
  })],
  ["current_setting", currentSetting],
  ["format_type", formatType],
  ["pg_has_role", hasRole],
  ["pg_encoding_to_char", byOid("string", () => [{ oid: UTF8, name: "UTF8" }], ({ name }) => name)],
  ["pg_get_userbyid", byOid("string", ({ roles }) => roles, ({ name }) => name)],
  ["pg_table_is_visible", byOid("boolean", ({ relations }) => relations, isVisible)],
  ["pg_type_is_visible", byOid("boolean", () => DATA_TYPES, () => true)],
  ...namedType("regclass", ["table", "undefined_table"], ({ relations }) => relations, tableSpellings),
  ...namedType("regnamespace", ["schema", "not_found"], ({ schemas }) => schemas),
  ...namedType("regrole", ["role", "not_found"], ({ roles }) => roles),
  ...namedType("regtype", ["type", "not_found"], () => DATA_TYPES, ({ spelling, name }) => [
    spelling,
    name,
    `${PG_CATALOG.name}.${name}`,
  ]),
  // `pg_type` names its functions as text.
  [
    "regproc",
    () => ({ returns: "string", takes: [1, 1], apply: (name) => name?.replace(/^pg_catalog\./, "") ?? null }),
  ],
  ...each("has_any_column_privilege has_table_privilege", hasPrivilege("regclass")),
  ["has_schema_privilege", hasPrivilege("regnamespace")],
  ["has_database_privilege", hasPrivilege()],
  ["pg_is_in_recovery", constant("boolean", () => false)],
  ...each("pg_is_other_temp_schema pg_relation_is_publishable", always("boolean", false)),
  // There are no comments, defaults, constraints, indexes, partitions, sequences or views, and nothing is stored.
  ...each(
    `col_description obj_description shobj_description pg_get_constraintdef pg_get_expr pg_get_indexdef
    pg_get_partkeydef pg_get_serial_sequence pg_get_viewdef pg_size_pretty pg_tablespace_location`,
    always("string", null),
  ),
  ...each(
    "pg_database_size pg_indexes_size pg_relation_size pg_table_size pg_total_relation_size",
    always("integer", null),
  ),
]);

/** Finds the functions of one query by name. */
export function catalogFunctions(directory: Directory): (name: string) => CatalogFunction | undefined {
  const defined = new Map<string, CatalogFunction | undefined>();
  return (name) => {
    if (!defined.has(name)) defined.set(name, FUNCTIONS.get(name)?.(directory));
    return defined.get(name);
  };
}
