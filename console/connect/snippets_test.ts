import assert from "node:assert/strict";
import { snippetsFor } from "./snippets.ts";

const NAME = `it's "$HOME" \`x\` \\u0022 ?!\né`, SQL = `SELECT * FROM "${NAME.replaceAll('"', '""')}" LIMIT 10`;
const TARGET = {
  service: { name: NAME, kind: "regular" },
  origin: "http://[::1]:81",
  user: "o'b",
  pgPort: 99,
} as const;

/** The arguments that a real shell makes of a command. */
function argumentsOf(command: string) {
  const script = `curl() { printf '%s\\0' "$@"; }; psql() { curl "$@"; }; ${command}`;
  const { stdout } = new Deno.Command("sh", { args: ["-c", script] }).outputSync();
  return new TextDecoder().decode(stdout).split("\0").slice(0, -1);
}

Deno.test("commands carry any name through a shell unchanged", () => {
  const [curl, psql] = snippetsFor(TARGET);
  assert.deepEqual(argumentsOf(curl.text), [
    "-u",
    "o'b",
    "http://[::1]:81/api/sql",
    "-d",
    JSON.stringify({ sql: SQL }),
  ]);
  assert.deepEqual(argumentsOf(psql.text), ["-h", "::1", "-p", "99", "-U", "o'b", "-d", "samovar", "-c", SQL]);
});

Deno.test("code carries any name as one string", () => {
  for (const { text } of snippetsFor(TARGET).slice(2)) assert.equal(JSON.parse(/uery\((".*")\)/.exec(text)![1]), SQL);
});

Deno.test("a page that came over TLS asks for it, and a server without the port offers no PostgreSQL", () => {
  const [, psql, jdbc] = snippetsFor({ ...TARGET, origin: "https://edge" });
  assert.match(psql.text, /^PGSSLMODE=verify-full psql -h edge /);
  assert.match(jdbc.text, /"jdbc:postgresql:\/\/edge:99\/samovar\?sslmode=verify-full"/);
  assert.deepEqual(snippetsFor({ ...TARGET, pgPort: null }).map(({ id }) => id), ["curl", "javascript"]);
});
