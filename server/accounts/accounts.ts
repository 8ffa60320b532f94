import { createHmac, randomBytes } from "node:crypto";
import type { DatabaseSync, StatementSync } from "node:sqlite";
import { LRUCache } from "lru-cache";
import { SamovarError } from "../../engine/errors.ts";
import type { Caller } from "../../services/api.ts";
import { LIMITS } from "../limits.ts";
import { inTransaction, openAccountsDatabase } from "./database.ts";
import { DECOY_VERIFIER, makeVerifier, matchesVerifier } from "./scram.ts";
import { fingerprint, randomSecret } from "./secrets.ts";

export const ADMIN = "admin";

export interface AccountsOptions {
  dataDirectory: string;
  /** Becomes the password of `admin`, replacing a different one. Default: the stored one, or else a random one. */
  adminPassword?: string;
}

export interface Session {
  readonly token: string;
  readonly expiresAt: number;
}

type UserRow = { name: string; verifier: string; roles: string };

/** Users and their sessions. Every check reads the file, so a change made by another process holds at once. */
export class Accounts {
  /** Set only on the start that made it up. */
  generatedPassword?: string;
  /** This start replaced the password of `admin`. */
  passwordWasReset = false;

  readonly #database: DatabaseSync;
  readonly #userByName: StatementSync;
  readonly #userBySession: StatementSync;
  readonly #cacheKey = randomBytes(32);
  /** Checks that succeeded or are under way. */
  readonly #checks = new LRUCache<string, Promise<boolean>>({ max: 1000 });

  private constructor(database: DatabaseSync) {
    this.#database = database;
    this.#userByName = database.prepare("SELECT * FROM users WHERE name = ?");
    this.#userBySession = database.prepare(
      "SELECT users.* FROM sessions JOIN users ON name = user WHERE token_hash = ? AND expires_at > ?",
    );
  }

  static async open({ dataDirectory, adminPassword }: AccountsOptions): Promise<Accounts> {
    if (adminPassword === "") {
      throw new SamovarError("invalid_request", "SAMOVAR_ADMIN_PASSWORD is empty; give it a password or unset it");
    }
    const accounts = new Accounts(openAccountsDatabase(dataDirectory));
    try {
      await accounts.#ensureAdmin(adminPassword);
    } catch (error) {
      accounts.close();
      throw error;
    }
    return accounts;
  }

  async #ensureAdmin(given: string | undefined): Promise<void> {
    if (!this.#user(ADMIN)) {
      const password = given ?? randomSecret(12);
      // Another process may get there first, and then its password stands.
      const { changes } = this.#database.prepare("INSERT OR IGNORE INTO users VALUES (?, ?, ?)")
        .run(ADMIN, await makeVerifier(password), JSON.stringify([ADMIN]));
      if (changes && given === undefined) this.generatedPassword = password;
    }
    if (given === undefined || await this.checkPassword(ADMIN, given)) return;
    const verifier = await makeVerifier(given);
    inTransaction(this.#database, () => {
      this.#database.prepare("UPDATE users SET verifier = ? WHERE name = ?").run(verifier, ADMIN);
      this.#database.prepare("DELETE FROM sessions WHERE user = ?").run(ADMIN);
    });
    this.passwordWasReset = true;
  }

  /** The user, if the password is theirs. An unknown name takes as long as a wrong password. */
  async checkPassword(name: string, password: string): Promise<Caller | undefined> {
    const user = this.#user(name);
    const verifier = user?.verifier ?? DECOY_VERIFIER;
    const key = createHmac("sha256", this.#cacheKey).update(JSON.stringify([name, verifier, password])).digest("hex");
    const check = this.#checks.get(key) ?? matchesVerifier(password, verifier);
    this.#checks.set(key, check);
    if (await check) return callerOf(user);
    this.#checks.delete(key);
  }

  startSession(name: string, now: number): Session {
    const session = { token: randomSecret(), expiresAt: now + LIMITS.sessionMs };
    inTransaction(this.#database, () => {
      this.#database.prepare("INSERT INTO sessions VALUES (?, ?, ?)")
        .run(fingerprint(session.token), name, session.expiresAt);
      this.#database.prepare(
        `DELETE FROM sessions WHERE expires_at <= ?
         OR rowid IN (SELECT rowid FROM sessions WHERE user = ? ORDER BY rowid DESC LIMIT -1 OFFSET ?)`,
      ).run(now, name, LIMITS.sessionsPerUser);
    });
    return session;
  }

  checkSession(token: string, now: number): Caller | undefined {
    return callerOf(this.#userBySession.get(fingerprint(token), now) as UserRow | undefined);
  }

  endSession(token: string): void {
    this.#database.prepare("DELETE FROM sessions WHERE token_hash = ?").run(fingerprint(token));
  }

  close(): void {
    this.#database.close();
  }

  #user(name: string): UserRow | undefined {
    return this.#userByName.get(name) as UserRow | undefined;
  }
}

export function openAccounts(options: AccountsOptions): Promise<Accounts> {
  return Accounts.open(options);
}

function callerOf(user: UserRow | undefined): Caller | undefined {
  return user && { name: user.name, roles: JSON.parse(user.roles) };
}
