import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Log } from "../engine/log.ts";
import { SamovarError } from "../engine/errors.ts";
import type { Intake } from "../engine/endless_step.ts";
import { LOG_SCOPES, logScope, summaryOf } from "../streaming/log/log_storage.ts";
import { Doors, type ServedIdentity } from "../streaming/intake/doors.ts";
import { sourceScope } from "../streaming/intake/source.ts";
import { SqliteStore } from "../streaming/store/sqlite_store.ts";
import type { Store } from "../streaming/store/store.ts";
import type { SteadyClock } from "../streaming/steady_clock.ts";
import { lastingIdentities } from "./identity.ts";
import { streamScope } from "./live/instance.ts";
import type { Unit } from "./units.ts";

const STORE_FILE = "streams.db";
/** Longer than a log goes without noting that the server is up. */
const UNNOTED_MS = 15_000;

/** Makes this process the data folder's one server, until it is disposed of or the process ends. */
export function claimDataFolder(dataDirectory: string): Disposable {
  const lock = Deno.openSync(join(dataDirectory, "server.lock"), { create: true, write: true, mode: 0o600 });
  if (lock.tryLockSync(true)) return lock;
  lock.close();
  throw new SamovarError(
    "unavailable",
    `Another server is already using the data folder ${dataDirectory}; stop it, or give this one its own with --data`,
  );
}

/** The stored streams as they are at this moment, for a process that is not their server. */
export async function openStoredStreams(dataDirectory: string): Promise<SqliteStore | undefined> {
  const file = join(dataDirectory, STORE_FILE);
  return existsSync(file) ? await SqliteStore.open(file, { readOnly: true }) : undefined;
}

/** What a server keeps of its streams in the data folder. The store opens when something first needs it. */
export class StreamData implements AsyncDisposable {
  readonly doors: Doors;
  readonly #lastingIdentity: (transformation: string, step: string) => Intake["identity"];
  readonly #file: string;
  readonly #clock: SteadyClock;
  #store?: Promise<SqliteStore>;

  private constructor(
    dataDirectory: string,
    clock: SteadyClock,
    lastingIdentity: (transformation: string, step: string) => Intake["identity"],
  ) {
    this.#file = join(dataDirectory, STORE_FILE);
    this.#clock = clock;
    this.#lastingIdentity = lastingIdentity;
    this.doors = new Doors(clock);
  }

  static async open(dataDirectory: string, clock: SteadyClock): Promise<StreamData> {
    return new StreamData(dataDirectory, clock, await lastingIdentities(dataDirectory));
  }

  identityOf(transformation: string, step: string): ServedIdentity {
    return { ...this.#lastingIdentity(transformation, step), doors: this.doors };
  }

  store(): Promise<Store> {
    return this.#store ??= this.#openStore().catch((error) => {
      this.#store = undefined;
      throw error;
    });
  }

  /** Deletes the expired rows of services that are gone, and tells of messages whose consumer is. */
  async tidy(units: readonly Unit[], log?: Log): Promise<void> {
    if (!existsSync(this.#file)) return;
    const store = await this.store();
    const served = new Set(
      units.flatMap(({ services }) => services.flatMap(({ name, streaming }) => streaming ? [logScope(name)] : [])),
    );
    for (const scope of await store.scopes(LOG_SCOPES)) {
      const summary = served.has(scope) ? undefined : await summaryOf(store, scope);
      if (summary && summary.expiresAt < this.#clock.now()) await store.write([{ forget: scope }]);
    }
    if (!log) return;
    const sources = new Set(
      units.flatMap(({ definition }) =>
        definition.steps.map((step) => sourceScope(streamScope(definition.name), step.name))
      ),
    );
    for (const scope of await store.scopes("stream/")) {
      if (sources.has(scope) || (await store.index(`${scope}/spool`)).length === 0) continue;
      const [, transformation, , step] = scope.split("/").map(decodeURIComponent);
      log(
        "warn",
        `Messages are spooled for step "${step}" of "${transformation}", which is not running. They wait for a consumer of those names`,
      );
    }
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.#store?.then((store) => store[Symbol.asyncDispose](), () => {});
  }

  async #openStore(): Promise<SqliteStore> {
    const store = await SqliteStore.open(this.#file);
    for (const scope of await store.scopes(LOG_SCOPES)) {
      const aliveAt = (await summaryOf(store, scope))?.aliveAt ?? 0;
      // The wall clock was set back while the server was down.
      if (aliveAt > this.#clock.now()) this.#clock.advanceTo(aliveAt + UNNOTED_MS);
    }
    return store;
  }
}
