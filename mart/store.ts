import type { Batch } from "../engine/batch.ts";
import type { User } from "../steps/database/client.ts";
import { Backlog } from "./backlog.ts";
import { Database } from "./database.ts";
import type { Fact } from "./facts.ts";
import { type Location, locationOf } from "./location.ts";
import type { MartOptions } from "./mod.ts";
import { Presence } from "./presence.ts";
import { readTable, type TableRequest } from "./read_table.ts";
import { clean, type Cleaned, closeRunsOf } from "./upkeep.ts";
import { writeFacts } from "./write_facts.ts";

/** The part of the mart that needs its database, and so loads only once there is something to write or read. */
export class Store {
  readonly #options: MartOptions;
  readonly #location: Location;
  readonly #database: Database;

  constructor(options: MartOptions) {
    this.#options = options;
    this.#location = locationOf(options.dataDirectory, options.shared);
    this.#database = new Database(this.#location);
  }

  /** Creates or upgrades the mart. */
  open(): Promise<void> {
    return this.#database.transaction(() => Promise.resolve());
  }

  /** Writes what the processes that are gone had left, and closes their runs. */
  recover(): Promise<void> {
    return Presence.bury(this.#options.dataDirectory, async (process, facts) => {
      const left = new Backlog(this.#options.log);
      for (const fact of facts) left.add(fact, true);
      await left.drain((piece) => this.write(piece, process));
      await this.#database.transaction((db) => closeRunsOf(db, process));
    });
  }

  write(facts: readonly Fact[], process: string): Promise<void> {
    return this.#database.transaction((db) => writeFacts(db, facts, { ...this.#options, process }));
  }

  read(request: TableRequest, user: User): AsyncGenerator<Batch> {
    return readTable(this.#location, request, user);
  }

  clean(before: number): Promise<Cleaned> {
    return clean(this.#database, before);
  }

  close(): void {
    this.#database.close();
  }
}
