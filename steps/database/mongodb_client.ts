import type * as Mongo from "mongodb";
import { messageOf, SamovarError } from "../../engine/errors.ts";
import { unavailable, untilAborted } from "./client.ts";
import { FETCH_ROWS } from "./database.ts";

/** The driver's sockets keep the process alive, so a client that nothing uses is closed this soon. */
const IDLE_MS = 1000;
const OPTIONS = { maxPoolSize: 16, serverSelectionTimeoutMS: 5000, appName: "samovar" };
/** The server is shutting down, or refuses the credentials. */
const UNAVAILABLE_CODES = [18, 91, 189, 11600, 11602];

const clients = new Map<string, { client: Mongo.MongoClient; users: number; timer?: ReturnType<typeof setTimeout> }>();

/** A collection of a named connection. A cursor holds a socket only while it fetches, so readers cannot deadlock. */
export class Collection {
  constructor(
    readonly driver: typeof Mongo,
    readonly connection: { readonly name: string; readonly url: string },
    readonly database: string | undefined,
    readonly name: string,
  ) {}

  async *aggregate(pipeline: Mongo.Document[], signal?: AbortSignal): AsyncGenerator<Mongo.Document[]> {
    try {
      using lease = this.#lease();
      const cursor = lease.database.collection(this.name)
        .aggregate(pipeline, { batchSize: FETCH_ROWS, promoteValues: false, bsonRegExp: true, signal });
      try {
        while (await untilAborted(cursor.hasNext(), signal)) yield cursor.readBufferedDocuments();
      } finally {
        await cursor.close().catch(() => {});
      }
    } catch (error) {
      throw signal?.aborted ? signal.reason : this.#explained(error);
    }
  }

  /** Whether there is such a collection, and its collation. Nothing, if this user may not ask. */
  async inspect(): Promise<{ exists: boolean; isCollated: boolean } | undefined> {
    try {
      using lease = this.#lease();
      const [info] = await lease.database.listCollections({ name: this.name }, { nameOnly: false }).toArray();
      return { exists: !!info, isCollated: !!info?.options?.collation };
    } catch (error) {
      const explained = this.#explained(error);
      if (explained.code === "unavailable") throw explained;
    }
  }

  #lease(): Disposable & { database: Mongo.Db } {
    const { url } = this.connection;
    const shared = clients.get(url) ?? { client: new this.driver.MongoClient(url, OPTIONS), users: 0 };
    const database = shared.client.db(this.database);
    clients.set(url, shared);
    clearTimeout(shared.timer);
    shared.users++;
    return {
      database,
      [Symbol.dispose](): void {
        if (--shared.users > 0) return;
        shared.timer = setTimeout(() => (clients.delete(url), shared.client.close().catch(() => {})), IDLE_MS);
        Deno.unrefTimer(shared.timer);
      },
    };
  }

  #explained(error: unknown): SamovarError {
    const isRefusal = error instanceof this.driver.MongoServerError && !UNAVAILABLE_CODES.includes(Number(error.code));
    const { name, url } = this.connection;
    return isRefusal ? new SamovarError("invalid_query", messageOf(error)) : unavailable(name, url, error);
  }
}
