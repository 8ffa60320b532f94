import { once } from "node:events";
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { messageOf } from "../engine/errors.ts";
import type { Log } from "../engine/log.ts";
import { openAccounts, startServer } from "../server/mod.ts";
import { requireProtection } from "../services/exposure.ts";
import { Host } from "../services/host.ts";
import { dataFolderOf } from "../services/project/files.ts";
import { Project } from "../services/project/project.ts";
import { claimDataFolder } from "../services/stream_data.ts";
import type { Assignments } from "./arguments.ts";
import { readServerTls, type TlsOptions } from "./certificates.ts";
import { createDataFolder, martOf } from "./data_folder.ts";
import { noteServerAddress } from "./server_address.ts";
import { stopSignal } from "./signals.ts";
import { ignoreClosedOutput, printLines } from "./terminal.ts";

export interface ServeOptions extends TlsOptions {
  host: string;
  port: number;
  pgPort: number;
  behindTlsProxy?: boolean;
  cors?: string[];
  data?: string;
  var?: Assignments;
}

const EXAMPLES = fileURLToPath(new URL("../examples", import.meta.url));

export async function serve(folder: string | undefined, options: ServeOptions, log: Log): Promise<number> {
  const stopped = stopSignal();
  const exposure = { tls: readServerTls(options, log), behindTlsProxy: options.behindTlsProxy };
  requireProtection("The server", options.host, exposure);
  const directory = resolve(folder ?? EXAMPLES);
  const project = await Project.open(directory, { variables: options.var, data: options.data });
  const dataDirectory = dataFolderOf(directory, options.data);
  await createDataFolder(dataDirectory, log);
  // A full disk must not keep the server from starting.
  const note = (url?: string): Promise<void> =>
    noteServerAddress(dataDirectory, url).catch((error) => log("warn", `replay will need --url: ${messageOf(error)}`));

  // Parts close in the reverse of this order: the server first, the mart last.
  await using parts = new AsyncDisposableStack();
  parts.use(claimDataFolder(dataDirectory));
  await note();
  const mart = parts.use(martOf(project, dataDirectory, log));
  const adminPassword = Deno.env.get("SAMOVAR_ADMIN_PASSWORD") || undefined;
  const accounts = await openAccounts({ dataDirectory, adminPassword });
  parts.defer(() => accounts.close());
  // Shown before anything else can fail, because no later start can show it.
  if (accounts.generatedPassword) {
    await announce(`Created the user admin. Its password, shown only this once: ${accounts.generatedPassword}`);
  }

  const host = await Host.open({ project, dataDirectory, log, listener: mart.listener, mart, exposure });
  parts.defer(() => host.stop());
  mart.maintain(project.settings.mart.maxAgeDays);
  await host.serve();
  if (stopped.aborted) return 0;

  const server = await startServer({
    services: host,
    accounts,
    host: options.host,
    port: options.port,
    pgPort: options.pgPort,
    ...exposure,
    corsOrigins: options.cors,
    log,
  });
  parts.defer(() => server.close());
  await note(server.url);
  await announce(`Serving ${directory} at ${server.url}`);
  await announce(`PostgreSQL clients connect to port ${server.pgPort}`);
  // The link signs its holder in, so it stays out of files and journals.
  if (Deno.stdout.isTerminal()) await announce(`Sign in with this single-use link: ${server.signInLink()}`);

  if (!stopped.aborted) await once(stopped, "abort");
  log("info", "Stopping; a second signal exits at once");
  return 0;
}

/** A server outlives the reader of its stdout. */
function announce(line: string): Promise<void> {
  return printLines([line]).catch(ignoreClosedOutput);
}
