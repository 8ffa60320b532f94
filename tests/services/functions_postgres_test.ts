// Each expression is run by both engines on seeded operands, and must give the same type and value, or fail in both.
import assert from "node:assert/strict";
import pg from "pg";
import { SamovarError } from "../../engine/errors.ts";
import { startPostgres } from "../support/postgres.ts";
import { seeded } from "../support/seeded.ts";
import { tableOf, TestDatabase } from "../support/sql.ts";

const ROUNDS = Number(Deno.env.get("SAMOVAR_FUNCTION_ROUNDS") ?? 12);
const { int, pick, next } = seeded(3);
const quote = (text) => `'${text.replaceAll("'", "''")}'`;
const oneOf = (list: string) => () => quote(pick(list.split("|")));
const two = (max, min = 0) => String(int(min, max)).padStart(2, "0");
const day = () =>
  pick([
    "2026-03-29",
    "2026-10-25",
    "2024-02-29",
    "2026-01-31",
    "2021-01-03",
    "2000-12-31",
    `${int(1950, 2080)}-${two(12, 1)}-${two(28, 1)}`,
  ]);
const reading = () => `${day()} ${two(pick([3, 23]))}:${two(59)}:${two(59)}${pick(["", ".5", ".123456"])}`;
const decimal = () =>
  pick([
    "0",
    "1.0",
    "0.5",
    "-2.50",
    (next() * 20).toFixed(int(1, 5)),
    ((next() - 0.3) * 1e5).toFixed(2),
    (next() / 50).toFixed(6),
  ]);
const intervalText = () =>
  pick([
    `${int(-40, 40)} ${pick(["days", "hours", "min", "mons", "weeks", "years", "seconds", "ms"])}`,
    `${int(-9, 9)}.${int(0, 99)} ${pick(["days", "hours", "months", "weeks", "years", "s"])}`,
    `${int(-3, 3)} years ${int(-14, 14)} mons ${int(-40, 40)} days ${pick(["", "-"])}${int(0, 30)}:${two(59)}:${
      two(59)
    }.25`,
    pick(
      "1h30m|250ms|7d|5m|1 day ago|@ 2 hours|P1Y2M3DT4H5M6S|PT90M|1-2|3 04:05:06|01:30|15|1 day, 2 hours|soon||1 day 2 days"
        .split("|"),
    ),
  ]);

/** What each `$name` in an expression stands for. */
const OPERANDS = {
  text: () => quote(Array.from({ length: int(0, 7) }, () => pick([..."aabB  ,%_\\ßéΣ😀1\n"])).join("")) + "::text",
  part: oneOf("a||b|ab| |😀|a,|é😀"),
  n: () => `(${int(-4, 9)})`,
  int: () => `(${pick([int(-9, 9), int(-1e6, 1e6), 2 ** 40 + int(0, 99), "9223372036854775807"])})::bigint`,
  dec: () => `(${decimal()})::numeric`,
  num: () => `(${decimal()})::float8`,
  date: () => `DATE '${day()}'`,
  ts: () => `TIMESTAMPTZ '${reading()}Z'`,
  reading: () => `TIMESTAMP '${reading()}'`,
  span: () => `INTERVAL '${intervalText()}'`,
  zone: oneOf("Europe/Berlin|America/New_York|Asia/Kathmandu|UTC|utc|CET|PST|+02:00|UTC-3|Mars/Base"),
  unit: oneOf(
    "microseconds|milliseconds|second|minute|hour|day|week|month|quarter|year|decade|century|millennium|DAYS|eon",
  ),
  field: () =>
    pick(
      "epoch second milliseconds microseconds minute hour day month quarter year decade century millennium".split(" "),
    ),
  dayField: () => pick("dow isodow doy week isoyear year month day quarter epoch".split(" ")),
  regex: oneOf("a|^a.*|b$|(a|b)+|[ ,]|.|a*|(a)(b)?|\\s+|a.*?|\\d|(".replace("(a|b)+", "[ab]+")),
  like: oneOf("a%|%B%|_a%|%!%%|%!_%|%\\\\%|%É%"),
  timeTemplate: oneOf(
    `YYYY-MM-DD HH24:MI:SS.US|Day, DD Month YYYY|FMDay FMDDth FMMonth|dy MON yy hh12:mi am|IYYY-"W"IW-ID|Q DDD D W WW CC|YYYY-MM-DD"T"HH24:MI:SS.MSOF|TZH:TZM SSSS FF2`,
  ),
  numberTemplate: oneOf(
    "999|990.00|FM999,990.00|999G999D99|0000|FM0000|FM999.99|S9999|9999S|9999MI|9999.9PR|$99,999.99|FM990.0%|9.99",
  ),
  json: oneOf(
    `{"a": {"b": [1, "x\\n", null]}, "n": 12345678901234567890.10}|[1, [2], {"a": "}"}]|{"a":1,"a":"\\u00e9"}|"a"|{}|[]|{"a":`,
  ),
  key: () => pick(["'a'", "'n'", "'z'", "0", "1", "-1", "7"]),
};

