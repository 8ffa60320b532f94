// The tables of PostgreSQL 15 that tools read, with their columns. A column without a type is text.
import type { Field, Type } from "../../engine/types.ts";

const COLUMNS = {
  "pg_catalog.pg_am": "oid:int amname amhandler amtype",
  "pg_catalog.pg_attrdef": "oid:int adrelid:int adnum:int adbin",
  "pg_catalog.pg_attribute": `
    attrelid:int attname atttypid:int attstattarget:int attlen:int attnum:int attndims:int attcacheoff:int
    atttypmod:int attbyval:bool attalign attstorage attcompression attnotnull:bool atthasdef:bool atthasmissing:bool
    attidentity attgenerated attisdropped:bool attislocal:bool attinhcount:int attcollation:int attacl attoptions
    attfdwoptions attmissingval`,
  "pg_catalog.pg_auth_members": "roleid:int member:int grantor:int admin_option:bool",
  "pg_catalog.pg_class": `
    oid:int relname relnamespace:int reltype:int reloftype:int relowner:int relam:int relfilenode:int
    reltablespace:int relpages:int reltuples:float relallvisible:int reltoastrelid:int relhasindex:bool
    relisshared:bool relpersistence relkind relnatts:int relchecks:int relhasrules:bool relhastriggers:bool
    relhassubclass:bool relrowsecurity:bool relforcerowsecurity:bool relispopulated:bool relreplident
    relispartition:bool relrewrite:int relfrozenxid:int relminmxid:int relacl reloptions relpartbound`,
  "pg_catalog.pg_collation": `
    oid:int collname collnamespace:int collowner:int collprovider collisdeterministic:bool collencoding:int
    collcollate collctype colliculocale collversion`,
  "pg_catalog.pg_constraint": `
    oid:int conname connamespace:int contype condeferrable:bool condeferred:bool convalidated:bool conrelid:int
    contypid:int conindid:int conparentid:int confrelid:int confupdtype confdeltype confmatchtype conislocal:bool
    coninhcount:int connoinherit:bool conkey confkey conpfeqop conppeqop conffeqop confdelsetcols conexclop conbin`,
  "pg_catalog.pg_database": `
    oid:int datname datdba:int encoding:int datlocprovider datistemplate:bool datallowconn:bool datconnlimit:int
    datfrozenxid:int datminmxid:int dattablespace:int datcollate datctype daticulocale datcollversion datacl`,
  "pg_catalog.pg_depend": "classid:int objid:int objsubid:int refclassid:int refobjid:int refobjsubid:int deptype",
  "pg_catalog.pg_description": "objoid:int classoid:int objsubid:int description",
  "pg_catalog.pg_enum": "oid:int enumtypid:int enumsortorder:float enumlabel",
  "pg_catalog.pg_event_trigger": "oid:int evtname evtevent evtowner:int evtfoid:int evtenabled evttags",
  "pg_catalog.pg_extension": `
    oid:int extname extowner:int extnamespace:int extrelocatable:bool extversion extconfig extcondition`,
  "pg_catalog.pg_foreign_server": "oid:int srvname srvowner:int srvfdw:int srvtype srvversion srvacl srvoptions",
  "pg_catalog.pg_foreign_table": "ftrelid:int ftserver:int ftoptions",
  "pg_catalog.pg_index": `
    indexrelid:int indrelid:int indnatts:int indnkeyatts:int indisunique:bool indnullsnotdistinct:bool
    indisprimary:bool indisexclusion:bool indimmediate:bool indisclustered:bool indisvalid:bool indcheckxmin:bool
    indisready:bool indislive:bool indisreplident:bool indkey indcollation indclass indoption indexprs indpred`,
  "pg_catalog.pg_indexes": "schemaname tablename indexname tablespace indexdef",
  "pg_catalog.pg_inherits": "inhrelid:int inhparent:int inhseqno:int inhdetachpending:bool",
  "pg_catalog.pg_language": `
    oid:int lanname lanowner:int lanispl:bool lanpltrusted:bool lanplcallfoid:int laninline:int lanvalidator:int
    lanacl`,
  "pg_catalog.pg_matviews": `
    schemaname matviewname matviewowner tablespace hasindexes:bool ispopulated:bool definition`,
  "pg_catalog.pg_namespace": "oid:int nspname nspowner:int nspacl",
  "pg_catalog.pg_opclass": `
    oid:int opcmethod:int opcname opcnamespace:int opcowner:int opcfamily:int opcintype:int opcdefault:bool
    opckeytype:int`,
  "pg_catalog.pg_partitioned_table": `
    partrelid:int partstrat partnatts:int partdefid:int partattrs partclass partcollation partexprs`,
  "pg_catalog.pg_policy": "oid:int polname polrelid:int polcmd polpermissive:bool polroles polqual polwithcheck",
  "pg_catalog.pg_proc": `
    oid:int proname pronamespace:int proowner:int prolang:int procost:float prorows:float provariadic:int prosupport
    prokind prosecdef:bool proleakproof:bool proisstrict:bool proretset:bool provolatile proparallel pronargs:int
    pronargdefaults:int prorettype:int proargtypes proallargtypes proargmodes proargnames proargdefaults protrftypes
    prosrc probin prosqlbody proconfig proacl`,
  "pg_catalog.pg_publication": `
    oid:int pubname pubowner:int puballtables:bool pubinsert:bool pubupdate:bool pubdelete:bool pubtruncate:bool
    pubviaroot:bool`,
  "pg_catalog.pg_publication_namespace": "oid:int pnpubid:int pnnspid:int",
  "pg_catalog.pg_publication_rel": "oid:int prpubid:int prrelid:int prqual prattrs",
  "pg_catalog.pg_range": `
    rngtypid:int rngsubtype:int rngmultitypid:int rngcollation:int rngsubopc:int rngcanonical rngsubdiff`,
  "pg_catalog.pg_rewrite": "oid:int rulename ev_class:int ev_type ev_enabled is_instead:bool ev_qual ev_action",
  "pg_catalog.pg_roles": `
    rolname rolsuper:bool rolinherit:bool rolcreaterole:bool rolcreatedb:bool rolcanlogin:bool rolreplication:bool
    rolconnlimit:int rolpassword rolvaliduntil:time rolbypassrls:bool rolconfig oid:int`,
  "pg_catalog.pg_sequence": `
    seqrelid:int seqtypid:int seqstart:int seqincrement:int seqmax:int seqmin:int seqcache:int seqcycle:bool`,
  "pg_catalog.pg_settings": `
    name setting unit category short_desc extra_desc context vartype source min_val max_val enumvals boot_val
    reset_val sourcefile sourceline:int pending_restart:bool`,
  "pg_catalog.pg_shdescription": "objoid:int classoid:int description",
  "pg_catalog.pg_statistic_ext": `
    oid:int stxrelid:int stxname stxnamespace:int stxowner:int stxstattarget:int stxkeys stxkind stxexprs`,
  "pg_catalog.pg_tables": `
    schemaname tablename tableowner tablespace hasindexes:bool hasrules:bool hastriggers:bool rowsecurity:bool`,
  "pg_catalog.pg_tablespace": "oid:int spcname spcowner:int spcacl spcoptions",
  "pg_catalog.pg_trigger": `
    oid:int tgrelid:int tgparentid:int tgname tgfoid:int tgtype:int tgenabled tgisinternal:bool tgconstrrelid:int
    tgconstrindid:int tgconstraint:int tgdeferrable:bool tginitdeferred:bool tgnargs:int tgattr tgargs tgqual
    tgoldtable tgnewtable`,
  "pg_catalog.pg_type": `
    oid:int typname typnamespace:int typowner:int typlen:int typbyval:bool typtype typcategory typispreferred:bool
    typisdefined:bool typdelim typrelid:int typsubscript typelem:int typarray:int typinput typoutput typreceive
    typsend typmodin typmodout typanalyze typalign typstorage typnotnull:bool typbasetype:int typtypmod:int
    typndims:int typcollation:int typdefaultbin typdefault typacl`,
  "pg_catalog.pg_user": `
    usename usesysid:int usecreatedb:bool usesuper:bool userepl:bool usebypassrls:bool passwd valuntil:time
    useconfig`,
  "pg_catalog.pg_views": "schemaname viewname viewowner definition",
  "information_schema.columns": `
    table_catalog table_schema table_name column_name ordinal_position:int column_default is_nullable data_type
    character_maximum_length:int character_octet_length:int numeric_precision:int numeric_precision_radix:int
    numeric_scale:int datetime_precision:int interval_type interval_precision:int character_set_catalog
    character_set_schema character_set_name collation_catalog collation_schema collation_name domain_catalog
    domain_schema domain_name udt_catalog udt_schema udt_name scope_catalog scope_schema scope_name
    maximum_cardinality:int dtd_identifier is_self_referencing is_identity identity_generation identity_start
    identity_increment identity_maximum identity_minimum identity_cycle is_generated generation_expression
    is_updatable`,
  "information_schema.constraint_column_usage": `
    table_catalog table_schema table_name column_name constraint_catalog constraint_schema constraint_name`,
  "information_schema.key_column_usage": `
    constraint_catalog constraint_schema constraint_name table_catalog table_schema table_name column_name
    ordinal_position:int position_in_unique_constraint:int`,
  "information_schema.referential_constraints": `
    constraint_catalog constraint_schema constraint_name unique_constraint_catalog unique_constraint_schema
    unique_constraint_name match_option update_rule delete_rule`,
  "information_schema.schemata": `
    catalog_name schema_name schema_owner default_character_set_catalog default_character_set_schema
    default_character_set_name sql_path`,
  "information_schema.sequences": `
    sequence_catalog sequence_schema sequence_name data_type numeric_precision:int numeric_precision_radix:int
    numeric_scale:int start_value minimum_value maximum_value increment cycle_option`,
  "information_schema.table_constraints": `
    constraint_catalog constraint_schema constraint_name table_catalog table_schema table_name constraint_type
    is_deferrable initially_deferred enforced nulls_distinct`,
  "information_schema.tables": `
    table_catalog table_schema table_name table_type self_referencing_column_name reference_generation
    user_defined_type_catalog user_defined_type_schema user_defined_type_name is_insertable_into is_typed
    commit_action`,
  "information_schema.views": `
    table_catalog table_schema table_name view_definition check_option is_updatable is_insertable_into
    is_trigger_updatable is_trigger_deletable is_trigger_insertable_into`,
  "pg_catalog.pg_get_keywords": "word catcode",
};

export type CatalogTableId = keyof typeof COLUMNS;

const TYPES: Record<string, Type> = { int: "integer", bool: "boolean", float: "number", time: "timestamp" };

export const CATALOG_FIELDS: ReadonlyMap<string, readonly Field[]> = new Map(
  Object.entries(COLUMNS).map(([id, columns]) => [id, columns.trim().split(/\s+/).map(fieldOf)]),
);

function fieldOf(column: string): Field {
  const [name, type] = column.split(":");
  return { name, type: TYPES[type] ?? "string" };
}
