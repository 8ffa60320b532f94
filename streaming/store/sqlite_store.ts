import { SamovarError } from "../../engine/errors.ts";
import { SharedBytes } from "./shared_bytes.ts";
import type { Store, StoredRecord, Write } from "./store.ts";
import type { StoreFile } from "./store_file.ts";
import type { Call, Reply } from "./store_worker.ts";

interface Waiting {
  readonly writes: readonly Write[];
  readonly done: PromiseWithResolvers<void>;
}

/** The store in a SQLite file. Writes that come while one sync is under way share the next. */
export class SqliteStore implements Store, AsyncDisposable {
  readonly durable = true;
  shortage?: string;
  readonly #file: string;
  readonly #worker = new Worker(new URL("./store_worker.ts", import.meta.url), { type: "module" });
  readonly #replies: PromiseWithResolvers<unknown>[] = [];
  readonly #shared = new SharedBytes();
  #waiting: Waiting[] = [];
  #urgent = false;
  #writing = false;
  #closed = false;
  #dueAt = Infinity;
  #timer?: ReturnType<typeof setTimeout>;

  private constructor(file: string) {
    this.#file = file;
    this.#worker.onmessage = ({ data }: MessageEvent<Reply>) => {
      const { resolve, reject } = this.#replies.shift()!;
      if ("error" in data) reject(this.#failure(data.error));
      else resolve(data.result);
    };
  }

  static async open(file: string, { readOnly = false } = {}): Promise<SqliteStore> {
    const store = new SqliteStore(file);
    await store.#send({ method: "open", args: [file, readOnly] }).catch((error) => {
      store.#worker.terminate();
      throw error;
    });
    return store;
  }

  write(writes: readonly Write[], { patience = 0 } = {}): Promise<void> {
    const done = Promise.withResolvers<void>();
    this.#waiting.push({ writes, done });
    const dueAt = performance.now() + patience;
    if (!patience) this.#hurry();
    else if (dueAt < this.#dueAt) {
      clearTimeout(this.#timer);
      [this.#timer, this.#dueAt] = [setTimeout(() => this.#hurry(), patience), dueAt];
    }
    return done.promise;
  }

  read(shelf: string, after: number, maxBytes: number): Promise<StoredRecord[]> {
    return this.#call("read", shelf, after, maxBytes);
  }

  index(shelf: string): Promise<{ number: number; bytes: number }[]> {
    return this.#call("index", shelf);
  }

  facts(scope: string): Promise<Map<string, string | Uint8Array>> {
    return this.#call("facts", scope);
  }

  scopes(prefix: string): Promise<string[]> {
    return this.#call("scopes", prefix);
  }

  async [Symbol.asyncDispose](): Promise<void> {
    if (this.#writing || this.#waiting.length) await this.write([]);
    const closing = this.#call("close");
    this.#closed = true;
    await closing;
    this.#worker.terminate();
  }

  #hurry(): void {
    // After the present task, so that all that it writes goes together.
    if (!this.#urgent && !this.#writing) queueMicrotask(() => this.#flush());
    this.#urgent = true;
  }

  async #flush(): Promise<void> {
    this.#writing = true;
    while (this.#urgent) {
      const group = this.#waiting;
      clearTimeout(this.#timer);
      [this.#waiting, this.#urgent, this.#dueAt] = [[], false, Infinity];
      try {
        const { errors, shortage } = await this.#call("write", this.#shared.place(group.map(({ writes }) => writes)));
        this.shortage = shortage;
        group.forEach(({ done }, i) => errors[i] ? done.reject(this.#failure(errors[i])) : done.resolve());
      } catch (error) {
        for (const { done } of group) done.reject(error);
      }
    }
    this.#writing = false;
  }

  #call<Method extends keyof StoreFile>(
    method: Method,
    ...args: Parameters<StoreFile[Method]>
  ): Promise<ReturnType<StoreFile[Method]>> {
    return this.#send({ method, args }) as Promise<ReturnType<StoreFile[Method]>>;
  }

  #send(call: Call): Promise<unknown> {
    if (this.#closed) return Promise.reject(this.#failure("it is closed"));
    const reply = Promise.withResolvers<unknown>();
    this.#replies.push(reply);
    this.#worker.postMessage(call);
    return reply.promise;
  }

  #failure(reason: string): SamovarError {
    return new SamovarError("unavailable", `Cannot use ${this.#file}: ${reason}`);
  }
}
