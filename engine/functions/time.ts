import { quoted, SamovarError } from "../errors.ts";
import type { Int64 } from "../types.ts";
import { epochDay, isCalendarDay } from "../values/calendar.ts";
import { addInt64, multiplyInt64 } from "../values/int64.ts";
import { Interval, wholeMicros } from "../values/interval.ts";
import { fromLocal, isTimeZone, padded, toLocal } from "../values/time.ts";
import { type FunctionFamily, inline, type Overload, plain, preparedBy, remembering } from "./declaration.ts";
import { age, dateBin, midnight } from "./time_arithmetic.ts";
import { intervalField, intervalTruncation, timestampField, timestampTruncation } from "./time_fields.ts";

/** In PostgreSQL an abbreviation is one offset all year. */
const ABBREVIATIONS = new Map(Object.entries({
  UTC: "UTC",
  GMT: "UTC",
  Z: "UTC",
  WET: "UTC",
  BST: "+01:00",
  CET: "+01:00",
  MET: "+01:00",
  CEST: "+02:00",
  EET: "+02:00",
  EEST: "+03:00",
  JST: "+09:00",
  EDT: "-04:00",
  EST: "-05:00",
  CDT: "-05:00",
  CST: "-06:00",
  MDT: "-06:00",
  MST: "-07:00",
  PDT: "-07:00",
  PST: "-08:00",
}));

/** A bare offset counts hours west of Greenwich, as it does in PostgreSQL and POSIX. */
export function zoneNamed(name: string): string {
  const [, sign, hours, minutes = "00"] = /^(?:UTC|GMT)?([+-])(\d\d?)(?::(\d\d))?$/i.exec(name) ?? [];
  const zone = sign
    ? `${sign === "+" ? "-" : "+"}${padded(Number(hours), 2)}:${minutes}`
    : ABBREVIATIONS.get(name.toUpperCase()) ?? name;
  if ((sign || /^[a-z][\w/+-]*$/i.test(name)) && isTimeZone(zone)) return zone;
  throw new SamovarError("invalid_value", `unknown time zone ${quoted(name)}; use a name such as Europe/Berlin`);
}

function makeDate(year: Int64, month: Int64, day: Int64): number {
  const parts = [Number(year), Number(month), Number(day)] as const;
  if (year <= 9999 && isCalendarDay(...parts)) return epochDay(...parts);
  throw new SamovarError("out_of_range", `there is no date ${year}-${month}-${day}`);
}

function clockMicros(hours: Int64, minutes: Int64, seconds: number): Int64 {
  return addInt64(addInt64(multiplyInt64(hours, 36e8), multiplyInt64(minutes, 6e7)), wholeMicros(seconds * 1e6));
}

function makeTimestamp(year: Int64, month: Int64, day: Int64, hour: Int64, minute: Int64, second: number): Int64 {
  const time = clockMicros(hour, minute, second);
  if (hour < 0 || minute < 0 || minute > 59 || second < 0 || second > 60 || time > midnight(1)) {
    throw new SamovarError("out_of_range", `there is no time ${hour}:${minute}:${second}`);
  }
  return addInt64(midnight(makeDate(year, month, day)), time);
}

/** Overloads by a field's name, for an instant in the project's zone and for a clock's reading. */
function byField(
  prepare: (field: string) => (timestamp: Int64, zone: string) => Int64,
  returns?: "number",
): Overload[] {
  return (["timestamp", "local timestamp"] as const).map((type) =>
    preparedBy(0, [type], returns ?? type, (field) => {
      const apply = prepare(field);
      return (value, { timeZone }) => apply(value, type === "timestamp" ? timeZone : "UTC");
    })
  );
}

function zoneChange(from: "timestamp" | "local timestamp", to: typeof from, change: typeof toLocal): Overload {
  return preparedBy(0, [from], to, (name) => {
    const zone = zoneNamed(name);
    return (value) => change(value, zone);
  });
}

const CLOCK_PARTS = ["integer", "integer", "integer", "integer", "integer", "number"] as const;

export const TIME: FunctionFamily = {
  now: {
    description: "When the query or run began. Also `CURRENT_TIMESTAMP`; `CURRENT_DATE` is its day.",
    readsNow: true,
    overloads: [inline([], "timestamp", () => "evaluation.now")],
  },
  date_trunc: {
    description:
      "The start of the `microsecond`, `millisecond`, `second`, `minute`, `hour`, `day`, `week`, `month`, `quarter`, `year`, `decade`, `century` or `millennium`, in the project's zone or the one given last.",
    overloads: [
      ...byField(timestampTruncation),
      preparedBy(0, ["interval"], "interval", intervalTruncation),
      preparedBy(0, ["timestamp", "string"], "timestamp", (field) => {
        const truncate = timestampTruncation(field), zoneOf = remembering(zoneNamed);
        return (timestamp, zone) => truncate(timestamp, zoneOf(zone));
      }),
    ],
  },
  date_part: {
    description:
      "A field: any unit of `date_trunc`, or `epoch`, `dow`, `isodow`, `doy`, `isoyear`, `timezone`, `timezone_hour` or `timezone_minute`. Also `EXTRACT(field FROM value)`.",
    aliases: ["extract"],
    overloads: [
      ...byField(timestampField, "number"),
      preparedBy(0, ["date"], "number", (field) => {
        const of = timestampField(field);
        return (days) => of(midnight(days), "UTC");
      }),
      preparedBy(0, ["interval"], "number", intervalField),
    ],
  },
  date_bin: {
    description:
      "The start of the bin that holds a time, where bins have the given length and one starts at the last operand.",
    overloads: (["timestamp", "local timestamp"] as const).map((type) =>
      plain(["interval", type, type], type, dateBin)
    ),
  },
  timezone: {
    description:
      "`value AT TIME ZONE zone`: what the zone's clocks show at an instant, or the instant at which they show a reading.",
    overloads: [
      zoneChange("timestamp", "local timestamp", toLocal),
      zoneChange("local timestamp", "timestamp", fromLocal),
    ],
  },
  age: {
    description:
      "The years, months, days and time from the second operand to the first, or from the only one to the start of today.",
    overloads: [
      plain(
        ["timestamp", "timestamp"],
        "interval",
        (a, b, { timeZone }) => age(toLocal(a, timeZone), toLocal(b, timeZone)),
      ),
      plain(["local timestamp", "local timestamp"], "interval", age),
    ],
  },
  make_date: {
    description: "A date from its year, month and day.",
    overloads: [plain(["integer", "integer", "integer"], "date", makeDate)],
  },
  make_timestamp: {
    description: "A clock's reading from its year, month, day, hour, minute and second.",
    overloads: [plain(CLOCK_PARTS, "local timestamp", makeTimestamp)],
  },
  make_interval: {
    description:
      "An interval from `years`, `months`, `weeks`, `days`, `hours`, `mins` and `secs`. Each is 0 unless given, in order or as `days => 3`.",
    overloads: [
      plain(
        ["integer", ...CLOCK_PARTS],
        "interval",
        (years, months, weeks, days, hours, minutes, seconds) =>
          new Interval(
            Number(years) * 12 + Number(months),
            Number(weeks) * 7 + Number(days),
            clockMicros(hours, minutes, seconds),
          ),
      ),
    ],
  },
};
