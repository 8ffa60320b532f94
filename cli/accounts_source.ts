import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { batchOf } from "../engine/batch.ts";
import { SamovarError } from "../engine/errors.ts";
import type { Log } from "../engine/log.ts";
import { Accounts } from "../server/accounts/accounts.ts";
import { ACCOUNTS_FILE } from "../server/accounts/database.ts";
import { dataFolderOf } from "../services/project/files.ts";
import type { Format } from "./arguments.ts";
import { createDataFolder } from "./data_folder.ts";
import { resultWriter } from "./result_writer.ts";
import { call, type CallOptions, remoteOf, type RemoteOptions } from "./server_client.ts";

export interface AccountsOptions extends RemoteOptions {
  dir?: string;
  data?: string;
}

/** One thing to do, both as a server's route and on a data folder. */
export interface Operation<Answer> extends CallOptions<Answer> {
  /** The parts below `/api`. */
  readonly path: readonly string[];
  local(accounts: Accounts): Answer | Promise<Answer>;
}

export type Perform = <Answer>(operation: Operation<Answer>) => Promise<Answer>;

/** Whoever can write a data folder is its admin. A server that is running on it sees each change at once. */
export async function accountsAt(options: AccountsOptions, log: Log, { create = false } = {}): Promise<Perform> {
  const remote = remoteOf(options, log);
  if (remote) return (operation) => call(remote, `api/${operation.path.map(encodeURIComponent).join("/")}`, operation);

  const directory = resolve(options.dir ?? "."), dataDirectory = dataFolderOf(directory, options.data);
  if (!existsSync(join(dataDirectory, ACCOUNTS_FILE))) {
    // In a folder that is no project, a new user would quietly be of no use.
    const isMeant = options.data !== undefined ||
      existsSync(options.dir === undefined ? join(directory, "samovar.yaml") : directory);
    if (!create || !isMeant) {
      throw new SamovarError("not_found", `There are no accounts in ${dataDirectory}; use --dir, --data or --url`);
    }
    await createDataFolder(dataDirectory, log);
    log("info", `Keeping new accounts in ${dataDirectory}`);
  }
  return async ({ local }) => {
    const accounts = new Accounts(dataDirectory);
    try {
      return await local(accounts);
    } finally {
      accounts.close();
    }
  };
}

export async function printList(format: Format, columns: readonly string[], rows: (string | null)[][]): Promise<void> {
  const fields = columns.map((name) => ({ name, type: "string" as const })), writer = resultWriter(format, fields);
  await writer.rows(batchOf(fields, rows));
  await writer.end();
}
