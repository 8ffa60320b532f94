import assert from "node:assert/strict";
import { Secrets } from "./secrets.ts";

const WITH_SECRETS = [
  "password: hunter2 # rotate it",
  `steps: [{ name: a, password: "hun'ter2, x", topics: [a] }]`,
  "password: |\n  hunter2\n  more\nnext: 1",
  "url: postgres://me:hunter2@db/erp",
  'url: "mqtt://me:hun@ter2@broker"',
  "url: mysql://${env:WHO}:hunter2@db/erp",
  "url: https://api.example/v1?api_key=hunter2&page=1",
  "headers: { Authorization: Bearer hunter2, X-Api-Key: hunter2 }",
  "auth: { token: hunter2 }",
  "credentials: { accessKeyId: A, secretAccessKey: hunter2 }",
  "broker:\n  users: { press: hunter2 }",
  "variables: { DB_PASSWORD: hunter2 }",
  "variables: { A: '${B}', B: hunter2 }\nconnections:\n  a: { url: 'postgres://me:${A}@db' }",
  "parameters: { WORD: { default: hunter2 } }\nsteps:\n  - password: ${WORD}",
  "other: &word hunter2\npassword: *word",
  "a: 1\n# password: hunter2\n# url: amqp://me:hunter2@queue",
  "steps: [\n  password: hunter2\n  : : {",
];

Deno.test("a secret is hidden however it is written, and comes back as it was", () => {
  for (const text of WITH_SECRETS) {
    const secrets = new Secrets(text);
    assert.doesNotMatch(secrets.hidden, /ter2/, text);
    assert.equal(secrets.restore(`# new\n${secrets.hidden}`), `# new\n${text}`);
  }
});

Deno.test("references, and columns that are named like secrets, stay as they are", () => {
  for (
    const text of [
      "password: ${env:WORD}",
      "url: postgres://me:${env:WORD}@db/erp?password=${env:WORD}",
      "url: postgres://${env:WHO}:${env:WORD}@db/erp",
      "headers: { Authorization: 'Bearer ${env:WORD}' }",
      "fields: { password: string, token: { type: string } }",
      "key: [id]\nurl: mqtt://broker:1883",
    ]
  ) assert.equal(new Secrets(text).hidden, text);
});

Deno.test("a stand-in may be moved, quoted or replaced, but not put where it would be shown", () => {
  const secrets = new Secrets("a: { password: 'one' }\nb: { password: two }");
  assert.equal(
    secrets.restore('b: { password: "HIDDEN_SECRET_2" }\na: { password: new }'),
    "b: { password: two }\na: { password: new }",
  );
  assert.throws(() => secrets.restore("a: 1\nname: HIDDEN_SECRET_1"), { place: { line: 2, column: 7 } });
  assert.throws(() => secrets.restore("password: HIDDEN_SECRET_3"), /stands for no secret/);
});
