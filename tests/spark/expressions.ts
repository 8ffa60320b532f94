// Every function that Spark is given, on awkward values. Each row picks one expression, so its failure is its own.
import type { Step } from "./spark.ts";

const VALUES = {
  i: ["integer", [0, 1, -1, 7, -7, 3, 128512, "9223372036854775807", "-9223372036854775808", 1711846800000, 20260329]],
  x: ["number", [
    0,
    "-0",
    2.5,
    -3.5,
    2.675,
    1e-5,
    1e15,
    1e308,
    5e-324,
    0.125,
    -1234.565,
    "NaN",
    "Infinity",
    "-Infinity",
  ]],
  d: ["decimal", ["0", "0.00", "1.50", "-2.5", "1234567.125", "0.00001", "3", `1${"0".repeat(40)}.5`, "-1234.565"]],
  s: ["string", [
    ...["", "a", "bolt", " Zoë ß ", "a😀b\n", "ΣİΑΣ", "it's \\ ${x} `; --", "a,b,,c", "%", "a\\", "yes", " 42 ", "1e3"],
    ...["1.234,50", "-1,234.5", "(5.0)", "12%", "\\x00ff", "inf", "2026-03-29 02:30", "2026-10-25T02:30:00.1234567"],
    ...["2026-02-30", "20260329T1400+0530", "1711846800000", "29.03.26 02:30 pm +01", "Sun, 29 March 2026", "2026 088"],
    '{"a": {"b": 1.10}, "c": "x\\n", "a": [ 1e3 ]}',
    "[1, null]",
  ]],
  t: ["timestamp", [
    ...["2026-03-29T00:59:59.999999Z", "2026-03-29T01:00:00Z", "2026-10-25T00:30:00Z", "2026-10-25T01:30:00.25Z"],
    ...["1969-12-31T23:59:59.5Z", "2024-01-31T12:00:00Z", "2021-01-03T00:00:00Z", "9999-12-30T00:00:00Z"],
  ]],
  day: ["date", ["2026-03-29", "1969-12-31", "2024-02-29", "1900-01-01", "9999-12-31"]],
} as const;

const UNITS = ["second", "hour", "day", "week", "month", "quarter", "year", "decade", "century"];
const FIELDS = [...UNITS, "millisecond", "minute", "epoch", "dow", "isodow", "doy", "isoyear", "timezone"];
const NUMBER_MASKS = ["#,##0.00", "#.##", "0%", "000.0;(0.0)", ".00"];

