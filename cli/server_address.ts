import { join } from "node:path";

const FILE = "server.json";

/** Tells the other commands on a data folder where its server listens, or with no URL, that none does. */
export async function noteServerAddress(dataDirectory: string, url?: string): Promise<void> {
  const file = join(dataDirectory, FILE);
  await Deno.writeTextFile(`${file}.new`, JSON.stringify({ version: 1, url }), { mode: 0o600 });
  await Deno.rename(`${file}.new`, file);
}

/** To be trusted only while a server holds the folder, because one that is killed leaves its address behind. */
export async function serverAddress(dataDirectory: string): Promise<URL | undefined> {
  const { url } = JSON.parse(
    await Deno.readTextFile(join(dataDirectory, FILE)).catch((error) => {
      if (error instanceof Deno.errors.NotFound) return "{}";
      throw error;
    }),
  );
  return url && new URL(url);
}
