import type { Clock } from "../../engine/clock.ts";
import { messageOf, SamovarError } from "../../engine/errors.ts";
import { LIMITS } from "../limits.ts";
import type { Identity } from "./identity.ts";

interface Watcher {
  readonly identity: Identity;
  readonly onEnd: (reason: SamovarError) => void;
  /** The version of the file in which it was last found good. */
  version?: number;
}

/** The identities of open connections. */
export class Watchers {
  readonly #watchers = new Set<Watcher>();
  #cancelPoll?: () => void;

  constructor(
    private readonly clock: Clock,
    /** Changes whenever another process writes the file. */
    private readonly version: () => number,
    private readonly whyEnded: (identity: Identity) => SamovarError | undefined,
  ) {}

  add(identity: Identity, onEnd: Watcher["onEnd"]): () => void {
    const watcher = { identity, onEnd };
    this.#watchers.add(watcher);
    this.#schedule();
    return () => {
      this.#watchers.delete(watcher);
      if (this.#watchers.size === 0) this.clear();
    };
  }

  /** After a change made by this process. */
  review(): void {
    for (const watcher of this.#watchers) watcher.version = undefined;
    this.#poll();
  }

  clear(): void {
    this.#watchers.clear();
    this.#cancelPoll?.();
    this.#cancelPoll = undefined;
  }

  #schedule(): void {
    if (this.#watchers.size === 0) return;
    this.#cancelPoll ??= this.clock.after(LIMITS.revocationMs, () => {
      this.#cancelPoll = undefined;
      this.#poll();
      this.#schedule();
    });
  }

  #poll(): void {
    const now = this.clock.now();
    let version: number | undefined;
    for (const watcher of this.#watchers) {
      let reason: SamovarError | undefined;
      try {
        version ??= this.version();
        if (watcher.version === version && (watcher.identity.expiresAt ?? Infinity) > now) continue;
        watcher.version = version;
        reason = this.whyEnded(watcher.identity);
      } catch (cause) {
        return this.#endAll(
          new SamovarError("unavailable", `Cannot read the accounts: ${messageOf(cause)}`, { cause }),
        );
      }
      if (reason) this.#end(watcher, reason);
    }
  }

  #endAll(reason: SamovarError): void {
    for (const watcher of this.#watchers) this.#end(watcher, reason);
  }

  #end(watcher: Watcher, reason: SamovarError): void {
    this.#watchers.delete(watcher);
    watcher.onEnd(reason);
  }
}