const EXPRESSIONS = {
  intervals: `$span; -$span; $span + $span; $span - $span; $span * $n; $num * $span; $span / $n; $span < $span
    INTERVAL '1 mon' = '30 days'; INTERVAL '90.5' MINUTE; INTERVAL '3' DAY; $ts + $span; $ts - $span; $span + $date
    $date - $span; $ts - $ts; $ts - $date; $ts + '1 day'; age($ts, $ts); age($date, $date); $span::text
    make_interval($n, $n, $n, $n, $n, $n, $num); make_interval(days => $n, mins => $n); greatest($span, $span)
    extract($field FROM $span)::float8; date_trunc($unit, $span); to_char($ts - $ts, 'DD HH24:MI:SS')`,
  times:
    `date_trunc($unit, $ts); date_trunc($unit, $date); date_trunc($unit, $ts, $zone); extract($field FROM $ts)::float8
    extract($dayField FROM $ts)::float8; extract($dayField FROM $date)::float8; date_part('timezone_hour', $ts)
    date_bin($span, $ts, $ts); date_bin('15 minutes', $ts, '2001-01-01'); $ts AT TIME ZONE $zone; $reading AT TIME ZONE $zone
    date_trunc('day', $ts AT TIME ZONE 'Europe/Berlin') AT TIME ZONE 'Europe/Berlin'; ($ts AT TIME ZONE $zone)::date
    extract($field FROM $ts AT TIME ZONE $zone)::float8; ($ts AT TIME ZONE $zone)::text; $date AT TIME ZONE $zone
    $reading AT TIME ZONE 'UTC' AT TIME ZONE $zone; ($reading + $span) AT TIME ZONE $zone; $ts::timestamp AT TIME ZONE $zone
    ($ts AT TIME ZONE $zone) + $span; ($ts AT TIME ZONE $zone) >= $date; ($ts AT TIME ZONE $zone) < $reading
    to_char($ts, $timeTemplate); to_char($date, $timeTemplate); to_char($ts AT TIME ZONE $zone, 'DD HH24:MI')
    to_timestamp($num * 10000); to_date(to_char($date, 'DD Mon YYYY'), 'DD Mon YYYY'); to_date('2026023' || abs($n), 'YYYYMMDD')
    to_timestamp(to_char($ts, 'MM/DD/YY HH:MI:SS.MS PM'), 'MM-DD-YY HH:MI:SS.MS AM'); to_date('30.' || 1 + abs($n) || '.2026', 'DD.MM.YYYY')
    to_timestamp('2026-03-29 02:30 -03:30', 'YYYY-MM-DD HH24:MI TZH:TZM'); to_timestamp('2026-03-29', 'YYYY-MM-DD HH24:MI')
    make_date(2024, $n, 30); make_timestamp(2026, 3, 29, $n, $n, 1.5)`,
  text:
    `length($text); char_length($text); octet_length($text); substring($text FROM $n FOR $n); substring($text FOR $n)
    substring($text, $n); substr($text, $n, $n); substring($text FROM $regex); left($text, $n); right($text, $n)
    strpos($text, $part); position($part IN $text); trim($text); trim(LEADING $part FROM $text); btrim($text, $text)
    rtrim($text, $text); ltrim($text); lpad($text, $n); lpad($text, $n, $part); rpad($text, $n, $part)
    replace($text, $part, $text); translate($text, $text, $part); repeat($text, $n); reverse($text); initcap($text @)
    upper($text @); lower($text @); concat($text, NULL, $n, true, $dec, $date); concat_ws($part, $text, NULL, $span)
    concat_ws(NULL, $text); starts_with($text, $part); ascii($text); chr($n * 9000); md5($text); split_part($text, $part, $n)
    encode(decode(md5($text), 'hex'), 'escape'); encode(decode(repeat(md5($text), $n), 'hex'), 'base64')
    encode(decode('YW Jj', 'base64'), 'hex'); encode(decode('a\\001é', 'escape'), 'hex'); $text::varchar(3)
    format('%s|%-5s|%4s|%L|%1$L|%%|%L', $text, $n, $part, NULL); format('%s %s', 1); $text @ ILIKE $like
    $text LIKE $like ESCAPE '!'; $text NOT LIKE $like ESCAPE ''; $text ~ $regex; $text ~* $regex; $text !~ $regex
    $text !~* $regex; regexp_like($text, $regex, 'in'); regexp_replace($text, $regex, '<\\1\\&>')
    regexp_replace($text, $regex, $part, 'gi'); regexp_replace('abc', 'a|ab', '')`,
  json: `($json::json -> $key)::text; $json::json ->> $key; $json::json -> 'a' -> 'b' ->> $n
    json_extract_path_text($json::json, 'a', 'b', $n::text)`,
  math: `sign($dec); sign($num); sign($int); trunc($dec); trunc($num); trunc($dec, $n); mod($int, $int); mod($dec, $dec)
    div($dec, $dec); div($int, $int); exp($n); exp($num); exp($dec % 50); ln($int); ln($num); ln($dec); log($int); log($dec)
    log10($num); log($dec, $dec); log(2, $int); sqrt($int); sqrt($dec); sqrt($num); cbrt($dec); $n ^ $n; $num ^ $num
    ($dec ^ $n)::numeric(60, 10); (-1.0001 ^ (1000 + $n))::numeric(60, 10); abs($dec) ^ 0.37; log(1000.0); ln(1e-30); exp(100.5); power($dec % 30, $dec % 5)::numeric(60, 10); tan($num); cot($num); asin($num); acos($num); atan($num)
    atan2($num, $n); sinh($n); tanh($num); acosh($num); degrees($num); radians($int); ceiling($dec); greatest($int, NULL, $dec)
    least($num, $int); least($text, $text, NULL); greatest($date, $ts); width_bucket($dec, $dec, $dec, $n)
    width_bucket($num, 0, 20, 7); $int & $int; $int | $int; $int # $int; ~$int; $int << $n; $int >> $n; $dec::numeric(5, 2)
    $int::numeric(6); to_char($dec, $numberTemplate); to_char($n, $numberTemplate); to_char($num, $numberTemplate)`,
};

