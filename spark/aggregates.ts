import { aggregateNamed } from "../engine/operators/aggregates.ts";
import type { AggregateCall } from "../engine/plan.ts";
import { constantAt } from "./call.ts";
import { OUT_OF_RANGE, OVERFLOW } from "./number_functions.ts";
import {
  ASCENDING,
  asPrinted,
  failsIf,
  fallible,
  INFINITY,
  keyOf,
  literalOf,
  type Printed,
  refuse,
  sortParts,
  tuple,
} from "./sql_text.ts";

/** The rows of one group or frame. */
interface Rows {
  readonly call: AggregateCall;
  /** What the call orders them by. */
  readonly order: string;
  /** One of Spark's aggregates over them. */
  of(name: string, ...operands: readonly string[]): string;
}

type AggregatePrinter = (values: readonly string[], rows: Rows) => Printed | string;

const native: (name: string) => AggregatePrinter = (name) => (values, { of }) => of(name, ...values);

/** Wide, so that a total may leave 64 bits on its way. */
function wideSum(value: string, { of }: Rows): string {
  return of("sum", `CAST(${value} AS DECIMAL(20))`);
}

function checkedSum(result: string, value: string, { of }: Rows): Printed {
  const overflowed = `abs(${result}) >= ${INFINITY} AND ${of("max", `abs(${value})`)} < ${INFINITY}`;
  return { value: result, failure: failsIf(overflowed, OVERFLOW) };
}

/** Of equal decimals, the last is kept. */
function extremeDecimal(descending: boolean): AggregatePrinter {
  return ([value], { of, order }) => {
    const rank = tuple(...sortParts(value, "decimal", { descending, nullsFirst: true }), order);
    return of("max_by", value, `IF(${value} IS NULL, NULL, ${rank})`);
  };
}

function end(name: string): AggregatePrinter {
  return ([value, filter], { of, order }) => of(name, value, filter ? `IF(${filter} IS NULL, NULL, ${order})` : order);
}

function sortedList(value: string, parts: readonly string[], { of }: Rows): string {
  return `sort_array(${of("collect_list", `IF(${value} IS NULL, NULL, ${tuple(...parts)})`)})`;
}

/** Gives the value at a rank from 0, and how many there are. */
function ranked(value: string, rows: Rows): [at: (rank: string) => string, count: string, fraction: string] {
  const { call } = rows, key = tuple(...sortParts(value, call.type, call.order?.[0] ?? ASCENDING));
  const list = sortedList(value, [key, value], rows);
  const fraction = call.name === "median" ? 0.5 : constantAt<number>(call, 1);
  if (!(fraction >= 0 && fraction <= 1)) refuse(`${call.name} with the fraction ${fraction}`);
  return [(rank) => `get(${list}, CAST(${rank} AS INT)).p1`, rows.of("count", value), literalOf(fraction, "number")];
}

const interpolated: AggregatePrinter = ([value], rows) => {
  const [at, count, fraction] = ranked(`CAST(${value} AS DOUBLE)`, rows), position = `(${fraction} * (${count} - 1))`;
  const rank = `floor(${position})`, low = at(rank);
  return `IF(${position} = ${rank}, ${low}, ${low} + (${position} - ${rank}) * (${at(`${rank} + 1`)} - ${low}))`;
};

/** By `name(first operand's type)`, or by `name` alone for every overload. */
const PRINTERS = new Map(Object.entries<AggregatePrinter>({
  "count": ([value = "*"], { of }) => of("count", value),
  "sum(integer)": ([value], rows) => {
    const total = wideSum(value, rows), fitted = `try_cast(${total} AS BIGINT)`;
    return { value: fitted, failure: failsIf(`${fitted} IS NULL AND ${total} IS NOT NULL`, OUT_OF_RANGE) };
  },
  "sum(number)": ([value], rows) => checkedSum(rows.of("sum", value), value, rows),
  "sum(decimal)": native("samovar_sum"),
  "avg(integer)": ([value], rows) => `try_divide(CAST(${wideSum(value, rows)} AS DOUBLE), ${rows.of("count", value)})`,
  "avg(number)": ([value], rows) => checkedSum(rows.of("avg", value), value, rows),
  "avg(decimal)": ([value], { of }) =>
    fallible("Decimals.divide", "decimal", of("samovar_sum", value), `CAST(${of("count", value)} AS STRING)`),
  "min(decimal)": extremeDecimal(true),
  "max(decimal)": extremeDecimal(false),
  "min": native("min"),
  "max": native("max"),
  "bool_and": native("bool_and"),
  "bool_or": native("bool_or"),
  "first": end("min_by"),
  "last": end("max_by"),
  "string_agg": ([value, delimiter], rows) => {
    const list = sortedList(value, [rows.order, value, `coalesce(${delimiter}, '')`], rows);
    const joined = `array_join(transform(${list}, (each, i) -> concat(IF(i = 0, '', each.p2), each.p1)), '')`;
    return `IF(${rows.of("count", value)} = 0, NULL, ${joined})`;
  },
  ...Object.fromEntries(
    ["stddev_samp", "stddev_pop", "var_samp", "var_pop", "covar_samp", "covar_pop"]
      .flatMap((name) => [[`${name}(integer)`, native(name)], [`${name}(number)`, native(name)]]),
  ),
  "corr(number)": (values, { of }) =>
    `try_divide(${of("regr_sxy", ...values)}, sqrt(${of("regr_sxx", ...values)} * ${of("regr_syy", ...values)}))`,
  "median(integer)": interpolated,
  "median(number)": interpolated,
  "percentile_cont(number)": interpolated,
  "percentile_disc": ([value], rows) => {
    const [at, count, fraction] = ranked(value, rows);
    return at(`greatest(ceil(${fraction} * ${count}) - 1, 0)`);
  },
}));

/** `operands` are columns, `order` is the rows' own, and `over` makes it a window function. */
export function printAggregate(call: AggregateCall, operands: readonly string[], order: string, over = ""): Printed {
  const type = `(${call.operands[0]?.type})`, declaration = aggregateNamed(call.name);
  const key = [...PRINTERS.keys()].find((key) => {
    const name = key.split("(")[0];
    return aggregateNamed(name) === declaration && (key === name || key === name + type);
  }) ?? refuse(`the aggregate ${call.name}${type}`);
  if (key === "count" && call.distinct) {
    return { value: `count(DISTINCT ${keyOf(operands[0], call.operands[0].type)})` };
  }
  const firstKey = operands.length - (call.order?.length ?? 0);
  const keys = (call.order ?? []).flatMap((direction, i) =>
    sortParts(operands[firstKey + i], call.operands[firstKey + i].type, direction)
  );
  return asPrinted(PRINTERS.get(key)!(operands.slice(0, firstKey), {
    call,
    order: keys.length > 0 ? tuple(...keys, order) : order,
    of: (name, ...values) => `${name}(${values.join(", ")})${over}`,
  }));
}
