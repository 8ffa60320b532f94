import { mkdir, readdir, readFile, rename, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Fact } from "./facts.ts";

const FOLDER = "mart-processes", SUFFIX = ".v1.json";

/**
 * A file that a process keeps locked for as long as it records runs. Unlike a process id, the lock is never given to
 * another process, and means the same in every container. The file also keeps what the mart could not take in time.
 */
export class Presence {
  private constructor(readonly id: string, private readonly path: string, private readonly lock: Deno.FsFile) {}

  static async announce(dataDirectory: string): Promise<Presence> {
    const id = crypto.randomUUID(), unlocked = join(dataDirectory, FOLDER, id), path = unlocked + SUFFIX;
    await mkdir(join(dataDirectory, FOLDER), { recursive: true, mode: 0o700 });
    const lock = await Deno.open(unlocked, { createNew: true, write: true, mode: 0o600 });
    try {
      // Locked before it has its name, so that no one takes it for a dead process's.
      await lock.lock(true);
      await rename(unlocked, path);
      return new Presence(id, path, lock);
    } catch (error) {
      lock.close();
      throw error;
    }
  }

  /** Hands over each process that is gone, with the facts that it left, and then forgets it. */
  static async bury(dataDirectory: string, take: (id: string, facts: Fact[]) => Promise<void>): Promise<void> {
    for (const name of await readdir(join(dataDirectory, FOLDER))) {
      if (!name.endsWith(SUFFIX)) continue;
      const path = join(dataDirectory, FOLDER, name);
      // Another process may have buried it just now.
      using lock = await Deno.open(path, { write: true }).catch(() => undefined);
      if (!lock?.tryLockSync(true)) continue;
      await take(name.slice(0, -SUFFIX.length), await factsIn(path));
      await rm(path, { force: true });
    }
  }

  /** The file stays if it has facts for the next process, or runs that the next process must close. */
  async leave(facts: readonly Fact[], { unfinished }: { unfinished: boolean }): Promise<void> {
    using _lock = this.lock;
    if (facts.length > 0) await writeFile(this.path, JSON.stringify(facts));
    else if (!unfinished) await rm(this.path, { force: true });
  }
}

/** A process that was killed left none, or only a part. */
function factsIn(path: string): Promise<Fact[]> {
  return readFile(path, "utf8").then(JSON.parse).catch(() => []);
}
