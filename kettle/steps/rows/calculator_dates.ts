import type { KettleField } from "../../fields.ts";
import { textLiteral } from "../../sql.ts";
import { type Calculation, giving, valueAs } from "./operands.ts";

const DAY_MILLIS = 86_400_000;

function instant(field: KettleField): string {
  return valueAs(field, "timestamp");
}

function extracted(part: string, sql: string): string {
  return `CAST(EXTRACT(${part} FROM ${sql}) AS integer)`;
}

function extracting(part: string): Calculation {
  return giving("integer", ({ a }) => extracted(part, instant(a)));
}

function adding(unit: string): Calculation {
  return giving("timestamp", ({ a, b }) => `(${instant(a)} + ${valueAs(b, "integer")} * INTERVAL '1 ${unit}')`);
}

/** What the clock shows, in milliseconds, so that every day has 24 hours. */
function clockMillis(sql: string): string {
  return `(CAST(${sql} AS integer) + 1000 * ${extracted("timezone", sql)})`;
}

function difference(unitMillis: number): Calculation {
  return giving("integer", ({ a, b }) => `((${clockMillis(instant(a))} - ${clockMillis(instant(b))}) / ${unitMillis})`);
}

/** The weekdays among the earlier time and those whole days after it that are not past the later one. */
function workingDays(a: string, b: string): string {
  const first = `least(${a}, ${b})`, start = `(${extracted("isodow", first)} - 1)`;
  const end = `(${start} + 1 + abs(${clockMillis(a)} - ${clockMillis(b)}) / ${DAY_MILLIS})`;
  const count = `${end} / 7 * 5 + least(${end} % 7, 5) - least(${start}, 5)`;
  return `((${count}) * CASE WHEN ${b} > ${a} THEN -1 ELSE 1 END)`;
}

function startOfMonth(at: string): string {
  return `${at} - (${extracted("day", at)} - 1) * INTERVAL '1 day'`;
}

export const DATE_CALCULATIONS: Readonly<Record<string, Calculation>> = {
  ADD_DAYS: adding("day"),
  ADD_MONTHS: adding("month"),
  ADD_HOURS: adding("hour"),
  ADD_MINUTES: adding("minute"),
  ADD_SECONDS: adding("second"),
  ADD_TIME_TO_DATE: giving("timestamp", (it) => {
    const mask = it.hasC ? `COALESCE(NULLIF(${valueAs(it.c, "string")}, ''), 'HH:mm:ss')` : "'HH:mm:ss'";
    const time = `str_to_date(NULLIF(${valueAs(it.b, "string")}, ''), ${mask}, 'java', 'UTC')`;
    return `CAST(${valueAs(it.a, "integer")} + COALESCE(CAST(${time} AS integer), 0) AS timestamp)`;
  }),
  YEAR_OF_DATE: extracting("year"),
  YEAR_OF_DATE_ISO8601: extracting("isoyear"),
  QUARTER_OF_DATE: extracting("quarter"),
  MONTH_OF_DATE: extracting("month"),
  WEEK_OF_YEAR: giving("integer", ({ a }) => `CAST(date_to_str(${instant(a)}, 'w', 'java') AS integer)`),
  WEEK_OF_YEAR_ISO8601: extracting("week"),
  DAY_OF_YEAR: extracting("doy"),
  DAY_OF_MONTH: extracting("day"),
  DAY_OF_WEEK: giving("integer", ({ a }) => `(${extracted("dow", instant(a))} + 1)`),
  HOUR_OF_DAY: giving(
    "integer",
    ({ a }) => extracted("hour", instant(a) + (a.timeZone ? ` AT TIME ZONE ${textLiteral(a.timeZone)}` : "")),
  ),
  MINUTE_OF_HOUR: extracting("minute"),
  SECOND_OF_MINUTE: giving("integer", ({ a }) => `CAST(floor(EXTRACT(second FROM ${instant(a)})) AS integer)`),
  REMOVE_TIME_FROM_DATE: giving("timestamp", ({ a }) => `date_trunc('day', ${instant(a)})`),
  FIRST_DAY_OF_MONTH: giving("timestamp", ({ a }) => `(${startOfMonth(instant(a))})`),
  LAST_DAY_OF_MONTH: giving("timestamp", ({ a }) => `(${startOfMonth(instant(a))} + INTERVAL '1 month -1 day')`),
  DATE_DIFF: difference(DAY_MILLIS),
  DATE_DIFF_HR: difference(3_600_000),
  DATE_DIFF_MN: difference(60_000),
  DATE_DIFF_SEC: difference(1000),
  DATE_DIFF_MSEC: difference(1),
  DATE_WORKING_DIFF: giving("integer", ({ a, b }) => workingDays(instant(a), instant(b))),
};
