import { createHash } from "node:crypto";
import { join } from "node:path";
import type { Intake } from "../engine/endless_step.ts";

const FILE = "instance-id";

/** 23 letters and digits, which is what every MQTT broker must accept. */
function clientId(...parts: string[]): string {
  return `samovar${createHash("sha256").update(JSON.stringify(parts)).digest("hex").slice(0, 16)}`;
}

/** For a reader that must disturb nothing and leave nothing behind. */
export function passingIdentity(): Intake["identity"] {
  return { id: clientId(crypto.randomUUID()), lasting: false };
}

/** Identities that are the same at each start with this data folder, and differ from any other folder's. */
export async function lastingIdentities(
  dataDirectory: string,
): Promise<(transformation: string, step: string) => Intake["identity"]> {
  const file = join(dataDirectory, FILE);
  let instance = (await Deno.readTextFile(file).catch((error) => {
    if (error instanceof Deno.errors.NotFound) return "";
    throw error;
  })).trim();
  if (!instance) await Deno.writeTextFile(file, instance = `1:${crypto.randomUUID()}`, { mode: 0o600 });
  return (transformation, step) => ({ id: clientId(instance, transformation, step), lasting: true });
}
