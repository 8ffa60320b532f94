import type { Tables } from "./tables.ts";

const MONTHS = "January February March April May June July August September October November December".split(" ");
const DAYS = "Sunday Monday Tuesday Wednesday Thursday Friday Saturday".split(" ");

/** The `dim_date` row and `dim_time` key of an instant, as a wall clock in that zone shows it. */
export function calendarOf(epochMs: number, timeZone: string): { date: Tables["dim_date"]; timeKey: number } {
  const local = Temporal.Instant.fromEpochMilliseconds(epochMs).toZonedDateTimeISO(timeZone).toPlainDateTime();
  const iso = local.toPlainDate().toString();
  const ymd = iso.replaceAll("-", "");
  const quarter = Math.ceil(local.month / 3);
  const daysSinceSunday = local.dayOfWeek % 7;
  const month = MONTHS[local.month - 1];
  const day = DAYS[daysSinceSunday];
  return {
    timeKey: local.hour * 10_000 + local.minute * 100 + local.second,
    date: {
      date_tk: Number(ymd),
      date_field: iso,
      ymd,
      ym: ymd.slice(0, 6),
      year: local.year,
      quarter,
      quarter_code: `Q${quarter}`,
      month: local.month,
      month_desc: month,
      month_code: month.slice(0, 3).toUpperCase(),
      day: local.day,
      day_of_year: local.dayOfYear,
      day_of_week: daysSinceSunday + 1,
      day_of_week_desc: day,
      day_of_week_code: day.slice(0, 3).toUpperCase(),
      week: local.weekOfYear!,
    },
  };
}
