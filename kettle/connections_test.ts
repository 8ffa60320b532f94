import assert from "node:assert/strict";
import { unmasked } from "../engine/password.ts";
import { ADMIN, openHost } from "../tests/support/host.ts";
import { ktr, refusalsOf } from "../tests/support/kettle.ts";
import { openProject } from "../tests/support/transformation.ts";
import { readKettle } from "./mod.ts";
import { withSecretsAsVariables } from "./secrets.ts";

const MASKED = "Encrypted 2be98afc86aa7f2e4bb18bd63c99dbdde";
const PROJECT = { "samovar.yaml": "connections: { erp: { type: sqlite, file: erp.db } }" };
const file = (...connection: object[]) =>
  ktr([{ name: "do", type: "ExecSQL", connection: "erp", sql: "SELECT 1" }], { connection });
const attribute = (code: string, attribute: string) => ({ attributes: { attribute: { code, attribute } } });

Deno.test("a masked password is read, whatever its length and letters", () => {
  assert.equal(unmasked(MASKED), "password");
  for (const password of ["", "a", "é ü", "a password of more than seventeen bytes"]) {
    const bytes = new TextEncoder().encode(password);
    const masked = BigInt.asIntN(8 * bytes.length, BigInt(`0x0${bytes.toHex()}`)) ^
      0x2be98afc86aa7f2e4cb79ce10bef2cfban;
    assert.equal(unmasked(`Encrypted ${masked.toString(16)}`), password);
  }
  assert.equal(unmasked("Encrypted words"), "Encrypted words");
});

Deno.test("only the connections that a step uses are read", () => {
  const erp = {
    name: "erp",
    type: "MARIADB",
    server: "%%HOST%%",
    port: 3307,
    database: "d?useSSL=false&characterEncoding=utf8",
    username: "u",
    password: MASKED,
  };
  const text = file({ name: "old", type: "ORACLE" }, {
    ...erp,
    ...attribute("EXTRA_OPTION_MARIADB.useCursorFetch", "true"),
  });
  assert.deepEqual(readKettle("/t.ktr", text).value.connections, {
    erp: { type: "mysql", host: "%%HOST%%", port: 3307, database: "d", username: "u", password: MASKED },
  });
});

Deno.test("other types, JNDI names and shared connections are the project's", async () => {
  const oracle = file({ name: "erp", type: "ORACLE" }),
    jndi = file({ name: "erp", type: "H2", access: "JNDI", database: "erp" });
  assert.match(
    await refusalsOf(oracle),
    /^main.ktr:\d+:\d+: The connection "erp" is of type "ORACLE", which is not supported/,
  );
  for (const text of [jndi, file()]) assert.match(await refusalsOf(text), /Unknown connection "erp"/);
  for (const text of [oracle, jndi, file()]) assert.equal(await refusalsOf(text, PROJECT), "");
});

Deno.test("a connection's setting that changes results is refused", async () => {
  const text = file({ name: "erp", type: "MYSQL", ...attribute("SQL_CONNECT", "SET sql_mode = ANSI") });
  assert.match(await refusalsOf(text), /The SQL to run at the start of the connection "erp" is not supported/);
});

Deno.test("a query's caller cannot send a password to another host", async () => {
  await using opened = await openProject({
    "main.yaml": `transformation: t
parameters: { HOST: { default: 127.0.0.1 } }
connections: { erp: { type: postgres, host: "\${HOST}", password: unseen-word } }
steps: [{ name: do, type: execute-sql, connection: erp, sql: SELECT 1 }]`,
  });
  const { project } = opened, [definition] = project.transformations, parameters = { HOST: "localhost" };
  await project.compile(definition, parameters);
  await assert.rejects(
    project.compile(definition, parameters, { untrusted: new Set(["HOST"]) }),
    /A query cannot set "HOST"/,
  );
});

Deno.test("each secret becomes an environment variable, and nothing else does", () => {
  const fields = { password: "string" }, kept = { name: "rows", fields, rows: [["http://a:b@c"]] };
  const { value, names } = withSecretsAsVariables({
    parameters: { PW: { default: "one" }, WORD: { default: "two" }, SITE: { default: "north" } },
    connections: { "my db": { password: MASKED }, "my-db": { password: "other" }, ref: { password: "${WORD}" } },
    steps: [
      { name: "call", url: "https://u:three@h/?api_key=four&n=1", headers: { Authorization: "Bearer five" } },
      kept,
    ],
  });
  assert.deepEqual(names, [
    "PW",
    "WORD",
    "MY_DB_PASSWORD",
    "MY_DB_PASSWORD_2",
    "CALL_PASSWORD",
    "CALL_API_KEY",
    "CALL_AUTHORIZATION",
  ]);
  assert.doesNotMatch(JSON.stringify(value), /one|two|Encrypted|other|three|four|five/);
  assert.match(JSON.stringify(value), /"north".*"\$\{WORD\}".*u:\$\{env:CALL_PASSWORD\}@h/);
  assert.deepEqual((value.steps as unknown[])[1], kept);
});

Deno.test("the file editor hides a variable that a Kettle file uses as a password", async () => {
  await using project = await openHost({
    "a.ktr": file({ name: "erp", type: "MYSQL", server: "127.0.0.1", password: "${KEPT}" }),
    "samovar.yaml": { variables: { KEPT: "unseen-word", OTHER: MASKED, SITE: "north" } },
  });
  const { text } = await project.host.files.read("samovar.yaml", ADMIN);
  assert.match(text, /north/);
  assert.doesNotMatch(text, /unseen|2be98/);
});
