import { SamovarError } from "../../engine/errors.ts";
import type { Evaluation } from "../../engine/expression.ts";
import { pause } from "../../engine/pacer.ts";
import { timestampFromMillis } from "../../engine/values/time.ts";
import type { Checkpoint } from "../log/checkpoints.ts";
import { FEED_BUDGET_BYTES, type Follower } from "../log/service_log.ts";
import { ArrivalWindows } from "../windows/arrival_windows.ts";
import { EventWindows } from "../windows/event_windows.ts";
import type { WindowQuery } from "../windows/query.ts";
import type { Beginning, Position, WindowResult, Windows } from "../windows/windows.ts";

/** Gives a query's result for each window in turn, and keeps retention from the rows that it still needs. */
export class WindowReader implements Follower, Disposable {
  readonly #query: WindowQuery;
  readonly #windows: Windows;
  readonly #ended = new AbortController();
  readonly #unfollow: () => void;
  #stale = true;
  #wake?: () => void;

  /** By default it begins with the latest closed window of the retained rows. */
  constructor(query: WindowQuery, beginning: Beginning = { floor: query.log.retainedRow() }) {
    const Kind = query.spec.mode === "event" ? EventWindows : ArrivalWindows;
    this.#query = query;
    this.#windows = new Kind(query, beginning, this.#ended.signal);
    this.#unfollow = query.log.follow(this);
  }

  get position(): Position {
    return this.#windows.position;
  }

  get neededRow(): number {
    return this.#windows.neededRow;
  }

  get neededWatermark(): number {
    return this.#query.spec.mode === "event" ? this.#windows.closesAt : Infinity;
  }

  /** It is waiting in `changed`, and nothing has. */
  get idle(): boolean {
    return this.#wake !== undefined && !this.#stale;
  }

  /** The next window, if it has closed. */
  async poll(): Promise<WindowResult | undefined> {
    const { signal } = this.#ended;
    await pause();
    signal.throwIfAborted();
    this.#stale = false;
    const result = await this.#windows.step(this.#evaluation());
    signal.throwIfAborted();
    return result;
  }

  get openStart(): number {
    return this.#windows.openStart;
  }

  /** After a `poll` that gave nothing: the open window's result so far. */
  peek(): Promise<WindowResult | undefined> {
    return this.#windows.peek(this.#evaluation());
  }

  #evaluation(): Evaluation {
    return { timeZone: this.#query.timeZone, now: timestampFromMillis(this.#query.clock.now()) };
  }

  /** To be taken between polls. */
  checkpoint(): Checkpoint {
    return this.#windows.checkpoint(this.#query.log.retainedRow());
  }

  /** Resolves when another `poll` is worth making, or at the latest at this time. */
  async changed(by = Infinity): Promise<void> {
    if (this.#stale) return;
    const { clock, log, spec } = this.#query, closesAt = spec.mode === "event" ? Infinity : this.#windows.closesAt;
    const wait = closesAt - clock.now();
    // Overdue behind a backlog: the log wakes its followers as each batch lands.
    const byTimer = wait !== Infinity && (wait > 0 || log.horizon() >= closesAt);
    const { promise, resolve } = Promise.withResolvers<void>();
    this.#wake = resolve;
    const soonest = Math.min(byTimer ? wait : Infinity, by - clock.now());
    const cancel = soonest < Infinity ? clock.after(soonest, resolve) : undefined;
    await promise;
    this.#wake = undefined;
    cancel?.();
  }

  wake(): void {
    if (this.#query.log.bytesHeldFor(this.neededRow) + this.#windows.bytes > FEED_BUDGET_BYTES) {
      const message =
        `The subscription holds more than ${FEED_BUDGET_BYTES / 2 ** 20} MB beyond the service's retention; ` +
        "use a smaller window, fewer groups or a quicker query, or retain more";
      this.#end(new SamovarError("limit_exceeded", message));
    }
    this.#stale = true;
    this.#wake?.();
  }

  #end(reason: SamovarError): void {
    this.#unfollow();
    this.#ended.abort(reason);
    this.#stale = true;
    this.#wake?.();
  }

  [Symbol.dispose](): void {
    this.#end(new SamovarError("cancelled", "The subscription has ended"));
  }
}
