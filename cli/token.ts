import { parseDuration } from "../engine/duration.ts";
import { quoted, SamovarError } from "../engine/errors.ts";
import type { Log } from "../engine/log.ts";
import type { NewTokenResponse, TokenJson } from "../wire/accounts.ts";
import { accountsAt, type AccountsOptions, type Perform, printList } from "./accounts_source.ts";
import { type Format, UsageError } from "./arguments.ts";
import { printLines } from "./terminal.ts";

export interface CreateOptions extends AccountsOptions {
  for?: string;
  read?: string[];
  ingest?: string[];
  expiresIn?: string;
}

export async function create(name: string, options: CreateOptions, log: Log): Promise<void> {
  const expiresIn = options.expiresIn === undefined ? undefined : parseDuration(options.expiresIn);
  if (options.expiresIn !== undefined && !expiresIn) throw new UsageError("--expires-in takes a duration such as 30d");
  const request = { name, user: options.for, read: options.read, ingest: options.ingest, expiresIn };
  const perform = await accountsAt(options, log);
  const { token, id, user } = await perform<NewTokenResponse>({
    path: ["tokens"],
    request,
    expects: ["token"],
    local: ({ tokens }) => tokens.create({ ...request, user: options.for ?? "admin" }),
  });
  log("info", `Created the token ${id} for ${user}. It is shown only this once`);
  await printLines([token]);
}

export async function list(options: AccountsOptions & { format: Format }, log: Log): Promise<void> {
  const rows = (await tokensAt(await accountsAt(options, log))).map((token) => {
    const { id, name, user, createdAt, expiresAt = null } = token;
    const uses = (["read", "ingest"] as const).flatMap((use) => token[use]?.map((each) => `${use} ${each}`) ?? []);
    return [id, name, user, uses.join(", ") || "all that its user may", createdAt, expiresAt];
  });
  await printList(options.format, ["id", "name", "user", "may", "created", "expires"], rows);
}

export async function revoke(idOrName: string, options: AccountsOptions, log: Log): Promise<void> {
  const perform = await accountsAt(options, log);
  const found = (await tokensAt(perform)).filter(({ id, name }) => id === idOrName || name === idOrName);
  // Not quoted, since it may be the secret itself.
  if (found.length === 0) throw new SamovarError("not_found", "No token has that id or name; see samovar token list");
  if (found.length > 1) {
    const choices = found.map(({ id, user }) => `${id} (${user})`).join(", ");
    throw new SamovarError("ambiguous_name", `Several tokens are named ${quoted(idOrName)}; give an id: ${choices}`);
  }
  const [{ id, name, user }] = found;
  await perform({ method: "DELETE", path: ["tokens", id], local: ({ tokens }) => tokens.revoke(id) });
  await printLines([`Revoked the token ${name} of ${user}`]);
}

async function tokensAt(perform: Perform): Promise<TokenJson[]> {
  const { tokens } = await perform<{ tokens: TokenJson[] }>({
    method: "GET",
    path: ["tokens"],
    expects: ["tokens"],
    local: ({ tokens }) => ({ tokens: tokens.list() }),
  });
  return tokens;
}
