import type { Buffer } from "node:buffer";
import { createHmac, randomBytes } from "node:crypto";
import { LRUCache } from "lru-cache";
import type { Clock } from "../../engine/clock.ts";
import { SamovarError } from "../../engine/errors.ts";
import type { Log } from "../../engine/log.ts";
import { SignInThrottle } from "../../streaming/sign_in_throttle.ts";
import { LIMITS } from "../limits.ts";
import type { Accounts } from "./accounts.ts";
import type { Identity } from "./identity.ts";
import { challengeOf, matchesVerifier, type ScramChallenge, type ScramProof, signatureFor } from "./scram.ts";
import { fingerprint, randomSecret } from "./secrets.ts";

/**
 * The only way from a password to an identity, for every door. A wrong password and an unknown name take equally long
 * and throw the same `unauthenticated`. A flood of guesses throws `too_many_queries`.
 */
export class SignIns {
  readonly #throttle: SignInThrottle;
  readonly #cacheKey = randomBytes(32);
  /** Checks that succeeded, since Basic credentials come with every request. */
  readonly #passed = new LRUCache<string, true>({ max: 1000 });
  /** They live in memory, and so end with the process. */
  readonly #links = new LRUCache<string, Identity & { expiresAt: number }>({ max: 100 });

  constructor(private readonly accounts: Accounts, private readonly clock: Clock, log: Log) {
    this.#throttle = new SignInThrottle(clock, log);
  }

  async byPassword(name: string, password: string, address: string): Promise<Identity> {
    const { identity } = await this.#attempt(name, address, async (verifier) => {
      const key = createHmac("sha256", this.#cacheKey).update(JSON.stringify([verifier, password])).digest("hex");
      if (!this.#passed.get(key) && !await matchesVerifier(password, verifier)) return undefined;
      this.#passed.set(key, true);
      return true;
    });
    return identity;
  }

  /** For SCRAM's server-first message. An unknown name gets a lasting one of its own. */
  scramChallenge(name: string): ScramChallenge {
    return challengeOf(this.accounts.verifierOf(name));
  }

  /** Checks SCRAM's client-final message, and gives the signature for the server-final one. */
  async byScram(
    name: string,
    proof: ScramProof,
    address: string,
  ): Promise<{ identity: Identity; serverSignature: Buffer }> {
    const { identity, outcome } = await this.#attempt(name, address, (verifier) => signatureFor(proof, verifier));
    return { identity, serverSignature: outcome };
  }

  /** A secret that signs an administrator in, once. */
  issueLink(): string {
    const secret = randomSecret(16), expiresAt = this.clock.now() + LIMITS.signInLinkMs;
    this.#links.set(fingerprint(secret), { ...this.accounts.firstAdmin(), expiresAt });
    return secret;
  }

  byLink(secret: string): Identity {
    const key = fingerprint(secret), link = this.#links.get(key);
    this.#links.delete(key);
    if (link && link.expiresAt > this.clock.now()) return link;
    throw new SamovarError("unauthenticated", "This sign-in link has been used or has expired");
  }

  async #attempt<Outcome>(
    name: string,
    address: string,
    check: (verifier: string) => Outcome | undefined | Promise<Outcome | undefined>,
  ): Promise<{ identity: Identity; outcome: Outcome }> {
    const passed = await this.#throttle.attempt(address, name, async () => {
      const verifier = this.accounts.verifierOf(name), outcome = await check(verifier);
      const identity = this.accounts.identityOf(name);
      return outcome && identity?.verifier === verifier ? { identity, outcome } : undefined;
    });
    if (!passed) throw new SamovarError("unauthenticated", "Wrong user name or password");
    return passed;
  }
}
