import { MongoClient } from "mongodb";
import { findProgram } from "./programs.ts";
import { freePort, startProcess, tempProject, until } from "./project.ts";

export const MONGOD = findProgram("mongod");

/** An empty MongoDB on a free loopback port, with a client. Disposing of it deletes it. */
export async function startMongodb() {
  const folder = tempProject(), port = freePort();
  const flags = ["--dbpath", folder.directory, "--port", `${port}`, "--bind_ip", "127.0.0.1", "--nounixsocket"];
  const server = startProcess(MONGOD!, flags);
  await until("MongoDB", () => /waiting for connections/i.test(server.output.stdout)).catch(async (cause) => {
    await server.kill();
    throw new Error(server.output.stdout, { cause });
  });
  const url = `mongodb://127.0.0.1:${port}/test`, client = new MongoClient(url);
  return {
    url,
    database: client.db(),
    async [Symbol.asyncDispose]() {
      await client.close();
      await server.kill();
      folder[Symbol.dispose]();
    },
  };
}
