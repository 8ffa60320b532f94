import type { ServiceJson } from "../../wire/http.ts";
import type { WindowJson } from "../../wire/live.ts";
import type { LogLevelName } from "../../wire/test_report.ts";
import type { JsonCell, ParametersJson } from "../../wire/values.ts";
import { firstQuery } from "./first_query.ts";

export const MODES = { time: "Arrival time", event: "Event time", rows: "Rows", none: "No window" } as const;
export const LOG_LEVELS: readonly LogLevelName[] = ["error", "warn", "info", "debug"];
const PARAMETER_PREFIX = "p.";
/** The server refuses headers of more than 16 KB, and a request can carry the page's address twice. */
const LONGEST_SEARCH = 6000;

/** The form, as typed. */
export interface Draft {
  service: string;
  sql: string;
  mode: keyof typeof MODES;
  size: string;
  every: string;
  limit: string;
  maxRows: string;
  logLevel: LogLevelName;
  parameters: ReadonlyMap<string, string>;
}

/** What a draft asks of the server. */
export interface Query {
  service: string;
  sql: string;
  window?: WindowJson;
  parameters?: ParametersJson;
  maxRows: number;
  logLevel: LogLevelName;
}

export function defaultWindow(mode: Draft["mode"]): Pick<Draft, "mode" | "size" | "every" | "limit"> {
  return mode === "rows" ? { mode, size: "100", every: "10", limit: "" } : { mode, size: "5s", every: "1s", limit: "" };
}

/** What a link asks for, with a proposal for whatever it leaves out. */
export function draftOf(service: ServiceJson, search = new URLSearchParams()): Draft {
  const asked = search.get("mode") ?? "", size = search.get("size");
  const mode = service.kind === "regular" ? "none" : Object.hasOwn(MODES, asked) ? asked as Draft["mode"] : "time";
  const parameters = [...search].filter(([key]) => key.startsWith(PARAMETER_PREFIX));
  return {
    service: service.name,
    sql: search.get("sql") ?? firstQuery(service),
    ...defaultWindow(mode),
    ...size !== null && { size, every: search.get("every") ?? "", limit: search.get("limit") ?? "" },
    maxRows: search.get("maxRows") ?? "1000",
    logLevel: LOG_LEVELS.find((level) => level === search.get("logLevel")) ?? "info",
    parameters: new Map(parameters.map(([key, value]) => [key.slice(PARAMETER_PREFIX.length), value])),
  };
}

export function addressOf({ parameters, mode, size, every, limit, ...rest }: Draft): string {
  const named = [...parameters].map(([name, value]) => [PARAMETER_PREFIX + name, value]);
  const entries = [...Object.entries({ ...rest, mode, ...mode !== "none" && { size, every, limit } }), ...named];
  const whole = new URLSearchParams(entries.filter(([, value]) => value !== "")).toString();
  return `/workbench?${whole.length <= LONGEST_SEARCH ? whole : new URLSearchParams({ service: rest.service })}`;
}

const TOKEN = /;|--.*|\/\*[^]*?\*\/|'[^']*'|"((?:[^"]|"")*)"|(\$\d+|[\p{L}_][\p{L}\p{M}\p{N}_$]*)/gu;

/** The names and placeholders outside strings and comments, in lower case. */
function wordsIn(sql: string): Set<string> {
  const words = [...sql.matchAll(TOKEN)].flatMap(([, quoted, bare]) => quoted?.replaceAll('""', '"') ?? bare ?? []);
  return new Set(words.map((word) => word.toLowerCase()));
}

export function servicesIn(sql: string, services: readonly ServiceJson[]): ServiceJson[] {
  const words = wordsIn(sql);
  return services.filter(({ name }) => words.has(name.toLowerCase()));
}

const isPlaceholder = (word: string): boolean => /^\$[1-9]\d?$/.test(word);

/** `$1` and on if the query has any, since a request takes one kind; else those of the services that it names. */
export function parameterNames(sql: string, services: readonly ServiceJson[]): string[] {
  const count = Math.max(0, ...[...wordsIn(sql)].filter(isPlaceholder).map((word) => Number(word.slice(1))));
  if (count > 0) return Array.from({ length: count }, (_, i) => `$${i + 1}`);
  return [...new Set(servicesIn(sql, services).flatMap(({ parameters = [] }) => parameters))];
}

export function queryOf(draft: Draft, services: readonly ServiceJson[]): Query {
  const { service, sql, mode, logLevel } = draft;
  const names = parameterNames(sql, services), valueOf = (name: string): string => draft.parameters.get(name) ?? "";
  const filled = names.filter(valueOf).map((name) => [name, valueOf(name)]);
  const named = filled.length > 0 ? Object.fromEntries(filled) : undefined;
  const parameters = names[0] === "$1" ? names.map((name) => valueOf(name) || null) : named;
  const [size = "", every, limit] = [draft.size, draft.every, draft.limit].map(lengthOf);
  const window = mode === "none"
    ? undefined
    : { mode, size, ...every !== undefined && { every }, ...limit !== undefined && { limit } };
  return { service, sql, window, parameters, maxRows: Number(draft.maxRows), logLevel };
}

function lengthOf(typed: string): number | string | undefined {
  const text = typed.trim();
  return /^\d+$/.test(text) ? Number(text) : text || undefined;
}

/** The query with its parameters' values written in, since a dashboard's panel has only SQL. */
export function selfContained({ sql, parameters }: Pick<Query, "sql" | "parameters">): string {
  if (!parameters) return sql;
  const literal = (value: JsonCell): string => value === null ? "NULL" : `'${String(value).replaceAll("'", "''")}'`;
  if (Array.isArray(parameters)) {
    return sql.replace(
      TOKEN,
      (token) => isPlaceholder(token) ? literal(parameters[Number(token.slice(1)) - 1]) : token,
    );
  }
  const terms = Object.entries(parameters).map(([name, value]) => `PARAMETER(${literal(name)}) = ${literal(value)}`);
  const inner = sql.replace(TOKEN, (token) => token === ";" ? "" : token).trim();
  return `SELECT * FROM (\n${inner}\n) AS q\nWHERE ${terms.join(" AND ")}`;
}
