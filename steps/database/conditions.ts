import type { Int64 } from "../../engine/types.ts";
import { addInt64 } from "../../engine/values/int64.ts";
import { formatTimestamp, splitTimestamp } from "../../engine/values/time.ts";
import { secondsFromLocal, zoneOffset } from "../../engine/values/zone.ts";
import { joined, type Sql, sql, unfit } from "./database.ts";
import { type Known, type Pattern, type Test, valuesOf, writePattern } from "./predicate.ts";

export const DAY_MICROS = 86_400_000_000;

export function anyOf(conditions: readonly Sql[]): Sql {
  return conditions.length > 0 ? sql`(${joined(conditions, " OR ")})` : ["1 = 0"];
}

export function allOf(conditions: readonly Sql[]): Sql {
  return sql`(${joined(conditions, " AND ")})`;
}

/** The test as it stands, for an operand that the database compares just as the engine does. */
export function exactly(test: Test, operand: Sql, write: (value: Known) => Sql): Sql {
  const not = test.negated ? "NOT " : "";
  switch (test.kind) {
    case "null":
      return sql`${operand} IS ${not}NULL`;
    case "range":
      return sql`${operand} ${test.operator} ${write(test.value)}`;
    case "like":
      return sql`${operand} ${not}LIKE ${write(likePattern(test.pattern))} ESCAPE '!'`;
    case "in":
      return test.values.length === 1
        ? sql`${operand} ${test.negated ? "<>" : "="} ${write(test.values[0])}`
        : sql`${operand} ${not}IN (${joined(test.values.map(write), ", ")})`;
  }
}

function likePattern(pattern: Pattern): string {
  return writePattern(pattern, "_", "%", (text) => text.replace(/[!%_]/, "!$&"));
}

const MAX_RANGES = 20;

/** For an operand known only roughly: `bounds` gives the least and the greatest that it can be for a value. */
export function roughly(test: Test, operand: Sql, bounds: (value: Known) => readonly Sql[]): Sql | undefined {
  if (test.kind === "range") {
    const [least, greatest] = bounds(test.value);
    return test.operator[0] === ">" ? sql`${operand} >= ${least}` : sql`${operand} <= ${greatest}`;
  }
  if (test.kind !== "in" || test.negated || test.values.length > MAX_RANGES) return undefined;
  return anyOf(test.values.map((value) => sql`${operand} BETWEEN ${joined(bounds(value), " AND ")}`));
}

export function isEquality(test: Test): boolean {
  return test.kind === "in" && !test.negated;
}

export function isAscii(test: Test): boolean {
  return valuesOf(test).every((value) => /^\p{ASCII}*$/u.test(value as string));
}

/** Whether the test's dates and times are within the years 1000 to 9998, which every database writes alike. */
export function hasCommonYears(test: Test): boolean {
  if (test.type !== "date" && test.type !== "timestamp") return true;
  const days = valuesOf(test).map((value) => Number(value) / (test.type === "date" ? 1 : DAY_MICROS));
  return days.every((day) => day > -354_000 && day < 2_932_500);
}

/** What the zone's clocks show at that instant. If `exact`, it must read back as the same instant. */
export function localText(instant: Int64, timeZone: string, exact = false): string {
  const { seconds } = splitTimestamp(instant), offset = zoneOffset(seconds, timeZone);
  if (exact && secondsFromLocal(seconds + offset, timeZone) !== seconds) {
    throw unfit(
      `The clocks of ${timeZone} repeat ${formatTimestamp(instant)}, so a column without a zone cannot hold it`,
    );
  }
  return formatTimestamp(addInt64(instant, offset * 1e6)).replace("T", " ").slice(0, -1);
}

/** Local times keep the order of their instants, except near a change of the clocks. */
export function onLocalTime(test: Test, operand: Sql, timeZone: string, write: (text: string) => Sql): Sql | undefined {
  const shifted = (value: Known, days: number): Int64 => addInt64(value as Int64, days * DAY_MICROS);
  const isSteady = (value: Known): boolean =>
    new Set([-2, 0, 2].map((days) => zoneOffset(splitTimestamp(shifted(value, days)).seconds, timeZone))).size === 1;
  if (valuesOf(test).every(isSteady)) return exactly(test, operand, (at) => write(localText(at as Int64, timeZone)));
  return roughly(test, operand, (at) => [-1, 1].map((days) => write(localText(shifted(at, days), "UTC"))));
}
