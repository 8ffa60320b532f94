import { parseBoolean } from "../../engine/values/scalar_text.ts";
import { SERVER_VERSION } from "../../services/catalog/directory.ts";
import { ISOLATION_LEVELS } from "./setting_syntax.ts";
import { zoneSetting } from "./time_zones.ts";

/** What a setting can be changed to. */
interface Values {
  readonly expected: string;
  /** The value as SHOW gives it, or nothing if it is not one of them. */
  read(value: string): string | undefined;
}

export interface KnownSetting {
  /** As PostgreSQL spells it. */
  readonly name: string;
  readonly initial: string;
  /** Without these, it cannot be changed. */
  readonly values?: Values;
  /** The client is told whenever it changes. */
  readonly isReported?: boolean;
}

const UNIT_MS = new Map([["d", 86_400_000], ["h", 3_600_000], ["min", 60_000], ["s", 1000], ["ms", 1]]);

/** NaN for anything but a time such as `1500`, `30s` or `2 min`. */
export function millisecondsOf(value: string): number {
  const [, count, unit] = /^(\d+(?:\.\d+)?)\s*([a-z]*)$/.exec(value.trim()) ?? [];
  return Math.round(Number(count) * (UNIT_MS.get(unit || "ms") ?? NaN));
}

const ANY: Values = { expected: "text", read: (value) => value };

const SWITCH: Values = {
  expected: "on or off",
  read(value) {
    try {
      return parseBoolean(value) ? "on" : "off";
    } catch {
      return undefined;
    }
  },
};

const TIME: Values = {
  expected: "a time such as 30s, or 0",
  read(value) {
    const ms = millisecondsOf(value);
    if (!(ms < 2 ** 31)) return undefined;
    const [unit, size] = [...UNIT_MS].find(([, size]) => ms % size === 0)!;
    return ms === 0 ? "0" : ms / size + unit;
  },
};

function oneOf(...words: string[]): Values {
  return { expected: words.join(" or "), read: (value) => words.find((word) => word === value.toLowerCase()) };
}

const ENCODING: Values = {
  expected: "UTF8",
  // SQL_ASCII asks for the server's bytes as they are.
  read: (value) =>
    /^'?(utf-?8|unicode)'?$/i.test(value) ? "UTF8" : /^sql_ascii$/i.test(value) ? "SQL_ASCII" : undefined,
};

/** The order matters only for dates such as 01/02/2026, which are never read. */
const DATE_STYLE: Values = {
  expected: "ISO",
  read(value) {
    const order = /^(?:iso[\s,]*)?(mdy|dmy|ymd)?$/i.exec(value.trim());
    return order ? `ISO, ${order[1]?.toUpperCase() ?? "MDY"}` : undefined;
  },
};

const MESSAGE_LEVELS = ["debug5", "debug4", "debug3", "debug2", "debug1", "log", "notice", "warning", "error"];

const REPORTED: KnownSetting[] = [
  { name: "application_name", initial: "", values: ANY },
  { name: "client_encoding", initial: "UTF8", values: ENCODING },
  { name: "DateStyle", initial: "ISO, MDY", values: DATE_STYLE },
  { name: "default_transaction_read_only", initial: "on", values: SWITCH },
  { name: "in_hot_standby", initial: "off" },
  { name: "integer_datetimes", initial: "on" },
  { name: "IntervalStyle", initial: "postgres", values: oneOf("postgres") },
  { name: "is_superuser", initial: "off" },
  { name: "server_encoding", initial: "UTF8" },
  { name: "server_version", initial: SERVER_VERSION },
  { name: "session_authorization", initial: "" },
  {
    name: "standard_conforming_strings",
    initial: "on",
    values: { expected: "on", read: (value) => SWITCH.read(value) === "on" ? "on" : undefined },
  },
  { name: "TimeZone", initial: "UTC", values: { expected: "a zone such as Europe/Berlin", read: zoneSetting } },
];

const OTHERS: KnownSetting[] = [
  { name: "bytea_output", initial: "hex", values: oneOf("hex") },
  { name: "client_min_messages", initial: "notice", values: oneOf(...MESSAGE_LEVELS) },
  { name: "default_table_access_method", initial: "heap" },
  { name: "default_transaction_deferrable", initial: "off", values: SWITCH },
  { name: "default_transaction_isolation", initial: "read committed", values: oneOf(...ISOLATION_LEVELS) },
  // Each of these asks for the shortest text that is exact.
  { name: "extra_float_digits", initial: "1", values: oneOf("1", "2", "3") },
  { name: "idle_in_transaction_session_timeout", initial: "0", values: TIME },
  { name: "idle_session_timeout", initial: "0", values: TIME },
  { name: "lc_collate", initial: "C" },
  { name: "lc_ctype", initial: "C" },
  // Always met, since nothing waits for a lock.
  { name: "lock_timeout", initial: "0", values: TIME },
  { name: "max_identifier_length", initial: "63" },
  { name: "max_index_keys", initial: "32" },
  { name: "role", initial: "none", values: oneOf("none") },
  { name: "search_path", initial: '"$user", public', values: ANY },
  { name: "server_version_num", initial: "150000" },
  { name: "statement_timeout", initial: "0", values: TIME },
  { name: "transaction_deferrable", initial: "off", values: SWITCH },
  { name: "transaction_isolation", initial: "read committed", values: oneOf(...ISOLATION_LEVELS) },
  { name: "transaction_read_only", initial: "on", values: SWITCH },
];

/** By lower-case name. */
export const KNOWN_SETTINGS: ReadonlyMap<string, KnownSetting> = new Map(
  [...REPORTED.map((each) => ({ ...each, isReported: true })), ...OTHERS].map((
    each,
  ) => [each.name.toLowerCase(), each]),
);