const AGGREGATES = `stddev(x); stddev_pop(x); variance(x); var_pop(x); stddev(d); stddev_pop(d); var_samp(d); var_pop(d)
  stddev(i)::float8; var_pop(i + 4611686018427387904)::float8; corr(x, i); covar_pop(x, d); covar_samp(i, x); bool_and(i > -5)
  bool_or(i > 7); every(x > 0); percentile_cont(0.3) WITHIN GROUP (ORDER BY x); percentile_cont(0.9) WITHIN GROUP (ORDER BY i DESC)
  percentile_disc(0.5) WITHIN GROUP (ORDER BY s); percentile_disc(0.25) WITHIN GROUP (ORDER BY i DESC) FILTER (WHERE x > 0)
  mode() WITHIN GROUP (ORDER BY i); mode() WITHIN GROUP (ORDER BY s DESC)
  string_agg(s, ','); string_agg(s, s); string_agg(s, '-' ORDER BY i DESC, id); string_agg(DISTINCT s, ', ')
  string_agg(DISTINCT s, '' ORDER BY s DESC) FILTER (WHERE i > 0); count(*) FILTER (WHERE x > 1); sum(100 / i) FILTER (WHERE i <> 0)::bigint
  count(DISTINCT i) FILTER (WHERE s > 'a'); sum(i * INTERVAL '1 day 1 hour'); avg(i * INTERVAL '1 mon'); min(i * INTERVAL '1 hour')
  max(x * INTERVAL '1 day'); count(DISTINCT i * INTERVAL '1 day' - id % 3 * INTERVAL '24 hours')
  percentile_cont(0.5) WITHIN GROUP (ORDER BY i * INTERVAL '1 day')`;

/** Aggregates that PostgreSQL lacks, beside what they mean there. */
const EQUIVALENTS = [
  ["median(x)", "percentile_cont(0.5) WITHIN GROUP (ORDER BY x)"],
  ["median(i)", "percentile_cont(0.5) WITHIN GROUP (ORDER BY i)"],
  ["median(d)::float8", "percentile_cont(0.5) WITHIN GROUP (ORDER BY d)"],
  ["first(i)", "(array_agg(i ORDER BY id))[1]"],
  ["last(s)", "(array_agg(s ORDER BY id DESC))[1]"],
  ["first(x > 1) FILTER (WHERE i > 0)", "(array_agg(x > 1 ORDER BY id) FILTER (WHERE i > 0))[1]"],
  ["last(d ORDER BY i) FILTER (WHERE x > 0)", "(array_agg(d ORDER BY i DESC, id DESC) FILTER (WHERE x > 0))[1]"],
];

const TYPES = {
  16: "boolean",
  20: "integer",
  23: "integer",
  25: "string",
  701: "number",
  1043: "string",
  1082: "date",
  1114: "timestamp",
  1184: "timestamp",
  1186: "string",
  1700: "decimal",
};

const listed = (text: string) => text.split(/;|\n/).map((item) => item.trim());

