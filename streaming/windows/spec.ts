import * as z from "zod";
import { formatDuration, parseDuration } from "../../engine/duration.ts";
import { didYouMean, quoted, SamovarError } from "../../engine/errors.ts";
import { isTimeZone } from "../../engine/values/zone.ts";
import { DAY_MS } from "./axis.ts";

/** A checked window. `size` and `every` are in rows or milliseconds, by mode, and `limit` is in the other unit. */
export interface WindowSpec {
  readonly mode: "rows" | "time" | "event";
  readonly size: number;
  readonly every: number;
  /** `Infinity` when there is none. */
  readonly limit: number;
  /** Set when its windows are whole days in a zone other than UTC. */
  readonly timeZone?: string;
  /** How often the open window's result is sent, in milliseconds. */
  readonly emit?: number;
}

/** A service's caps on any one window. */
export interface WindowCaps {
  readonly rowsLimit?: number;
  readonly timeLimit?: number;
  /** Without it, there are no event windows. */
  readonly eventTime?: unknown;
}

/** Far above real use, and low enough that window bounds stay exact and printable. */
const MAX_ROWS = 1e12;
const MAX_MS = 3660 * DAY_MS;
const MIN_EMIT_MS = 10;

const length = z.union([z.string(), z.number()], "must be a number or a duration");
export const windowJson = z.strictObject({
  mode: z.enum(["rows", "time", "event"], 'must be "rows", "time" or "event"'),
  size: length,
  every: length.nullish(),
  limit: length.nullish(),
  timeZone: z.string("must be a name").refine(isTimeZone, "must be a time zone such as Europe/Berlin").nullish(),
  emit: length.nullish(),
}, 'must be an object such as {"mode": "time", "size": "10s"}');

function invalid(message: string): SamovarError {
  return new SamovarError("invalid_window", message);
}

/** Checks a caller's window against a service's caps. */
export function windowSpec(json: unknown, caps: WindowCaps, projectZone = "UTC"): WindowSpec {
  const parsed = windowJson.safeParse(json);
  if (!parsed.success) {
    const [issue] = parsed.error.issues;
    if (issue.code !== "unrecognized_keys") throw invalid(`${["window", ...issue.path].join(".")} ${issue.message}`);
    const [key] = issue.keys;
    throw invalid(`A window has no option ${quoted(key)}${didYouMean(key, Object.keys(windowJson.shape))}`);
  }
  const { mode, size: givenSize, every: givenEvery, limit: givenLimit } = parsed.data;
  if (mode === "event" && !caps.eventTime) {
    throw invalid('An event window needs "eventTime" in the definition of its service');
  }
  const [own, other] = mode === "rows" ? [rowCount, milliseconds] : [milliseconds, rowCount];
  const size = own("size", givenSize);
  if (size === 0) throw invalid("window.size must be above 0");
  const { rowsLimit = Infinity, timeLimit = Infinity } = caps;
  if (mode === "rows" && size > rowsLimit) {
    throw invalid(`A window of ${size} rows is above the service's rowsLimit of ${rowsLimit}`);
  }
  if (mode !== "rows" && size > timeLimit) {
    throw invalid(
      `A window of ${formatDuration(size)} is above the service's timeLimit of ${formatDuration(timeLimit)}`,
    );
  }
  // As in Pentaho, 0 means "not set".
  const every = own("every", givenEvery ?? 0) || size;
  const limit = Math.min(other("limit", givenLimit ?? 0) || Infinity, mode === "rows" ? timeLimit : rowsLimit);
  const zone = parsed.data.timeZone ?? projectZone,
    inDays = mode !== "rows" && size % DAY_MS === 0 && every % DAY_MS === 0;
  const emit = milliseconds("emit", parsed.data.emit ?? 0) || undefined;
  if (emit && emit < MIN_EMIT_MS) throw invalid(`window.emit must be at least ${MIN_EMIT_MS}ms`);
  return { mode, size, every, limit, timeZone: inDays && zone !== "UTC" ? zone : undefined, emit };
}

function rowCount(option: string, value: string | number): number {
  if (/^\d+$/.test(String(value)) && Number(value) <= MAX_ROWS) return Number(value);
  throw invalid(`window.${option} must be a whole number of rows up to 10^12, not ${quoted(String(value))}`);
}

function milliseconds(option: string, value: string | number): number {
  const ms = parseDuration(value);
  if (ms !== undefined && ms <= MAX_MS) return ms;
  throw invalid(`window.${option} must be a duration such as 250ms or 10s, up to 3660d, not ${quoted(String(value))}`);
}
