import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { SamovarError } from "../engine/errors.ts";
import type { Log } from "../engine/log.ts";
import { Accounts } from "../server/accounts/accounts.ts";
import { ADMIN } from "../server/accounts/users.ts";
import { Host } from "../services/host.ts";
import { dataFolderOf } from "../services/project/files.ts";
import { Project } from "../services/project/project.ts";
import { claimDataFolder } from "../services/stream_data.ts";
import type { ReplayResponse } from "../wire/http.ts";
import { martOf } from "./data_folder.ts";
import type { FolderOptions } from "./folder_source.ts";
import { localUser } from "./local_user.ts";
import { noteServerAddress, serverAddress } from "./server_address.ts";
import { call, type Remote, remoteOf, type RemoteOptions } from "./server_client.ts";
import { printLines } from "./terminal.ts";

/** How long to wait for a server that holds the data folder and does not listen yet. */
const STARTING_MS = 30_000;

export async function replay(service: string, options: FolderOptions & RemoteOptions, log: Log): Promise<number> {
  const remote = remoteOf(options, log);
  const { replayed, left } = remote ? await ask(remote, service) : await replayLocally(service, options, log);
  await printLines([`Replayed ${replayed} message${replayed === 1 ? "" : "s"}`]);
  if (left) log("warn", `${left} entries stay in system.rejected, because they cannot be sent again as messages`);
  return 0;
}

function ask(remote: Remote, service: string): Promise<ReplayResponse> {
  const path = `api/services/${encodeURIComponent(service)}/replay`;
  return call<ReplayResponse>(remote, path, { expects: ["replayed", "left"] });
}

async function replayLocally(service: string, options: FolderOptions, log: Log): Promise<ReplayResponse> {
  const directory = resolve(options.dir ?? "."), dataDirectory = dataFolderOf(directory, options.data);
  if (!existsSync(dataDirectory)) {
    throw new SamovarError("not_found", `There is no data folder ${dataDirectory}; name it with --dir or --data`);
  }
  for (const end = Date.now() + STARTING_MS;; await sleep(100)) {
    let claim;
    try {
      claim = claimDataFolder(dataDirectory);
    } catch (error) {
      if (!(error instanceof SamovarError) || Date.now() > end) throw error;
      const url = await serverAddress(dataDirectory);
      if (url) return await askAsOwner(url, service, dataDirectory);
      continue;
    }
    using _claim = claim;
    await noteServerAddress(dataDirectory);
    const project = await Project.open(directory, { variables: options.var, data: options.data });
    return await replayAlone(service, project, dataDirectory, log);
  }
}

/** Whoever can write the accounts can make an admin's session, so no password is asked for. */
async function askAsOwner(url: URL, service: string, dataDirectory: string): Promise<ReplayResponse> {
  const accounts = new Accounts(dataDirectory), { token } = accounts.startSession(accounts.firstAdmin());
  try {
    // The address is this machine's, and held by the folder's server. Its certificate is made out to a public name.
    return await ask({ url, authorization: `Bearer ${token}`, trust: { rejectUnauthorized: false } }, service);
  } finally {
    accounts.endSession(token);
    accounts.close();
  }
}

/** Runs the streams for a moment, as their server would. What they do not finish stays in their spools. */
async function replayAlone(
  service: string,
  project: Project,
  dataDirectory: string,
  log: Log,
): Promise<ReplayResponse> {
  await using parts = new AsyncDisposableStack();
  const mart = parts.use(martOf(project, dataDirectory, log));
  const host = await Host.open({ project, dataDirectory, log, listener: mart.listener, mart, loopbackOnly: true });
  parts.defer(() => host.stop());
  await host.serve();
  return await host.replay(service, { name: localUser(), roles: [ADMIN] });
}
