import { createHash, createHmac, pbkdf2, randomBytes, timingSafeEqual } from "node:crypto";
import { Buffer } from "node:buffer";
import { promisify } from "node:util";

/** Above PostgreSQL's default of 4,096, yet cheap enough for a driver, which pays it on each connection. */
const ITERATIONS = 32_768;
const SALT_BYTES = 16;
const KEY_BYTES = 32;

/** Costs as much to check as a real verifier, and matches no password. */
export const DECOY_VERIFIER: string = format(
  ITERATIONS,
  randomBytes(SALT_BYTES),
  randomBytes(KEY_BYTES),
  randomBytes(KEY_BYTES),
);

/** A SCRAM-SHA-256 verifier (RFC 5802), written as in PostgreSQL's `pg_authid.rolpassword`. */
export async function makeVerifier(
  password: string,
  salt: Buffer = randomBytes(SALT_BYTES),
  iterations: number = ITERATIONS,
): Promise<string> {
  const salted = await promisify(pbkdf2)(await prepare(password), salt, iterations, KEY_BYTES, "sha256");
  const keyFor = (label: string): Buffer => createHmac("sha256", salted).update(label).digest();
  return format(iterations, salt, createHash("sha256").update(keyFor("Client Key")).digest(), keyFor("Server Key"));
}

export async function matchesVerifier(password: string, verifier: string): Promise<boolean> {
  const [, iterations, salt] = verifier.split(/[$:]/);
  const candidate = await makeVerifier(password, Buffer.from(salt, "base64"), Number(iterations));
  return timingSafeEqual(Buffer.from(candidate), Buffer.from(verifier));
}

function format(iterations: number, salt: Buffer, storedKey: Buffer, serverKey: Buffer): string {
  const [saltText, storedText, serverText] = [salt, storedKey, serverKey].map((bytes) => bytes.toString("base64"));
  return `SCRAM-SHA-256$${iterations}:${saltText}$${storedText}:${serverText}`;
}

/** As in PostgreSQL, a password that is ASCII, or that SASLprep refuses, is used as it is. */
async function prepare(password: string): Promise<string> {
  if (/^\p{ASCII}*$/u.test(password)) return password;
  const { saslprep } = (await import("@mongodb-js/saslprep")).default;
  try {
    return saslprep(password) || password;
  } catch {
    return password;
  }
}
