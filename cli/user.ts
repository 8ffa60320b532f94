import type { Log } from "../engine/log.ts";
import type { UserJson } from "../wire/http.ts";
import { accountsAt, type AccountsOptions, printList } from "./accounts_source.ts";
import type { Format } from "./arguments.ts";
import { readNewPassword } from "./new_password.ts";
import { printLines } from "./terminal.ts";

export async function list(options: AccountsOptions & { format: Format }, log: Log): Promise<void> {
  const perform = await accountsAt(options, log);
  const { users } = await perform<{ users: UserJson[] }>({
    method: "GET",
    path: ["users"],
    expects: ["users"],
    local: ({ users }) => ({ users: users.list() }),
  });
  await printList(options.format, ["name", "roles"], users.map(({ name, roles }) => [name, roles.join(", ")]));
}

export async function add(name: string, options: AccountsOptions & { role?: string[] }, log: Log): Promise<void> {
  const perform = await accountsAt(options, log, { create: true });
  const request = { name, password: await readNewPassword(name), roles: options.role };
  const user = await perform({ path: ["users"], request, local: ({ users }) => users.add(request) });
  await printLines([`Added ${name}, with ${rolesOf(user)}`]);
}

export async function remove(name: string, options: AccountsOptions, log: Log): Promise<void> {
  const perform = await accountsAt(options, log);
  await perform({ method: "DELETE", path: ["users", name], local: ({ users }) => users.remove(name) });
  await printLines([`Removed ${name}`]);
}

export async function password(name: string, options: AccountsOptions, log: Log): Promise<void> {
  const perform = await accountsAt(options, log), password = await readNewPassword(name);
  await perform({
    method: "PUT",
    path: ["users", name, "password"],
    request: { password },
    local: ({ users }) => users.setPassword(name, password),
  });
  await printLines([`Changed the password of ${name}`]);
}

export async function changeRole(
  change: "grant" | "revoke",
  { name, role }: { name: string; role: string },
  options: AccountsOptions,
  log: Log,
): Promise<void> {
  const perform = await accountsAt(options, log);
  const user = await perform({
    method: change === "grant" ? "PUT" : "DELETE",
    path: ["users", name, "roles", role],
    local: ({ users }) => users[change](name, role),
  });
  await printLines([`${name} now has ${rolesOf(user)}`]);
}

function rolesOf({ roles }: UserJson): string {
  return roles.length === 0 ? "no roles" : `the role${roles.length > 1 ? "s" : ""} ${roles.join(", ")}`;
}