Deno.test("functions and aggregates behave as PostgreSQL's", async (t) => {
  await using postgres = await startPostgres();
  const client = new pg.Client({ connectionString: postgres.url, types: { getTypeParser: () => (text) => text } });
  await client.connect();
  await using _closed = { [Symbol.asyncDispose]: () => client.end() };

  async function theirs(sql) {
    try {
      const { fields: [{ dataTypeID }], rows } = await client.query({ text: sql, rowMode: "array" });
      const type = TYPES[dataTypeID], cells = rows.map(([cell]) => cell);
      if (type !== "timestamp" || cells[0] === null) return { type, cells };
      const utc = `to_char($1::timestamptz AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.US"Z"') AS at`;
      return { type, cells: [(await client.query(`SELECT ${utc}`, cells)).rows[0].at.replace(/000Z$/, "Z")] };
    } catch (error) {
      if (/^(22|0A|54)/.test(error.code)) return "error";
      throw new Error(sql, { cause: error });
    }
  }

  async function ours(database, sql) {
    try {
      const type = (await database.plan(sql)).fields[0].type, rows = await database.rows(sql);
      return {
        type,
        cells: rows.map(([cell]) => cell === null ? null : String(type === "boolean" ? "ft"[+cell] : cell)),
      };
    } catch (error) {
      if (error instanceof SamovarError) return "error";
      throw new Error(sql, { cause: error });
    }
  }

  /** `@` marks text whose case changes, which the C collation does only for ASCII. */
  async function differences(database, sql, original = sql) {
    const expected = await theirs(
      original.replaceAll(" @ ", ' COLLATE "C.utf8" ').replaceAll(" @)", ' COLLATE "C.utf8")'),
    );
    const actual = await ours(database, sql.replace(/ @(?=[ )])/g, ""));
    const same = (a, b) =>
      a === b ||
      (expected.type === "number" && a !== null && b !== null && Math.abs(a - b) <= 1e-12 * Math.abs(b) + 1e-13);
    const agrees = expected === "error" || actual === "error"
      ? expected === actual
      : actual.type === expected.type && actual.cells.length === expected.cells.length &&
        actual.cells.every((cell, i) => same(cell, expected.cells[i]));
    return agrees ? [] : [`${sql} gave ${JSON.stringify(actual)}, not ${JSON.stringify(expected)}`];
  }

  for (const [family, expressions] of Object.entries(EXPRESSIONS)) {
    await t.step(family, async () => {
      const wrong = [];
      for (const timeZone of ["UTC", "Europe/Berlin", "America/St_Johns"]) {
        await client.query(`SET TIME ZONE '${timeZone}'`);
        const database = new TestDatabase({}, { timeZone, plainLike: true });
        for (const expression of listed(expressions)) {
          for (let round = 0; round < (expression.includes("$") ? ROUNDS : 1); round++) {
            const sql = `SELECT ${expression.replace(/\$([a-z]\w*)/g, (_, name) => OPERANDS[name]())}`;
            wrong.push(...(await differences(database, sql)).map((line) => `${timeZone}: ${line}`));
          }
        }
      }
      assert.equal(wrong.length, 0, wrong.slice(0, 40).join("\n"));
    });
  }

  await t.step("aggregates", async () => {
    const maybe = (value) => next() < 0.2 ? null : value;
    const rows = Array.from(
      { length: 200 },
      (
        _,
        id,
      ) => [
        id,
        Math.floor(next() ** 3 * 25),
        maybe(int(-9, 9)),
        maybe(Number(decimal())),
        maybe(decimal()),
        maybe(pick(["a", "b", "é", "😀", ""])),
      ],
    );
    const database = new TestDatabase({
      t: tableOf({ id: "integer", g: "integer", i: "integer", x: "number", d: "decimal", s: "string" }, rows),
    });
    await client.query("CREATE TABLE t (id int8, g int8, i int8, x float8, d numeric, s text)");
    for (const row of rows) await client.query("INSERT INTO t VALUES ($1, $2, $3, $4, $5, $6)", row);
    const wrong = [];
    for (const [call, original] of [...listed(AGGREGATES).map((call) => [call, call]), ...EQUIVALENTS]) {
      for (const rest of ["FROM t", "FROM t WHERE id < 0", "FROM t GROUP BY g ORDER BY g"]) {
        wrong.push(...await differences(database, `SELECT ${call} ${rest}`, `SELECT ${original} ${rest}`));
      }
    }
    for (
      const call of ["stddev(d)", "var_pop(x)", "string_agg(s, ',')", "bool_or(i > 7)", "count(*) FILTER (WHERE i > 0)"]
    ) {
      wrong.push(
        ...await differences(database, `SELECT ${call} OVER (ORDER BY id ROWS 30 PRECEDING) FROM t ORDER BY id`),
      );
    }
    assert.equal(wrong.length, 0, wrong.join("\n"));
  });
});
