import { createHash, randomBytes } from "node:crypto";

/** Random text that is safe in a URL, a header and a shell. */
export function randomSecret(bytes = 32): string {
  return randomBytes(bytes).toString("hex");
}

/** What is kept in place of a random secret, so that neither a stolen file nor a look-up's timing reveals it. */
export function fingerprint(secret: string): string {
  return createHash("sha256").update(secret).digest("hex");
}
