import { parseInterval } from "../../engine/values/interval_text.ts";
import type { Cursor } from "../../sql/parser/cursor.ts";

export interface Assignment {
  /** In lower case. */
  readonly name: string;
  /** Without one, the setting goes back to what the connection began with. */
  readonly value?: string;
  /** Only until the transaction ends. */
  readonly isLocal?: boolean;
}

const PHRASES = new Map([
  ["time zone", "timezone"],
  ["transaction isolation level", "transaction_isolation"],
  ["session authorization", "session_authorization"],
  ["names", "client_encoding"],
  ["schema", "search_path"],
]);

export const ISOLATION_LEVELS = ["read uncommitted", "read committed", "repeatable read", "serializable"];

const MODES = [
  ...ISOLATION_LEVELS.map((level) => [`isolation level ${level}`, "isolation", level]),
  ["read only", "read_only", "on"],
  ["read write", "read_only", "off"],
  ["deferrable", "deferrable", "on"],
  ["not deferrable", "deferrable", "off"],
];

/** What follows SET. */
export function parseSet(cursor: Cursor): Assignment[] {
  if (cursor.accept("session", "characteristics", "as", "transaction")) {
    return parseTransactionModes(cursor).map(({ name, value }) => ({ name: `default_${name}`, value }));
  }
  const isLocal = !cursor.sees("session", "authorization") && cursor.acceptOneOf("session", "local") === "local";
  if (cursor.accept("transaction")) return parseTransactionModes(cursor);
  const isPhrase = cursor.sees("role") || [...PHRASES.keys()].some((phrase) => cursor.sees(...phrase.split(" ")));
  const name = parseSettingName(cursor);
  if (!cursor.acceptOneOf("to", "=") && !isPhrase) cursor.fail('TO or "="');
  if (cursor.accept("default") || (name === "timezone" && cursor.accept("local"))) return [{ name, isLocal }];
  if (name === "timezone" && cursor.accept("interval")) return [{ name, value: parseHours(cursor), isLocal }];
  const values = cursor.list(parseValue);
  return [{ name, value: (name === "search_path" ? values.map(asName) : values).join(", "), isLocal }];
}

export function parseSettingName(cursor: Cursor): string {
  for (const [phrase, name] of PHRASES) if (cursor.accept(...phrase.split(" "))) return name;
  let name = cursor.label();
  while (cursor.accept(".")) name += `.${cursor.label()}`;
  return name.toLowerCase();
}

export function parseTransactionModes(cursor: Cursor): Assignment[] {
  const assignments: Assignment[] = [];
  for (;; cursor.accept(",")) {
    const mode = MODES.find(([phrase]) => cursor.accept(...phrase.split(" ")));
    if (!mode) return assignments;
    assignments.push({ name: `transaction_${mode[1]}`, value: mode[2], isLocal: true });
  }
}

function parseValue(cursor: Cursor): string {
  const sign = cursor.acceptOneOf("-", "+"), { kind, key, text } = cursor.peek();
  if (kind === "number") return (sign === "-" ? sign : "") + cursor.next().text;
  if (sign || !["word", "string", "quoted-name"].includes(kind)) cursor.fail("a value");
  cursor.next();
  return key || text;
}

function parseHours(cursor: Cursor): string {
  const hours = Number(parseInterval(parseValue(cursor), "hour").span()) / 3.6e9;
  if (cursor.accept("hour")) cursor.accept("to", "minute");
  return String(hours);
}

function asName(text: string): string {
  return /^[a-z_][a-z\d_]*$/.test(text) ? text : `"${text.replaceAll('"', '""')}"`;
}
