import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { createHmac } from "node:crypto";
import { DatabaseSync } from "node:sqlite";
import { ManualClock } from "../../tests/support/manual_clock.ts";
import { LIMITS } from "../limits.ts";
import { type Accounts, openAccounts } from "./accounts.ts";
import { makeVerifier, matchesVerifier } from "./scram.ts";
import { SignIns } from "./sign_ins.ts";

const password = "long enough";
const signInsOf = (accounts: Accounts) => new SignIns(accounts, new ManualClock(), () => {});
const callerOf = (accounts: Accounts, name: string, password: string) =>
  signInsOf(accounts).byPassword(name, password, "127.0.0.1").then(({ caller }) => caller, () => undefined);

function dataFolder() {
  const parent = Deno.makeTempDirSync();
  const path = `${parent}/data`;
  const opened: Accounts[] = [];
  const clock = new ManualClock();
  return {
    path,
    clock,
    async open(adminPassword?: string) {
      const accounts = await openAccounts({ dataDirectory: path, adminPassword, clock });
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
  assert.deepEqual(await callerOf(later, "admin", password), { name: "admin", roles: ["admin"] });
  assert.equal(await callerOf(later, "nobody", password), undefined);
  const { token } = later.startSession(later.firstAdmin());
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
  const { token } = first.startSession(first.firstAdmin());
  assert.equal((await folder.open("one")).passwordWasReset, false);
  assert.ok(first.checkToken(token) && await callerOf(first, "admin", "one"));
  assert.equal((await folder.open("two")).passwordWasReset, true);
  assert.equal(first.checkToken(token), undefined);
  assert.equal(await callerOf(first, "admin", "one"), undefined);
  assert.ok(await callerOf(first, "admin", "two"));
  await assert.rejects(folder.open(""), /is empty/);
});

Deno.test("a user's oldest session gives way past the cap", async () => {
  using folder = dataFolder();
  const accounts = await folder.open("one");
  const tokens = Array.from(
    { length: LIMITS.sessionsPerUser + 1 },
    () => accounts.startSession(accounts.firstAdmin()).token,
  );
  assert.deepEqual(tokens.filter((token) => !accounts.checkToken(token)), [tokens[0]]);
});

Deno.test("a file from a newer version is refused", async () => {
  using folder = dataFolder();
  await folder.open("one");
  const database = new DatabaseSync(`${folder.path}/accounts.db`);
  database.exec("PRAGMA user_version = 99");
  database.close();
  await assert.rejects(folder.open("one"), /newer Samovar/);
});

Deno.test("accounts of the first format keep their users, and gain tokens", async () => {
  using folder = dataFolder();
  await folder.open("one");
  const database = new DatabaseSync(`${folder.path}/accounts.db`);
  database.exec("DROP TABLE tokens; DROP TABLE facts; DROP TABLE dashboards; PRAGMA user_version = 1");
  database.close();
  const accounts = await folder.open();
  assert.ok(!accounts.generatedPassword && await callerOf(accounts, "admin", "one"));
  const { token } = accounts.tokens.create({ name: "t", user: "admin" });
  assert.ok(
    accounts.checkToken(token) && !Buffer.from(Deno.readFileSync(`${folder.path}/accounts.db`)).includes(token),
  );
});

Deno.test("the last admin stays, and a removed admin does not come back", async () => {
  using folder = dataFolder();
  const { users } = await folder.open("one");
  const removals = [() => users.remove("admin"), () => users.revoke("admin", "admin"), () => users.removeRole("admin")];
  for (const remove of removals) assert.throws(remove, /last user with the role admin/);
  await users.add({ name: "ana", password, roles: ["admin"] });
  assert.throws(removals[2], /last user/);
  assert.deepEqual(users.holdersOf("admin"), ["admin", "ana"]);
  users.remove("admin");
  const later = await folder.open("one");
  assert.deepEqual(later.users.list(), [{ name: "ana", roles: ["admin"] }]);
  assert.equal(later.firstAdmin().caller.name, "ana");
});

Deno.test("bad names and passwords are refused and store nothing, and odd names are only names", async () => {
  using folder = dataFolder();
  const accounts = await folder.open("one"), { users, tokens } = accounts;
  for (const name of ["", "a:b", "..", "a/b", " a", "a\0", "x".repeat(64)]) {
    await assert.rejects(users.add({ name, password }), /A user's name/);
  }
  await assert.rejects(users.add({ name: "Admin", password }), /already a user "admin"/);
  await assert.rejects(users.add({ name: "ana", password: "short" }), /8 to 1000/);
  await assert.rejects(users.add({ name: "ana", password, roles: ["a\n"] }), /name of a role/);
  assert.throws(() => tokens.create({ name: "t", user: "admin", read: [] }), /A limited token names/);
  assert.throws(() => tokens.create({ name: "t", user: "admin", expiresIn: 1e300 }), /expires within/);
  assert.throws(() => tokens.create({ name: "t", user: "amin" }), /did you mean "admin"/);
  assert.deepEqual([users.list().length, tokens.list()], [1, []]);
  for (const name of ["__proto__", "jürgen@plant.example"]) {
    await users.add({ name, password, roles: ["constructor"] });
    assert.deepEqual(await callerOf(accounts, name, password), { name, roles: ["constructor"] });
  }
  assert.equal(await callerOf(accounts, "__proto__\0x", password), undefined);
});

Deno.test("an unknown name has a SCRAM salt of its own, which lasts through a restart", async () => {
  using folder = dataFolder();
  const [first, second] = [signInsOf(await folder.open("one")), signInsOf(await folder.open("one"))];
  assert.deepEqual(first.scramChallenge("nobody"), second.scramChallenge("nobody"));
  assert.notEqual(first.scramChallenge("nobody").salt, first.scramChallenge("noone").salt);
  assert.equal(first.scramChallenge("nobody").iterations, first.scramChallenge("admin").iterations);
});

Deno.test("a watch ends with just what it rests on, whichever process removes that", async () => {
  using folder = dataFolder();
  const server = await folder.open("one");
  for (const { users, tokens } of [server, await folder.open("one")]) {
    await users.add({ name: "ana", password, roles: ["a"] });
    const ended: string[] = [];
    const token = (name: string, more = {}) => tokens.create({ name, user: "ana", read: ["x"], ...more });
    const watch = (name: string, token?: string) =>
      server.watch(token ? server.checkToken(token)! : server.identityOf("ana")!, () => ended.push(name));
    const after = async (change: () => unknown) => {
      await change();
      await folder.clock.advance(LIMITS.revocationMs);
      return ended.splice(0);
    };
    const revoked = token("revoked"), kept = token("kept");
    watch("password");
    watch("left")();
    watch("session", server.startSession(server.identityOf("ana")!).token);
    watch("revoked", revoked.token);
    watch("kept", kept.token);
    watch("expiring", token("expiring", { expiresIn: 60_000 }).token);
    assert.deepEqual(await after(() => users.grant("ana", "b")), []);
    assert.deepEqual(await after(() => tokens.revoke(revoked.id)), ["revoked"]);
    assert.deepEqual(await after(() => folder.clock.jump(60_000)), ["expiring"]);
    assert.deepEqual(await after(() => users.setPassword("ana", password)), ["password", "session"]);
    assert.deepEqual(await after(() => users.revoke("ana", "a")), ["kept"]);
    watch("user", kept.token);
    assert.deepEqual(await after(() => users.remove("ana")), ["user"]);
    assert.deepEqual(tokens.list(), []);
  }
});
