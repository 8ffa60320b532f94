import { Worker } from "node:worker_threads";
import { messageOf } from "../../engine/errors.ts";
import type { StepReport } from "../../engine/events.ts";
import type { RunOptions } from "../../engine/runner/run.ts";
import type { CompiledTransformation } from "../../engine/step.ts";
import type { Answer, Ended, Order } from "./protocol.ts";
import type { Recipe } from "./recipe.ts";
import { RemoteRun } from "./remote_run.ts";
import { type MergedDictionaries, Packer, Unpacker } from "./transfer.ts";

/** A transformation that threads can run. */
export interface Movable {
  readonly compiled: CompiledTransformation;
  readonly recipe: Recipe;
  /** Of the rows that come back from any thread. They last while some thread knows the recipe. */
  dictionaries?: WeakRef<MergedDictionaries>;
}

/** A thread could not be started, or could not prepare the steps. Nothing has run. */
export class NotPrepared extends Error {}

interface Known {
  readonly id: number;
  readonly prepared: Promise<Ended>;
  readonly packer: Packer;
  readonly unpacker: Unpacker;
  running: number;
  /** Since the last sweep. */
  used: boolean;
}

/** One worker thread, which may have several runs going at once. */
export class Thread {
  // Without `resourceLimits`, a full heap ends the process, as on the main thread. With them, Deno would drop the
  // task in hand and tell nobody, so its run would never end.
  readonly #worker = new Worker(new URL("./worker.ts", import.meta.url));
  readonly #known = new Map<Movable, Known>();
  readonly #listeners = new Map<number, (answer: Answer) => void>();
  #lastId = 0;
  #running = 0;
  #end?: Ended;

  constructor() {
    this.#worker.on("message", ({ id, answer }: { id: number; answer: Answer }) => this.#listeners.get(id)?.(answer));
    this.#worker.on("error", (error) => this.end(messageOf(error)));
    this.#worker.on("exit", () => this.end("it exited"));
  }

  get running(): number {
    return this.#running;
  }

  get ended(): boolean {
    return this.#end !== undefined;
  }

  knows(movable: Movable): boolean {
    return this.#known.has(movable);
  }

  /** @throws NotPrepared, what `runTransformation` does, or the code `unavailable` if the thread ends meanwhile. */
  async run(movable: Movable, options: RunOptions): Promise<readonly StepReport[]> {
    const known = this.#known.getOrInsertComputed(movable, () => this.#prepare(movable));
    const now = options.clock.now();
    if (this.#running++ === 0) this.#worker.ref();
    known.running++;
    try {
      const { failure } = await known.prepared;
      options.signal?.throwIfAborted();
      if (failure) throw new NotPrepared(failure.error.message);
      return await this.#runPrepared(movable, known, now, options);
    } finally {
      known.running--;
      known.used = true;
      if (--this.#running === 0) this.#worker.unref();
    }
  }

  /** Forgets what has not run since the last call, and ends if that was everything. */
  sweep(): void {
    for (const [movable, known] of this.#known) {
      if (!known.used && known.running === 0) {
        this.#known.delete(movable);
        this.#post({ kind: "forget", id: known.id });
      }
      known.used = false;
    }
    if (this.#known.size === 0) this.end("it was idle");
  }

  /** Fails the runs that are going. */
  end(reason: string): void {
    if (this.#end) return;
    // A thread that is busy outlasts `terminate`.
    for (const id of this.#listeners.keys()) this.#post({ kind: "cancel", id });
    const error = { code: "unavailable", message: `A worker thread ended: ${reason}` } as const;
    this.#end = { kind: "ended", steps: [], failure: { error } };
    for (const listener of this.#listeners.values()) listener(this.#end);
    void this.#worker.terminate();
  }

  #prepare(movable: Movable): Known {
    const id = ++this.#lastId, prepared = this.#ask({ kind: "prepare", id, recipe: movable.recipe });
    const dictionaries = movable.dictionaries?.deref() ?? new Map();
    movable.dictionaries = new WeakRef(dictionaries);
    return { id, prepared, packer: new Packer(), unpacker: new Unpacker(dictionaries), running: 0, used: true };
  }

  #runPrepared({ compiled }: Movable, known: Known, now: number, options: RunOptions): Promise<readonly StepReport[]> {
    const { only, wanted, parentRows = [], sinks, onRejected, memory } = options;
    const id = ++this.#lastId, transfer: ArrayBuffer[] = [];
    const run = new RemoteRun(options, known.unpacker, (notice) => this.#post({ ...notice, id }));
    const order: Order = {
      kind: "run",
      id,
      recipe: known.id,
      now,
      only,
      wanted,
      parentRows: parentRows.map((batch) => known.packer.pack(batch, "parent", transfer)),
      sinks: [...sinks?.keys() ?? []],
      takesRejected: onRejected !== undefined,
      memoryLimit: memory?.limitBytes,
    };
    return run.outcome(compiled, this.#ask(order, transfer, run));
  }

  #ask(order: Order, transfer?: ArrayBuffer[], run?: RemoteRun): Promise<Ended> {
    if (this.#end) return Promise.resolve(this.#end);
    this.#post(order, transfer);
    return new Promise((resolve) =>
      this.#listeners.set(order.id, (answer) => {
        if (answer.kind !== "ended") return run?.take(answer);
        this.#listeners.delete(order.id);
        resolve(answer);
      })
    );
  }

  #post(order: Order, transfer?: ArrayBuffer[]): void {
    if (!this.#end) this.#worker.postMessage(order, transfer);
  }
}
