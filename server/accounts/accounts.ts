import { Buffer } from "node:buffer";
import { type Clock, systemClock } from "../../engine/clock.ts";
import { SamovarError } from "../../engine/errors.ts";
import { LIMITS } from "../limits.ts";
import { AccountsDatabase } from "./database.ts";
import type { Identity } from "./identity.ts";
import { OwnDashboards } from "./own_dashboards.ts";
import { decoyVerifier, makeVerifier, matchesVerifier } from "./scram.ts";
import { fingerprint, randomSecret } from "./secrets.ts";
import { Tokens } from "./tokens.ts";
import { ADMIN, Users } from "./users.ts";
import { Watchers } from "./watchers.ts";

export interface AccountsOptions {
  dataDirectory: string;
  /** Becomes the password of `admin`, replacing a different one. Default: the stored one, or else a random one. */
  adminPassword?: string;
  clock?: Clock;
}

export interface Session {
  readonly token: string;
  readonly expiresAt: number;
}

/** Users, sessions and tokens. Every check reads the file, so a change made by another process holds at once. */
export class Accounts {
  /** Set only on the start that made it up. */
  generatedPassword?: string;
  /** This start replaced the password of `admin`. */
  passwordWasReset = false;

  readonly users: Users;
  readonly tokens: Tokens;
  readonly dashboards: OwnDashboards;
  readonly #database: AccountsDatabase;
  readonly #watchers: Watchers;
  readonly #clock: Clock;

  constructor(dataDirectory: string, clock: Clock = systemClock) {
    this.#database = new AccountsDatabase(dataDirectory, () => this.#watchers.review());
    this.#watchers = new Watchers(clock, () => this.#database.version(), (identity) => this.#whyEnded(identity));
    this.#clock = clock;
    this.users = new Users(this.#database);
    this.tokens = new Tokens(this.#database, this.users, clock);
    this.dashboards = new OwnDashboards(this.#database);
  }

  /** The first call creates `admin`. Later ones leave it removed, if it was. */
  async ensureAdmin(given: string | undefined): Promise<void> {
    if (given === "") {
      throw new SamovarError("invalid_request", "SAMOVAR_ADMIN_PASSWORD is empty; give it a password or unset it");
    }
    const database = this.#database;
    if (!database.get("SELECT 1 FROM facts WHERE name = 'served'")) {
      const password = given ?? randomSecret(12), verifier = await makeVerifier(password);
      // Another process may get there first, and then its password stands.
      database.change(() => {
        const isCreated = database.run("INSERT OR IGNORE INTO facts VALUES ('served', '')") &&
          database.run("INSERT OR IGNORE INTO users VALUES (?, ?, ?)", ADMIN, verifier, JSON.stringify([ADMIN]));
        if (isCreated && given === undefined) this.generatedPassword = password;
      });
    }
    const admin = this.users.find(ADMIN);
    if (given === undefined || !admin || await matchesVerifier(given, admin.verifier)) return;
    this.users.setVerifier(ADMIN, await makeVerifier(given));
    this.passwordWasReset = true;
  }

  /** For an unknown name, one that looks as real and matches no password. */
  verifierOf(name: string): string {
    const { value } = this.#database.get<{ value: string }>("SELECT value FROM facts WHERE name = 'decoy key'")!;
    const decoy = decoyVerifier(name, Buffer.from(value, "hex"));
    return this.users.find(name)?.verifier ?? decoy;
  }

  /** Checks no credentials: `SignIns` does. */
  identityOf(name: string): Identity | undefined {
    const user = this.users.find(name);
    return user && { caller: { name, roles: user.roles }, verifier: user.verifier };
  }

  firstAdmin(): Identity {
    const names = this.users.holdersOf(ADMIN);
    return this.identityOf(names.includes(ADMIN) ? ADMIN : names[0])!;
  }

  startSession(identity: Identity): Session {
    const database = this.#database, now = this.#clock.now(), { name } = identity.caller;
    const session = { token: randomSecret(), expiresAt: now + LIMITS.sessionMs };
    database.change(() => {
      this.requireCurrent(identity);
      database.run("INSERT INTO sessions VALUES (?, ?, ?)", fingerprint(session.token), name, session.expiresAt);
      database.run(
        `DELETE FROM sessions WHERE expires_at <= ?
         OR rowid IN (SELECT rowid FROM sessions WHERE user = ? ORDER BY rowid DESC LIMIT -1 OFFSET ?)`,
        now,
        name,
        LIMITS.sessionsPerUser,
      );
    });
    return session;
  }

  /** Whose session or API token this is, while it lasts. */
  checkToken(token: string): Identity | undefined {
    const session = this.#database.get<{ user: string; expires_at: number }>(
      "SELECT * FROM sessions WHERE token_hash = ? AND expires_at > ?",
      fingerprint(token),
      this.#clock.now(),
    );
    if (!session) return this.tokens.check(token);
    const caller = this.identityOf(session.user)?.caller;
    return caller && { caller, token, expiresAt: session.expires_at };
  }

  endSession(token: string): void {
    this.#database.change(() => this.#database.run("DELETE FROM sessions WHERE token_hash = ?", fingerprint(token)));
  }

  /**
   * Calls back, once and never before returning, when the user, one of their roles, or the password or token that they
   * showed is gone: at once for a change made here, and within a moment for one made by another process.
   * The returned function ends the watch.
   */
  watch(identity: Identity, onEnd: (reason: SamovarError) => void): () => void {
    return this.#watchers.add(identity, onEnd);
  }

  /** Throws what `watch` would call back with. */
  requireCurrent(identity: Identity): void {
    const reason = this.#whyEnded(identity);
    if (reason) throw reason;
  }

  close(): void {
    this.#watchers.clear();
    this.#database.close();
  }

  #whyEnded({ caller, token, verifier }: Identity): SamovarError | undefined {
    const current = token === undefined ? this.identityOf(caller.name) : this.checkToken(token);
    if (!current || current.verifier !== verifier) {
      return new SamovarError("unauthenticated", "These credentials are no longer valid; sign in again");
    }
    const [had, has] = [caller, current.caller].map((each) => (each.scope?.owner ?? each).roles);
    if (had.every((role) => has.includes(role))) return undefined;
    return new SamovarError("unauthenticated", "A role was taken from this user; connect again");
  }
}

/** For a server, which needs an administrator. */
export async function openAccounts({ dataDirectory, adminPassword, clock }: AccountsOptions): Promise<Accounts> {
  const accounts = new Accounts(dataDirectory, clock);
  try {
    await accounts.ensureAdmin(adminPassword);
  } catch (error) {
    accounts.close();
    throw error;
  }
  return accounts;
}
