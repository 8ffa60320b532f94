import type { Clock } from "../../engine/clock.ts";
import { formatDuration } from "../../engine/duration.ts";
import { quoted, SamovarError } from "../../engine/errors.ts";
import type { NewTokenResponse, TokenJson } from "../../wire/accounts.ts";
import { LIMITS } from "../limits.ts";
import type { AccountsDatabase } from "./database.ts";
import type { Identity } from "./identity.ts";
import { checkLabel } from "./names.ts";
import { fingerprint, randomSecret } from "./secrets.ts";
import type { Users } from "./users.ts";

export interface NewToken {
  readonly name: string;
  readonly user: string;
  readonly read?: readonly string[];
  readonly ingest?: readonly string[];
  /** In milliseconds. */
  readonly expiresIn?: number;
}

type TokenRow = {
  id: string;
  user: string;
  name: string;
  scope: string | null;
  created_at: number;
  expires_at: number | null;
};

/** API tokens. Each acts for a user, and never with more than that user may do at the time. */
export class Tokens {
  constructor(
    private readonly database: AccountsDatabase,
    private readonly users: Users,
    private readonly clock: Clock,
  ) {}

  /** Everyone's, unless a user is named. */
  list(user?: string): TokenJson[] {
    const sql = "SELECT * FROM tokens WHERE user = coalesce(?, user) ORDER BY user, name";
    return this.database.all<TokenRow>(sql, user ?? null).map(jsonOf);
  }

  create({ name, user, read, ingest, expiresIn }: NewToken): NewTokenResponse {
    checkLabel("a token", name);
    if (expiresIn !== undefined && !(expiresIn >= 1 && expiresIn <= LIMITS.tokenMs)) {
      throw new SamovarError("invalid_request", `A token expires within 1ms to ${formatDuration(LIMITS.tokenMs)}`);
    }
    // The prefix lets a scanner of secrets know one.
    const token = `samovar_${randomSecret()}`, now = Math.floor(this.clock.now());
    const row: TokenRow = {
      id: randomSecret(6),
      user,
      name,
      scope: read || ingest ? scopeText(read, ingest) : null,
      created_at: now,
      expires_at: expiresIn === undefined ? null : Math.floor(now + expiresIn),
    };
    this.database.change(() => {
      const others = this.list(this.users.named(user).name);
      if (others.some((other) => other.name === name)) {
        throw new SamovarError(
          "conflict",
          `${quoted(user)} already has a token ${quoted(name)}; revoke it or choose another name`,
        );
      }
      if (others.length >= LIMITS.tokensPerUser) {
        throw new SamovarError("limit_exceeded", `A user may have at most ${LIMITS.tokensPerUser} tokens`);
      }
      this.database.run(
        "INSERT INTO tokens (token_hash, id, user, name, scope, created_at, expires_at) VALUES (?, ?, ?, ?, ?, ?, ?)",
        fingerprint(token),
        ...Object.values(row),
      );
    });
    return { ...jsonOf(row), token };
  }

  /** Anyone's, unless a user is named. */
  revoke(id: string, user?: string): void {
    const sql = "DELETE FROM tokens WHERE id = ? AND user = coalesce(?, user)";
    if (this.database.change(() => this.database.run(sql, id, user ?? null))) return;
    throw new SamovarError("not_found", "There is no token with that id");
  }

  check(token: string): Identity | undefined {
    const row = this.database.get<TokenRow>("SELECT * FROM tokens WHERE token_hash = ?", fingerprint(token));
    const user = row && this.users.find(row.user), expiresAt = row?.expires_at ?? Infinity;
    if (!user || expiresAt <= this.clock.now()) return undefined;
    const owner = { name: user.name, roles: user.roles };
    const caller = row.scope ? { name: user.name, roles: [], scope: { ...JSON.parse(row.scope), owner } } : owner;
    return { caller, token, isApiToken: true, expiresAt };
  }
}

function scopeText(read: readonly string[] = [], ingest: readonly string[] = []): string {
  const names = [...read, ...ingest];
  if (names.length === 0 || names.length > LIMITS.namesPerToken) {
    const message = `A limited token names 1 to ${LIMITS.namesPerToken} services to read or endpoints to ingest to`;
    throw new SamovarError("invalid_request", message);
  }
  for (const name of names) checkLabel("a service or endpoint", name);
  return JSON.stringify({ read, ingest });
}

function jsonOf({ id, name, user, scope, created_at, expires_at }: TokenRow): TokenJson {
  const expiry = expires_at === null ? {} : { expiresAt: new Date(expires_at).toISOString() };
  return { id, name, user, ...JSON.parse(scope ?? "{}"), createdAt: new Date(created_at).toISOString(), ...expiry };
}
