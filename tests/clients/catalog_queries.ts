// Queries whose rows must be PostgreSQL's, as text.

const SEARCH_PATH = "string_to_array(current_setting('search_path'), ',')";
const ON_PATH = `quote_ident(table_schema) IN (
  SELECT CASE WHEN trim(s[i]) = '"$user"' THEN user ELSE trim(s[i]) END
  FROM generate_series(array_lower(${SEARCH_PATH}, 1), array_upper(${SEARCH_PATH}, 1)) AS i, ${SEARCH_PATH} s)`;
const NAME = "parse_ident('public.every_type')";

/** In the forms that Grafana's query editor uses. */
const GRAFANA = [
  "SELECT current_setting('server_version_num')::int / 10000 AS version",
  "SELECT extversion FROM pg_extension WHERE extname = 'timescaledb'",
  `SELECT CASE WHEN ${ON_PATH} THEN quote_ident(table_name) ELSE quote_ident(table_schema) || '.' END AS "table"
    FROM information_schema.tables WHERE table_schema = 'public' ORDER BY CASE WHEN ${ON_PATH} THEN 0 ELSE 1 END, 1`,
  `SELECT quote_ident(column_name) AS "column", data_type AS "type" FROM information_schema.columns
    WHERE CASE WHEN array_length(${NAME}, 1) = 2
      THEN quote_ident(table_schema) = (${NAME})[1] AND quote_ident(table_name) = (${NAME})[2]
      ELSE quote_ident(table_name) = 'every_type' AND ${ON_PATH} END ORDER BY 1`,
];

/** In the forms that DBeaver's navigator uses, less the columns that hold identifiers. */
const DBEAVER = [
  "SELECT current_schema(), session_user",
  "SELECT db.datname, db.encoding, db.datallowconn FROM pg_catalog.pg_database db WHERE datname = 'samovar'",
  "SELECT name, setting FROM pg_catalog.pg_settings WHERE name = 'standard_conforming_strings'",
  `SELECT n.oid, n.nspname, d.objoid IS NULL OR true FROM pg_catalog.pg_namespace n
    LEFT OUTER JOIN pg_catalog.pg_description d
    ON d.objoid = n.oid AND d.objsubid = 0 AND d.classoid = 'pg_namespace'::regclass WHERE nspname = 'public'`,
  `SELECT t.oid, t.typname, t.typlen, t.typcategory, t.typarray, t.typelem, c.relkind,
    format_type(nullif(t.typbasetype, 0), t.typtypmod), format_type(t.oid, NULL)
    FROM pg_catalog.pg_type t LEFT OUTER JOIN pg_catalog.pg_type et ON et.oid = t.typelem
    LEFT OUTER JOIN pg_catalog.pg_class c ON c.oid = t.typrelid
    WHERE ltrim(t.typname, '_') IN ('bool', 'bytea', 'int2', 'int4', 'int8', 'text', 'oid', 'json', 'float4', 'float8',
      'varchar', 'date', 'timestamp', 'timestamptz', 'interval', 'numeric', 'uuid', 'jsonb') ORDER BY 1`,
  `SELECT c.relname, c.relkind, c.relnatts, d.description, pg_catalog.pg_get_expr(c.relpartbound, c.oid),
    pg_catalog.pg_get_partkeydef(c.oid) FROM pg_catalog.pg_class c
    LEFT OUTER JOIN pg_catalog.pg_description d ON d.objoid = c.oid AND d.classoid = 'pg_class'::regclass
    WHERE c.relnamespace = 2200 AND c.relkind NOT IN ('i', 'I', 'c')`,
  `SELECT c.relname, a.attname, a.atttypid, a.attlen, pg_catalog.pg_get_expr(ad.adbin, ad.adrelid, true), dep.objid
    FROM pg_catalog.pg_attribute a INNER JOIN pg_catalog.pg_class c ON a.attrelid = c.oid
    LEFT OUTER JOIN pg_catalog.pg_attrdef ad ON a.attrelid = ad.adrelid AND a.attnum = ad.adnum
    LEFT OUTER JOIN pg_depend dep ON dep.refobjid = a.attrelid AND dep.deptype = 'i' AND dep.refobjsubid = a.attnum
    WHERE NOT a.attisdropped AND a.attnum > 0 AND c.oid = 'every_type'::regclass ORDER BY a.attnum`,
  `SELECT c.oid, c.*, CASE WHEN c.contype = 'c' THEN "substring"(pg_get_constraintdef(c.oid), 7) END
    FROM pg_catalog.pg_constraint c INNER JOIN pg_catalog.pg_class t ON t.oid = c.conrelid WHERE t.relnamespace = 2200`,
  `SELECT i.*, pg_catalog.pg_relation_size(i.indexrelid), pg_catalog.pg_stat_get_numscans(i.indexrelid)
    FROM pg_catalog.pg_index i INNER JOIN pg_catalog.pg_class tc ON tc.oid = i.indrelid WHERE tc.relnamespace = 2200`,
];