/** Each reads the columns of its group, which has every combination of their values. */
const GROUPS: [columns: string[], expressions: string[]][] = [
  [["i", "i2"], ["i + i2", "i - i2", "i * i2", "i / i2", "i % i2", "i & i2", "i << i2", "i >> i2", "greatest(i, i2)"]],
  [["x", "x2"], ["x + x2", "x * x2", "x / x2", "x % x2", "x < x2", "x = x2", "x2 = 0 OR x / x2 > 1"]],
  [["d", "d2"], ["d + d2", "d * d2", "d / d2", "d % d2", "div(d, d2)", "d < d2", "least(d, d2)", "greatest(d, d2)"]],
  [["s", "i"], [
    "left(s, i)",
    "right(s, i)",
    "substr(s, i)",
    "substr(s, i, 2)",
    "substr(s, 2, i)",
    "split_part(s, ',', i)",
  ]],
  [["i"], [
    ...["-i", "abs(i)", "i / 3", "~i", "chr(i)", "sign(i)", "i::timestamp", "i::float8", "sqrt(i)", "i::boolean"],
    ...[
      "lpad('a😀', i % 9, 'xy')",
      "rpad('abc', i % 9)",
      "repeat('a', i % 9)",
      "make_date(2024, i, 29)",
      "DATE '2024-02-29' + i",
    ],
    ...[
      "round(12.345, i % 9)",
      "json_build_object('i', i)",
      "number_to_str(i, '#,##0')",
      "COALESCE(NULLIF(i, 0), 1 / i)",
    ],
  ]],
  [["x"], [
    ...[
      "x",
      "-x",
      "x / 3",
      "round(x)",
      "round(x, 2)",
      "trunc(x, 1)",
      "floor(x)",
      "ceil(x)",
      "trunc(x)",
      "sign(x)",
      "sqrt(x)",
    ],
    ...[
      "round(ln(x), 9)",
      "round(exp(x), 9)",
      "round(x ^ 2, 6)",
      "round(asin(x), 9)",
      "x::bigint",
      "x::numeric",
      "to_timestamp(x)",
    ],
    ...["x IN (0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 'NaN')", "json_build_object('x', x)"],
    ...NUMBER_MASKS.map((mask) => `number_to_str(x, '${mask}')`),
  ]],
  [["d"], [
    ...[
      "-d",
      "round(d)",
      "round(d, 2)",
      "trunc(d, -1)",
      "floor(d)",
      "ceil(d)",
      "d::bigint",
      "d::float8",
      "d::numeric(6, 2)",
    ],
    ...NUMBER_MASKS.map((mask) => `number_to_str(d, '${mask}')`),
  ]],
  [["s"], [
    ...[
      "upper(s)",
      "lower(s)",
      "length(s)",
      "octet_length(s)",
      "reverse(s)",
      "ascii(s)",
      "md5(s)",
      "strpos(s, 'b')",
      "trim(s)",
    ],
    ...["ltrim(s, 'a😀')", "replace(s, 'a', '$1')", "concat(s, NULL, true, 1.50)", "concat_ws(s, 'a', 1)", "s > 'ä'"],
    ...[
      "s LIKE 'b?lt'",
      "s LIKE 'a_b%'",
      "s LIKE '%b%'",
      "'a' LIKE s",
      "s ILIKE 'BOLT'",
      "s REGEX '[a-z]+'",
      "s REGEX 'a.b.'",
    ],
    ...["s ~ '^a.*b$'", "s ~* 'ZOË'", "s !~ '\\d'", "s || '''; DROP \\ `x` :now'", "json_build_object('s', s)"],
    ...["bigint", "float8", "numeric", "boolean", "date", "timestamptz", "bytea"].map((type) => `s::${type}`),
    ...["dd.MM.yy hh:mm a X", "EEE, d MMMM yyyy", "yyyy DDD", "yyyy-MM-dd HH:mm"].map((mask) =>
      `str_to_date(s, '${mask}')`
    ),
    ...["#,##0.0", "0%", "0.0;(0.0)"].map((mask) => `str_to_number(s, '${mask}')`),
    ...["s ->> 'a'", "s ->> 'c'", "s ->> -2"],
  ]],
  [["t"], [
    ...["t", "t::date", "t::bigint", "t::numeric", "t + INTERVAL '1 month 1 day 2 hours'", "t - INTERVAL '1 day'"],
    ...["date_bin('15 minutes', t, '2020-01-01')", "EXTRACT(epoch FROM t - [2026/01/01 00:00:00])"],
    "date_trunc('day', t AT TIME ZONE 'asia/tokyo') AT TIME ZONE 'Asia/Tokyo'",
    "date_to_str(t, 'yyyy-MM-dd HH:mm:ss.SSSSSS XXX')",
    "date_to_str(t, 'yy M d D EEE EEEE MMM MMMM h a S Z X ''o''''clock'' [#]')",
    ...UNITS.map((unit) => `date_trunc('${unit}', t)`),
    ...FIELDS.map((field) => `EXTRACT(${field} FROM t)`),
  ]],
  [["day"], [
    "day::timestamptz",
    "day - DATE '2000-01-01'",
    "(day + INTERVAL '1 year')::date",
    "date_to_str(day, 'E d.M.y')",
  ]],
];

/** The steps named `passed…` have what was worked out, and `failed…` the rows that were rejected. */
export function expressionSteps() {
  const steps = GROUPS.flatMap(([columns, expressions], n): Step[] => {
    const kinds = columns.map((column) => VALUES[column.replace("2", "") as keyof typeof VALUES]);
    const rows = kinds.reduce(
      (rows, [, values]) => rows.flatMap((row) => [...values, null].map((value) => [...row, value])),
      expressions.map((expression, k): unknown[] => [k, expression]),
    );
    const types = columns.map((column, i) => [column, kinds[i][0]]);
    const cases = expressions.map((expression, k) => `WHEN k = ${k} THEN (${expression})::text`);
    return [
      {
        name: `values${n}`,
        type: "data-grid",
        fields: { k: "integer", sql: "string", ...Object.fromEntries(types) },
        rows: escaped(rows),
      },
      { name: `passed${n}`, type: "calculate", fields: { result: `CASE ${cases.join(" ")} END` } },
      {
        name: `failed${n}`,
        type: "select",
        from: { step: `passed${n}`, port: "rejected" },
        fields: ["sql", ...columns],
      },
    ];
  });
  return { steps, names: GROUPS.map((_, n) => `passed${n}`) };
}

/** So that the file's reader sees no variable. */
const escaped = (rows: unknown[][]) =>
  rows.map((row) => row.map((cell) => typeof cell === "string" ? cell.replace("${", () => "$${") : cell));
