import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { chownSync, existsSync, globSync } from "node:fs";
import { delimiter, join } from "node:path";
import { promisify } from "node:util";
import { freePort } from "./project.ts";

export interface Postgres extends AsyncDisposable {
  readonly port: number;
  /** For the superuser `postgres`, who needs no password. */
  readonly url: string;
  /** Stops it, keeping its data. */
  stop(): Promise<unknown>;
  restart(): Promise<void>;
}

const run = promisify(execFile);

/** Starts an empty PostgreSQL on a free loopback port, in UTF-8, the C collation and UTC. Disposing of it deletes it. */
export async function startPostgres(): Promise<Postgres> {
  const programs = programFolder();
  const owner = await serverAccount();
  const directory = await Deno.makeTempDir({ prefix: "samovar-postgres-" });
  const options = { ...owner, cwd: directory };
  let stop = (): Promise<unknown> => Promise.resolve();
  const dispose = async (): Promise<void> => {
    await stop();
    await Deno.remove(directory, { recursive: true });
  };
  try {
    if (owner) chownSync(directory, owner.uid, owner.gid);
    const setup = ["--auth=trust", "--username=postgres", "--encoding=UTF8", "--locale=C", "--no-sync"];
    await run(join(programs, "initdb"), ["-D", directory, ...setup], options);
    const port = freePort();
    const settings = {
      port,
      listen_addresses: "127.0.0.1",
      unix_socket_directories: "",
      fsync: "off",
      timezone: "UTC",
    };
    const flags = Object.entries(settings).map(([name, value]) => `--${name}=${value}`);
    const restart = async (): Promise<void> => {
      const server = spawn(join(programs, "postgres"), ["-D", directory, ...flags], {
        ...options,
        stdio: ["ignore", "ignore", "pipe"],
      });
      const closed = once(server, "close");
      stop = () => (server.kill("SIGINT"), closed);
      await new Promise<void>((resolve, reject) => {
        let log = "";
        server.stderr.on("data", (chunk) => {
          log = (log + chunk).slice(-10_000);
          if (log.includes("ready to accept connections")) resolve();
        });
        closed.then(() => reject(new Error(`PostgreSQL stopped:\n${log}`)), reject);
      });
    };
    await restart();
    const url = `postgres://postgres@127.0.0.1:${port}/postgres`;
    return { port, url, stop: () => stop(), restart, [Symbol.asyncDispose]: dispose };
  } catch (error) {
    await dispose();
    throw error;
  }
}

function programFolder(): string {
  const folders = [...globSync("/usr/lib/postgresql/*/bin"), ...(Deno.env.get("PATH") ?? "").split(delimiter)];
  const found = folders.find((folder) => existsSync(join(folder, "initdb")));
  if (!found) throw new Error("This test needs PostgreSQL, but initdb is not in /usr/lib/postgresql or on the PATH");
  return found;
}

/** PostgreSQL refuses to run as root. */
async function serverAccount(): Promise<{ uid: number; gid: number } | undefined> {
  if (Deno.uid() !== 0) return undefined;
  const id = async (flag: string): Promise<number> => Number((await run("id", [flag, "nobody"])).stdout);
  return { uid: await id("-u"), gid: await id("-g") };
}
