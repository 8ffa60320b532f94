import type { ServiceJson } from "../../wire/http.ts";
import { quoteName } from "../../wire/names.ts";

export interface Snippet {
  id: "curl" | "psql" | "jdbc" | "javascript";
  label: string;
  hint: string;
  text: string;
}

export interface Target {
  service: Pick<ServiceJson, "name" | "kind">;
  /** The server, as the browser reaches it. */
  origin: string;
  user: string;
  pgPort: number | null;
}

/** One word for a POSIX shell. */
function word(text: string): string {
  return /^[\w./:@-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;
}

/** A string for JavaScript, and also for Java, which takes the same escapes. */
const literal = JSON.stringify;

export function snippetsFor({ service, origin, user, pgPort }: Target): Snippet[] {
  const all = `SELECT * FROM ${quoteName(service.name)}`, sql = `${all} LIMIT 10`;
  const { hostname, protocol } = new URL(origin), secure = protocol === "https:";
  const curl: Snippet = {
    id: "curl",
    label: "curl",
    hint: "It asks for your password. For CSV, add -H 'Accept: text/csv'.",
    text: `curl -u ${word(user)} ${word(`${origin}/api/sql`)} \\\n  -d ${word(JSON.stringify({ sql }))}`,
  };
  const reading = service.kind === "streaming"
    ? [
      `const sql = ${literal(all)};`,
      'const window = { mode: "time", size: "5s" };',
      "for await (const event of samovar.subscribe(sql, { window })) {",
      '  if (event.type === "window") console.log(event.end, event.rows);',
      "}",
    ]
    : [`const { columns, rows } = await samovar.query(${literal(sql)});`, "console.log(columns, rows);"];
  const javascript: Snippet = {
    id: "javascript",
    label: "JavaScript",
    hint: "For Node or Deno, with an API token in SAMOVAR_TOKEN. A page imports /client.js from this server.",
    text: [
      'import { connect } from "samovar";',
      "",
      `const samovar = connect({ url: ${literal(origin)}, token: process.env.SAMOVAR_TOKEN });`,
      ...reading,
    ].join("\n"),
  };
  if (pgPort === null) return [curl, javascript];

  const psql: Snippet = {
    id: "psql",
    label: "psql",
    hint: "It asks for your password. Any PostgreSQL tool takes the same host, port and user.",
    text: `${secure ? "PGSSLMODE=verify-full " : ""}psql -h ${word(hostname.replace(/^\[|\]$/g, ""))} -p ${pgPort} ` +
      `-U ${word(user)} -d samovar \\\n  -c ${word(sql)}`,
  };
  const url = `jdbc:postgresql://${hostname}:${pgPort}/samovar${secure ? "?sslmode=verify-full" : ""}`;
  const jdbc: Snippet = {
    id: "jdbc",
    label: "JDBC",
    hint: "With PostgreSQL's own driver, and your password in SAMOVAR_PASSWORD.",
    text: [
      `var url = ${literal(url)};`,
      'var password = System.getenv("SAMOVAR_PASSWORD");',
      `try (var connection = java.sql.DriverManager.getConnection(url, ${literal(user)}, password);`,
      `     var rows = connection.createStatement().executeQuery(${literal(sql)})) {`,
      "  while (rows.next()) System.out.println(rows.getString(1));",
      "}",
    ].join("\n"),
  };
  return [curl, psql, jdbc, javascript];
}
