import { didYouMean, quoted, SamovarError } from "../../engine/errors.ts";
import type { NewUserRequest, RoleJson } from "../../wire/accounts.ts";
import type { UserJson } from "../../wire/http.ts";
import { LIMITS } from "../limits.ts";
import type { AccountsDatabase } from "./database.ts";
import { checkLabel, checkUserName } from "./names.ts";
import { makeVerifier } from "./scram.ts";

/** The first user, and the role that may do everything. */
export const ADMIN = "admin";
const BUILT_IN_ROLES = [ADMIN, "operations"];

type UserRow = { name: string; verifier: string; roles: string };

/** A role is only a name that users hold and that services list. */
export class Users {
  constructor(private readonly database: AccountsDatabase) {}

  list(): UserJson[] {
    return this.database.all<UserRow>("SELECT * FROM users ORDER BY name")
      .map(({ name, roles }) => ({ name, roles: JSON.parse(roles) }));
  }

  find(name: string): (UserJson & { verifier: string }) | undefined {
    const row = this.database.get<UserRow>("SELECT * FROM users WHERE name = ?", name);
    return row?.name === name ? { name, roles: JSON.parse(row.roles), verifier: row.verifier } : undefined;
  }

  named(name: string): UserJson {
    const user = this.find(name);
    if (user) return { name, roles: user.roles };
    const suggestion = didYouMean(name, this.list().map((each) => each.name));
    throw new SamovarError("not_found", `There is no user ${quoted(name)}${suggestion}`);
  }

  holdersOf(role: string): string[] {
    return this.list().filter(({ roles }) => roles.includes(role)).map(({ name }) => name);
  }

  roles(): RoleJson[] {
    const holders = new Map<string, string[]>(BUILT_IN_ROLES.map((role) => [role, []]));
    for (const { name, roles } of this.list()) for (const role of roles) holders.getOrInsert(role, []).push(name);
    return [...holders].map(([name, users]) => ({ name, users }));
  }

  async add({ name, password, roles = [] }: NewUserRequest): Promise<UserJson> {
    checkUserName(name);
    const verifier = await verifierFor(password), folded = name.normalize().toLowerCase();
    return this.database.change(() => {
      const twin = this.list().find((user) => user.name.normalize().toLowerCase() === folded);
      if (twin) throw new SamovarError("conflict", `There is already a user ${quoted(twin.name)}`);
      this.database.run("INSERT INTO users VALUES (?, ?, '[]')", name, verifier);
      return this.#setRoles(name, () => name === ADMIN ? [ADMIN, ...roles] : roles);
    });
  }

  /** With their sessions and tokens. */
  remove(name: string): void {
    this.database.change(() => {
      this.#setRoles(name, () => []);
      this.database.run("DELETE FROM users WHERE name = ?", name);
    });
  }

  async setPassword(name: string, password: string): Promise<void> {
    this.setVerifier(name, await verifierFor(password));
  }

  /** Ends the user's sessions. Their API tokens stay. */
  setVerifier(name: string, verifier: string): void {
    this.database.change(() => {
      this.named(name);
      this.database.run("UPDATE users SET verifier = ? WHERE name = ?", verifier, name);
      this.database.run("DELETE FROM sessions WHERE user = ?", name);
    });
  }

  grant(name: string, role: string): UserJson {
    return this.#setRoles(name, (roles) => [...roles, role]);
  }

  revoke(name: string, role: string): UserJson {
    return this.#setRoles(name, (roles) => {
      if (roles.includes(role)) return roles.filter((each) => each !== role);
      throw new SamovarError("not_found", `${quoted(name)} has no role ${quoted(role)}${didYouMean(role, roles)}`);
    });
  }

  /** Takes the role from everyone. */
  removeRole(role: string): void {
    this.database.change(() => {
      const names = this.holdersOf(role);
      if (names.length === 0) throw new SamovarError("not_found", `Nobody has the role ${quoted(role)}`);
      for (const name of names) this.revoke(name, role);
    });
  }

  #setRoles(name: string, change: (roles: readonly string[]) => readonly string[]): UserJson {
    return this.database.change(() => {
      const before = this.named(name).roles, roles = [...new Set(change(before))];
      for (const role of roles) checkLabel("a role", role);
      if (roles.length > LIMITS.rolesPerUser) {
        throw new SamovarError("limit_exceeded", `A user may have at most ${LIMITS.rolesPerUser} roles`);
      }
      if (before.includes(ADMIN) && !roles.includes(ADMIN) && this.holdersOf(ADMIN).length === 1) {
        throw new SamovarError(
          "conflict",
          `${quoted(name)} is the last user with the role admin; give it to another first`,
        );
      }
      this.database.run("UPDATE users SET roles = ? WHERE name = ?", JSON.stringify(roles), name);
      return { name, roles };
    });
  }
}

function verifierFor(password: string): Promise<string> {
  const { min, max } = LIMITS.passwordCharacters;
  if (password.length < min || password.length > max || /\p{Cc}/u.test(password)) {
    throw new SamovarError("invalid_request", `A password is one line of ${min} to ${max} characters`);
  }
  return makeVerifier(password);
}
