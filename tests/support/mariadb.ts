import { findProgram } from "./programs.ts";
import { freePort, startProcess, tempProject, until } from "./project.ts";

export const MARIADB = findProgram("mariadbd");

/** An empty MariaDB on a free loopback port, whose own time zone is far from UTC. Disposing of it deletes it. */
export async function startMariadb() {
  const folder = tempProject({ "data/test/db.opt": "default-character-set=utf8mb4\n" }), port = freePort();
  const flags = [
    "--no-defaults",
    `--datadir=${folder.path("data")}`,
    `--socket=${folder.path("socket")}`,
    `--port=${port}`,
    "--bind-address=127.0.0.1",
    "--skip-grant-tables",
    "--default-time-zone=+05:30",
    "--innodb-log-file-size=8M",
    "--innodb-flush-log-at-trx-commit=0",
    ...Deno.uid() === 0 ? ["--user=root"] : [],
  ];
  async function start() {
    const child = startProcess(MARIADB!, flags);
    await until("MariaDB", () => child.output.stderr.includes("ready for connections")).catch(async (cause) => {
      await child.kill();
      throw new Error(child.output.stderr, { cause });
    });
    return child;
  }
  let server = await start();
  return {
    url: `mysql://root@127.0.0.1:${port}/test`,
    async restart() {
      await server.kill();
      server = await start();
    },
    async [Symbol.asyncDispose]() {
      await server.kill();
      folder[Symbol.dispose]();
    },
  };
}