export const ANSWERED = [
  ...GRAFANA,
  ...DBEAVER,
  `SELECT table_catalog, column_name, is_nullable, data_type, numeric_precision, numeric_precision_radix, numeric_scale,
    datetime_precision, udt_name FROM information_schema.columns WHERE table_name = 'every_type' ORDER BY ordinal_position`,
  `SELECT 'public.EVERY_TYPE'::regclass, '"every_type"'::regclass::oid::regclass::text, to_regclass('payroll'),
    to_regclass('every_type'), 'int8'::regtype, 'bigint'::regtype::oid, 2200::regnamespace, 'r'::"char"`,
  `SELECT (table_schema || '.' || table_name)::regclass FROM information_schema.tables WHERE table_schema = 'public'`,
  `SELECT current_user, user, current_catalog, current_schema, current_schemas(true), current_schemas(false),
    current_setting('nothing.here', true), current_setting('TimeZone'), has_table_privilege('every_type', 'SELECT')`,
  "SELECT count(*), max(polname), array_agg(polname) FROM pg_policy",
  "SELECT n.nspname, p.polname FROM pg_policy p RIGHT JOIN pg_namespace n ON true WHERE n.oid = 2200",
  "SELECT n FROM (SELECT count(*) + 1 AS n FROM pg_policy) p",
  String.raw`SELECT ARRAY['a', 'b c', NULL, 'null', '', 'q"\', '{,}'], ARRAY[1, 2.5], ARRAY[]::text[]`,
  String.raw`SELECT unnest('{ a b , "c\"d" ,NULL,"NULL",""}'::text[])`,
  "SELECT ARRAY(SELECT id FROM every_type ORDER BY id DESC), ARRAY(SELECT label FROM every_type WHERE false)",
  "SELECT id, ARRAY(SELECT e.label FROM every_type e WHERE e.id <= t.id ORDER BY 1) FROM every_type t ORDER BY 1",
  "SELECT array_agg(label ORDER BY id), array_agg(id) FILTER (WHERE id = 2), array_agg(DISTINCT 1) FROM every_type",
  `SELECT (ARRAY['a', 'b'])[2], (ARRAY['a'])[0], (ARRAY['a'])[2], cardinality('{}'::text[]),
    array_length('{}'::text[], 1), array_upper(ARRAY[1], 2), ARRAY['a'] || ARRAY['b'], NULL || ARRAY['b'],
    array_to_string(ARRAY['a', NULL, 'b'], '-'), string_to_array('a,,b', ','), string_to_array('', ',')`,
  `SELECT id = ANY ('{1,2}'), id <> ALL ('{1,NULL}'), id > ANY (ARRAY[3, NULL]), id < ALL ('{}'::int8[]),
    id = ANY (NULL::int8[]), label = ANY (string_to_array(label || ',x', ',')), 'x' <> ALL (string_to_array(label, ' ')),
    day = ANY ('{2024-02-29}'::date[]), NULL = ANY ('{}'::text[]) FROM every_type ORDER BY id`,
  "SELECT * FROM generate_series(-1, 2) AS s (n), unnest(ARRAY['a', 'b']) u ORDER BY 1, 2",
  "SELECT *, generate_series(n, 2) FROM (VALUES (1), (3), (NULL), (2)) t (n) ORDER BY 1, 2",
  "SELECT max(n), sum(n) FROM unnest(ARRAY[9] || '{10}'::int[]) n",
  "SELECT (array_agg(price ORDER BY id DESC))[1] + 1, (array_agg(at ORDER BY id DESC))[1] FROM every_type",
  "SELECT array_agg(id) OVER (ORDER BY id), id = ANY (ARRAY(SELECT 2)), 3 = ANY (ARRAY[id] || ARRAY[3]) FROM every_type ORDER BY id",
  "SELECT u, ordinality FROM unnest(ARRAY['b', NULL, 'a']) WITH ORDINALITY u ORDER BY 1",
  "SELECT (SELECT sum(n * i) FROM unnest(ARRAY[7, length(label), 1]) WITH ORDINALITY u (n, i)) FROM every_type ORDER BY id",
  String.raw`SELECT id, 'é\\'::bytea FROM every_type WHERE bytes = '\000\377\134'`,
  "SELECT count(*), pg_has_role('analyst', 'MEMBER'), current_schemas('t') FROM samovar.public.every_type",
  "SELECT count(*), sum(n) FROM generate_series(1, 5000) n",
  String
    .raw`SELECT E'a\tb\\\'''\u00e9\303\251\x41\q', 'a' COLLATE "C", 'b' OPERATOR(pg_catalog.~) '^b' COLLATE pg_catalog.default`,
  `SELECT quote_ident('a'), quote_ident('A"b'), quote_ident('select'), parse_ident('A."B.c"')`,
];

export const REFUSED = [
  "SELECT 'payroll'::regclass",
  "SELECT has_table_privilege('payroll', 'SELECT')",
  "SELECT current_setting('nothing')",
  "SELECT 1 = ANY ('{1,x}')",
  "SELECT 1 = ANY ('{1')",
  "SELECT 1 = ANY (1)",
  "SELECT nothing FROM pg_index",
  "SELECT nothing(count(*), 1), count(*)::nothing FROM pg_index",
  "SELECT nothing(relname) FROM pg_class LEFT JOIN pg_index ON true",
  `SELECT 'a' COLLATE "nothing"`,
  "SELECT generate_series(1)",
  "SELECT format_type()",
  "SELECT * FROM elsewhere.public.every_type",
  "SELECT pg_table_is_visible(1.5, 2, 3)",
  "SELECT version(1)",
  "SELECT parse_ident('a b')",
  String.raw`SELECT E'\u12'`,
];
