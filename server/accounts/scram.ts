import { createHash, createHmac, pbkdf2, randomBytes, timingSafeEqual } from "node:crypto";
import { Buffer } from "node:buffer";
import { promisify } from "node:util";

/** Above PostgreSQL's default of 4,096, yet cheap enough for a driver, which pays it on each connection. */
const ITERATIONS = 32_768;
const SALT_BYTES = 16;
const KEY_BYTES = 32;

export interface ScramChallenge {
  /** In base64. */
  readonly salt: string;
  readonly iterations: number;
}

export interface ScramProof {
  /** Client-first-bare, server-first and client-final-without-proof, joined by commas. */
  readonly authMessage: string | Uint8Array;
  readonly clientProof: Uint8Array;
}

/** Costs as much to check as a real verifier, keeps its salt as one does, and matches no password. */
export function decoyVerifier(name: string, key: Buffer): string {
  const salt = createHmac("sha256", key).update(name).digest().subarray(0, SALT_BYTES);
  return format(ITERATIONS, salt, randomBytes(KEY_BYTES), randomBytes(KEY_BYTES));
}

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
  const { salt, iterations } = challengeOf(verifier);
  const candidate = await makeVerifier(password, Buffer.from(salt, "base64"), iterations);
  return timingSafeEqual(Buffer.from(candidate), Buffer.from(verifier));
}

export function challengeOf(verifier: string): ScramChallenge {
  const [, iterations, salt] = verifier.split(/[$:]/);
  return { salt, iterations: Number(iterations) };
}

/** The server's signature, if the client's proof is right. */
export function signatureFor({ authMessage, clientProof }: ScramProof, verifier: string): Buffer | undefined {
  const [storedKey, serverKey] = verifier.split(/[$:]/).slice(3).map((key) => Buffer.from(key, "base64"));
  const sign = (key: Buffer): Buffer => createHmac("sha256", key).update(authMessage).digest();
  const clientKey = sign(storedKey).map((byte, index) => byte ^ clientProof[index]);
  const isRight = timingSafeEqual(createHash("sha256").update(clientKey).digest(), storedKey);
  return isRight && clientProof.length === KEY_BYTES ? sign(serverKey) : undefined;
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
