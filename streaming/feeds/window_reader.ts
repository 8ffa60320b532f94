import type { Batch } from "../../engine/batch.ts";
import { SamovarError } from "../../engine/errors.ts";
import type { Evaluation } from "../../engine/expression.ts";
import { pause } from "../../engine/pacer.ts";
import { timestampFromMillis } from "../../engine/values/time.ts";
import { type Cut, Cutter, type Position } from "../windows/cutter.ts";
import { type Evaluator, evaluatorFor } from "../windows/evaluator.ts";
import type { WindowQuery } from "../windows/query.ts";

/** What one reader may hold in slices, and in rows behind retention. */
export const FEED_BUDGET_BYTES = 256 * 2 ** 20;

export interface WindowResult {
  readonly cut: Cut;
  readonly next: Position;
  readonly batches: readonly Batch[];
}

/** Gives a query's result for each window in turn, and keeps retention from the rows that it still needs. */
export class WindowReader implements Disposable {
  readonly #cutter: Cutter;
  readonly #query: WindowQuery;
  readonly #evaluator: Evaluator;
  readonly #ended = new AbortController();
  readonly #unfollow: () => void;
  readonly #follower: { neededRow: number; wake(): void };
  #position: Position;
  #closesAt = Infinity;
  #stale = true;
  #wake?: () => void;

  /** Reads no row before `floor`, and begins where `begin` says. */
  constructor(query: WindowQuery, floor: number, begin: (cutter: Cutter) => Position) {
    this.#query = query;
    this.#cutter = new Cutter(query.log, query.spec, floor);
    this.#position = begin(this.#cutter);
    this.#evaluator = evaluatorFor(query, this.#cutter, this.#ended.signal);
    this.#follower = { neededRow: floor, wake: () => this.#onGrowth() };
    this.#unfollow = query.log.follow(this.#follower);
  }

  /** Begins with the latest closed window of the retained rows. */
  static atLatest(query: WindowQuery): WindowReader {
    return new WindowReader(query, query.log.retainedRow(), (cutter) => cutter.latest());
  }

  get position(): Position {
    return this.#position;
  }

  /** It is waiting in `changed`, and nothing has. */
  get idle(): boolean {
    return this.#wake !== undefined && !this.#stale;
  }

  /** The next window, if it has closed. */
  async poll(): Promise<WindowResult | undefined> {
    await pause();
    this.#ended.signal.throwIfAborted();
    this.#stale = false;
    const cut = this.#cutter.cutAt(this.#position);
    const { timeZone, clock } = this.#query;
    const evaluation: Evaluation = { timeZone, now: timestampFromMillis(clock.now()) };
    if (!cut.next) {
      this.#closesAt = cut.closesAt;
      this.#follower.neededRow = await this.#evaluator.anticipate(cut, evaluation);
      return undefined;
    }
    const batches = await this.#evaluator.evaluate(cut, evaluation);
    this.#ended.signal.throwIfAborted();
    this.#position = cut.next;
    this.#follower.neededRow = Math.max(this.#follower.neededRow, cut.from);
    return { cut, next: cut.next, batches };
  }

  /** Resolves when another `poll` is worth making. */
  async changed(): Promise<void> {
    if (this.#stale) return;
    const { clock, log } = this.#query;
    const wait = this.#closesAt - clock.now();
    // Overdue behind a backlog: the log wakes its followers as each batch lands.
    const byTimer = wait !== Infinity && (wait > 0 || log.horizon() >= this.#closesAt);
    const { promise, resolve } = Promise.withResolvers<void>();
    this.#wake = resolve;
    const cancel = byTimer ? clock.after(wait, resolve) : undefined;
    await promise;
    this.#wake = undefined;
    cancel?.();
  }

  #onGrowth(): void {
    if (this.#query.log.bytesHeldFor(this.#follower.neededRow) + this.#evaluator.bytes > FEED_BUDGET_BYTES) {
      this.#end(
        new SamovarError(
          "limit_exceeded",
          `The subscription holds more than ${FEED_BUDGET_BYTES / 2 ** 20} MB beyond the service's retention; ` +
            "use a smaller window, fewer groups or a quicker query, or retain more",
        ),
      );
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
