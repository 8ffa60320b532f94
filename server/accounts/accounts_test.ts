import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { createHmac } from "node:crypto";
import { DatabaseSync } from "node:sqlite";
import { LIMITS } from "../limits.ts";
import { type Accounts, openAccounts } from "./accounts.ts";
import { makeVerifier, matchesVerifier } from "./scram.ts";

function dataFolder() {
  const parent = Deno.makeTempDirSync();
  const path = `${parent}/data`;
  const opened: Accounts[] = [];
  return {
    path,
    async open(adminPassword?: string) {
      const accounts = await openAccounts({ dataDirectory: path, adminPassword });
      opened.push(accounts);
      return accounts;
    },
    [Symbol.dispose]() {
      for (const accounts of opened) accounts.close();
      Deno.removeSync(parent, { recursive: true });
    },
  };
}

Deno.test("a verifier gives the server signature of RFC 7677's example", async () => {
  const salt = "W22ZaJ0SNY7soEsUEjb6gQ==", nonce = "rOprNGfwEbeRWgbNEkqO%hvYDpWUa2RaTCAfuxFIlj)hNlF$k0";
  const verifier = await makeVerifier("pencil", Buffer.from(salt, "base64"), 4096);
  assert.ok(verifier.startsWith(`SCRAM-SHA-256$4096:${salt}$`));
  const signature = createHmac("sha256", Buffer.from(verifier.split(":")[2], "base64"))
    .update(`n=user,r=rOprNGfwEbeRWgbNEkqO,r=${nonce},s=${salt},i=4096,c=biws,r=${nonce}`).digest("base64");
  assert.equal(signature, "6rriTRBi23WpRR/wtup+mMhUZUn/dB5nLTJRsjl95G4=");
});

Deno.test("passwords go through SASLprep, unless it refuses them", async () => {
  assert.ok(await matchesVerifier("\u2168", await makeVerifier("I\u00ADX")));
  assert.ok(await matchesVerifier("é\u0007", await makeVerifier("é\u0007")));
  assert.ok(!await matchesVerifier("e\u0301\u0007", await makeVerifier("é\u0007")));
});

Deno.test("of two first starts, one makes the password, and it is stored privately as a verifier", async () => {
  using folder = dataFolder();
  const starts = await Promise.all([folder.open(), folder.open()]);
  const [password, ...others] = starts.flatMap(({ generatedPassword }) => generatedPassword ?? []);
  assert.deepEqual(others, []);
  const later = await folder.open();
  assert.equal(later.generatedPassword, undefined);
  assert.deepEqual(await later.checkPassword("admin", password), { name: "admin", roles: ["admin"] });
  assert.equal(await later.checkPassword("nobody", password), undefined);
  const { token } = later.startSession("admin", 0);
  const stored = Buffer.from(Deno.readFileSync(`${folder.path}/accounts.db`));
  assert.ok(!stored.includes(password) && !stored.includes(token));
  assert.deepEqual([folder.path, `${folder.path}/accounts.db`].map((path) => Deno.statSync(path).mode! & 0o777), [
    0o700,
    0o600,
  ]);
});

Deno.test("a different admin password replaces the old one and ends its sessions, in every process", async () => {
  using folder = dataFolder();
  const first = await folder.open("one");
  const { token } = first.startSession("admin", 0);
  assert.equal((await folder.open("one")).passwordWasReset, false);
  assert.ok(first.checkSession(token, 0) && await first.checkPassword("admin", "one"));
  assert.equal((await folder.open("two")).passwordWasReset, true);
  assert.equal(first.checkSession(token, 0), undefined);
  assert.equal(await first.checkPassword("admin", "one"), undefined);
  assert.ok(await first.checkPassword("admin", "two"));
  await assert.rejects(folder.open(""), /is empty/);
});

Deno.test("a user's oldest session gives way past the cap", async () => {
  using folder = dataFolder();
  const accounts = await folder.open("one");
  const tokens = Array.from({ length: LIMITS.sessionsPerUser + 1 }, () => accounts.startSession("admin", 0).token);
  assert.deepEqual(tokens.filter((token) => !accounts.checkSession(token, 0)), [tokens[0]]);
});

Deno.test("a file from a newer version is refused", async () => {
  using folder = dataFolder();
  await folder.open("one");
  const database = new DatabaseSync(`${folder.path}/accounts.db`);
  database.exec("PRAGMA user_version = 99");
  database.close();
  await assert.rejects(folder.open("one"), /newer Samovar/);
});
