import { unescape } from "node:querystring";
import type { PortableQuery } from "../../engine/portable.ts";
import type { DeclaredField } from "../../engine/field_declaration.ts";
import type { Client } from "./client.ts";
import { cellsOf, type DatabaseColumn, textOf } from "./database.ts";
import { findColumn } from "./discovery.ts";
import { mysql } from "./mysql.ts";
import { postgres } from "./postgres.ts";
import { isBlank } from "./scanner.ts";
import { render, type Template } from "./template.ts";

/** What does not mean the same in a subquery that JDBC has prepared. */
const UNSAFE = /^(?:[?{]|INSERT|UPDATE|DELETE|MERGE|INTO)$/;

/**
 * The query as JDBC would send it, if that gives the very rows that the step does. A parameter rules that out, because
 * Spark binds no values.
 */
export async function portableQuery(
  client: Client,
  template: Template,
  fields: readonly DeclaredField[],
): Promise<PortableQuery | undefined> {
  const { dialect, timeZone } = client, query = render(template), url = URL.parse(client.address);
  const words = template.filter((piece) => !isBlank(piece)).map(({ keyword }) => keyword ?? "");
  const isPlain = /^(SELECT|WITH)$/.test(words[0]) && !words.some((word) => UNSAFE.test(word)) &&
    (dialect.keepsSubqueryOrder || !words.includes("ORDER")) && cellsOf(query).length === 0 &&
    template.every(({ filter }) => filter === undefined);
  if (!isPlain || !url?.username || url.search || (dialect !== postgres && dialect !== mysql)) return undefined;
  const columns = await client.describe(query), names = new Set(columns.map(({ name }) => name.toLowerCase()));
  const texts = fields.map(({ name, type }, i) => {
    const column = columns[findColumn(columns, name, "The query")];
    const text = (dialect === postgres ? postgresText : mysqlText)(`q.${dialect.quote(column.name)}`, column);
    return text && column.type === type ? `${text} AS c${i}` : undefined;
  });
  if (texts.includes(undefined) || names.size < columns.length) return undefined;
  const zone = `${/^[+-]/.test(timeZone) ? "INTERVAL " : ""}'${timeZone}'`;
  const options: Record<string, string> = dialect === postgres
    ? {
      url: `jdbc:postgresql://${url.host}${url.pathname || "/"}`,
      driver: "org.postgresql.Driver",
      sessionInitStatement: `SET TIME ZONE ${zone}; SET extra_float_digits = 3; SET bytea_output = hex`,
      fetchsize: "4096",
    }
    : {
      url: `jdbc:mysql://${url.host}${url.pathname}`,
      driver: "com.mysql.cj.jdbc.Driver",
      sessionInitStatement: "SET time_zone = '+00:00'",
      useCursorFetch: "true",
      fetchsize: "4096",
    };
  const login = { user: unescape(url.username), password: unescape(url.password) };
  const sql = `SELECT ${texts.join(", ")} FROM (${textOf(query)}\n) q`;
  return { kind: "query", options: { ...options, ...login }, sql };
}

function postgresText(name: string, { kind }: DatabaseColumn): string {
  return kind.startsWith("other") ? `CASE WHEN num_nulls(${name}) = 0 THEN concat(${name}) END` : `${name}::text`;
}

function mysqlText(name: string, { kind, type }: DatabaseColumn): string | undefined {
  if (kind === "binary") return `CONCAT(CHAR(92 USING utf8mb4), 'x', HEX(${name}))`;
  if (kind === "timestamp") return `CONCAT(${name}, 'Z')`;
  const isPlain = /^(integer|double|decimal|date|datetime|utf8mb4|text)$/.test(kind);
  return isPlain ? `CAST(${name}${type === "boolean" ? " + 0" : ""} AS CHAR)` : undefined;
}
