import { LRUCache } from "lru-cache";
import type { Clock } from "../../engine/clock.ts";
import { LIMITS } from "../limits.ts";
import { fingerprint, randomSecret } from "./secrets.ts";

/** Secrets that sign a user in once. They live in memory, and so end with the process. */
export class SignInLinks {
  readonly #issued = new LRUCache<string, { user: string; expiresAt: number }>({ max: 100 });

  constructor(private readonly clock: Clock) {}

  issue(user: string): string {
    const secret = randomSecret(16);
    this.#issued.set(fingerprint(secret), { user, expiresAt: this.clock.now() + LIMITS.signInLinkMs });
    return secret;
  }

  /** The user's name, if the secret is still good. */
  redeem(secret: string): string | undefined {
    const key = fingerprint(secret);
    const link = this.#issued.get(key);
    this.#issued.delete(key);
    return link && link.expiresAt > this.clock.now() ? link.user : undefined;
  }
}
