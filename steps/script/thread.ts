import { Worker } from "node:worker_threads";
import { type ErrorCode, messageOf, SamovarError } from "../../engine/errors.ts";
import type { Actions } from "./worker.ts";

interface Reply {
  readonly result?: unknown;
  readonly failure?: { readonly code: ErrorCode; readonly message: string };
}

const IDLE_MS = 60_000;
const MAX_IDLE = 8;

const idle = new Set<ScriptThread>();

/** A worker with a QuickJS in it, lent to one run at a time. Disposing gives it back. */
export class ScriptThread implements AsyncDisposable {
  readonly #worker: Worker;
  readonly #stop = new Int32Array(new SharedArrayBuffer(4));
  #settle?: (reply: Reply) => void;
  #expiry?: NodeJS.Timeout;
  #ended = false;

  static borrow(memory: number): ScriptThread {
    const thread = idle.values().find((each) => each.memory === memory) ?? new ScriptThread(memory);
    idle.delete(thread);
    clearTimeout(thread.#expiry);
    thread.#worker.ref();
    return thread;
  }

  private constructor(private readonly memory: number) {
    const workerData = { memory, stop: this.#stop.buffer };
    this.#worker = new Worker(new URL("./worker.ts", import.meta.url), { workerData });
    this.#worker.on("message", (reply: Reply) => this.#settle?.(reply));
    this.#worker.on("error", (error) => this.end({ code: "run_failed", message: messageOf(error) }));
  }

  /** One call at a time. A failure ends the thread, because it may have left QuickJS in any state. */
  async call<Action extends keyof Actions>(
    action: Action,
    ...operands: Parameters<Actions[Action]>
  ): Promise<Awaited<ReturnType<Actions[Action]>>> {
    if (this.#ended) throw new SamovarError("cancelled", "The script was stopped");
    this.#worker.postMessage({ action, operands });
    const { result, failure } = await new Promise<Reply>((resolve) => this.#settle = resolve);
    if (!failure) return result as Awaited<ReturnType<Actions[Action]>>;
    this.end();
    throw new SamovarError(failure.code, failure.message);
  }

  end(failure: Reply["failure"] = { code: "cancelled", message: "The script was stopped" }): void {
    if (this.#ended) return;
    this.#ended = true;
    idle.delete(this);
    Atomics.store(this.#stop, 0, 1);
    this.#settle?.({ failure });
    this.#worker.unref();
    void this.#worker.terminate();
  }

  async [Symbol.asyncDispose](): Promise<void> {
    // A sandbox that cannot be freed has ended its thread, which frees everything.
    await this.call("end").catch(() => {});
    if (this.#ended || idle.size >= MAX_IDLE) return this.end();
    idle.add(this);
    this.#worker.unref();
    this.#expiry = setTimeout(() => this.end(), IDLE_MS).unref();
  }
}
