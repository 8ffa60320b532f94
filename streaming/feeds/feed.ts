import { sleep } from "../../engine/clock.ts";
import { messageOf, SamovarError } from "../../engine/errors.ts";
import type { Start, Viewer } from "../viewer.ts";
import { isBefore, type Position, startAtOrBefore, type WindowResult } from "../windows/windows.ts";
import { Checkpointer } from "./checkpointer.ts";
import { FeedFrames } from "./frames.ts";
import type { WindowQuery } from "../windows/query.ts";
import { WindowReader } from "./window_reader.ts";

/** How often a viewer that is too far behind is offered a frame again. */
const RETRY_MS = 100;

interface Audience {
  /** After the last window that the viewer has had, or been told that it missed. Absent before its first. */
  position?: Position;
  /** Where a gap begins whose end is not known yet. */
  lostFrom?: Position;
  /** It is reading earlier windows on its own. */
  resuming?: boolean;
}

interface Latest {
  readonly result: WindowResult;
  readonly frame: Uint8Array;
}

/** One query over one kind of window, computed and encoded once however many watch it. */
export class Feed {
  readonly id: string;
  readonly #query: WindowQuery;
  readonly #frames: FeedFrames;
  readonly #reader: WindowReader;
  readonly #viewers = new Map<Viewer, Audience>();
  readonly #checkpointer: Checkpointer;
  readonly #onEnd: () => void;
  #latest?: Latest;
  /** It is going over windows that closed before a restart, which only viewers with a cursor may want. */
  #restoring: boolean;
  #open?: Latest;
  #emitAt: number;
  #failure?: SamovarError;
  #cancelRetry?: () => void;
  /** Resolved when the feed next runs out of closed windows. */
  #caughtUp?: PromiseWithResolvers<void>;

  constructor(id: string, query: WindowQuery, onEnd: () => void) {
    this.id = id;
    this.#query = query;
    this.#frames = new FeedFrames(id, query);
    const floor = query.log.retainedRow(), checkpoint = query.log.checkpoints.claim(id, floor);
    // If retention still has all that the checkpoint needs, starting afresh comes to the same.
    this.#restoring = !!checkpoint && (checkpoint.about.neededRow < floor || checkpoint.batches.length > 0);
    this.#reader = new WindowReader(query, this.#restoring ? { checkpoint: checkpoint! } : { floor });
    this.#checkpointer = new Checkpointer(id, id, query, this.#reader);
    this.#emitAt = query.spec.emit ? -Infinity : Infinity;
    this.#onEnd = onEnd;
    this.#pump().catch((error) => this.end(asFailure(error)));
  }

  get viewerCount(): number {
    return this.#viewers.size;
  }

  /** The last result that it sent. */
  async latest(): Promise<WindowResult | undefined> {
    if (!this.#reader.idle && !this.#failure) await (this.#caughtUp ??= Promise.withResolvers()).promise;
    if (this.#failure) throw this.#failure;
    return (this.#open ?? this.#latest)?.result;
  }

  /** Sends the latest closed window, or every window from an earlier start, and then each as it closes. */
  watch(viewer: Viewer, { after, backfill }: Start = {}): void {
    if (this.#failure) return viewer.fail(this.#failure);
    const audience: Audience = {};
    this.#viewers.set(viewer, audience);
    const resume = (from: Position): void => {
      audience.resuming = true;
      this.#resume(viewer, audience, from).catch((error) => {
        if (this.#viewers.delete(viewer)) viewer.fail(asFailure(error));
      });
    };
    if (after === undefined && backfill) return resume(this.#earlier(backfill));
    if (after !== undefined) {
      const cursor = this.#frames.read(after);
      if (cursor?.ours) {
        audience.position = cursor.position;
        return resume(cursor.position);
      }
      // Row numbers mean nothing in another log, but times do.
      const { spec, log } = this.#query;
      audience.lostFrom = spec.mode === "rows"
        ? { start: 0, row: 0 }
        : cursor?.position ?? { start: log.past.beganAt, row: 0 };
    }
    this.#send(viewer, audience);
    this.#sendOpen(viewer, audience);
  }

  leave(viewer: Viewer): void {
    this.#viewers.delete(viewer);
  }

  end(failure: SamovarError, { suspend = false } = {}): void {
    if (this.#failure) return;
    if (!suspend) this.#checkpointer.forget();
    this.#failure = failure;
    this.#reader[Symbol.dispose]();
    this.#cancelRetry?.();
    this.#caughtUp?.resolve();
    const viewers = [...this.#viewers.keys()];
    this.#viewers.clear();
    this.#onEnd();
    for (const viewer of viewers) viewer.fail(failure);
  }

  async #pump(): Promise<never> {
    while (true) {
      const result = await this.#reader.poll();
      if (result) {
        [this.#latest, this.#open] = [{ result, frame: this.#frames.window(result) }, undefined];
        for (const [viewer, audience] of this.#viewers) this.#send(viewer, audience);
      } else {
        this.#checkpointer.offer();
        if (this.#restoring) await this.#finishRestoring();
        await this.#emit();
        const changed = this.#reader.changed(this.#emitAt);
        this.#caughtUp?.resolve();
        this.#caughtUp = undefined;
        await changed;
      }
    }
  }

  /** Sends the open window's result so far, if it is time. A viewer that is behind simply misses it. */
  async #emit(): Promise<void> {
    const { spec: { emit }, clock } = this.#query;
    if (!emit || clock.now() < this.#emitAt) return;
    this.#emitAt = startAtOrBefore(clock.now(), emit) + emit;
    const result = await this.#reader.peek();
    this.#open = result && { result, frame: this.#frames.window(result) };
    for (const [viewer, audience] of this.#viewers) this.#sendOpen(viewer, audience);
  }

  #sendOpen(viewer: Viewer, { resuming, lostFrom, position }: Audience): void {
    const level = !resuming && !lostFrom && !(position && this.#latest && isBefore(position, this.#latest.result.next));
    if (this.#open && level) viewer.offer(this.#open.frame);
  }

  async #finishRestoring(): Promise<void> {
    if (!this.#latest) {
      using retained = new WindowReader(this.#query);
      const result = await retained.poll();
      if (result && !isBefore(this.#reader.position, result.next)) {
        this.#latest = { result, frame: this.#frames.window(result) };
      }
    }
    this.#restoring = false;
    for (const [viewer, audience] of this.#viewers) this.#send(viewer, audience);
  }

  /** Offers the latest window if the viewer lacks it, after a gap if it lacks earlier ones too. */
  #send(viewer: Viewer, audience: Audience): void {
    if (audience.resuming || (this.#restoring && !audience.position)) return;
    const latest = this.#latest;
    const upTo = this.#shared();
    const lost = audience.lostFrom ?? (audience.position && isBefore(audience.position, upTo) && audience.position);
    if (lost) {
      if (!viewer.offer(this.#frames.gap(isBefore(lost, upTo) ? lost : upTo, upTo))) return this.#retryLater();
      audience.lostFrom = undefined;
      audience.position = upTo;
    }
    if (!latest || (audience.position && !isBefore(audience.position, latest.result.next))) return;
    const taken = viewer.offer(latest.frame);
    audience.position = taken ? latest.result.next : latest.result.position;
    if (!taken) this.#retryLater();
  }

  #retryLater(): void {
    this.#cancelRetry ??= this.#query.clock.after(RETRY_MS, () => {
      this.#cancelRetry = undefined;
      for (const [viewer, audience] of this.#viewers) this.#send(viewer, audience);
    });
  }

  /** The position of the latest window, which is where a viewer that reads on its own rejoins the others. */
  #shared(): Position {
    return this.#latest?.result.position ?? this.#reader.position;
  }

  /** So many windows before the latest, or at the oldest that is retained. */
  #earlier(windows: number): Position {
    const { log, spec } = this.#query, wanted = { start: this.#shared().start - windows * spec.every, row: 0 };
    using oldest = new WindowReader(this.#query, { floor: log.retainedRow(), from: "oldest" });
    return isBefore(wanted, oldest.position) ? oldest.position : wanted;
  }

  /** Sends earlier windows at the viewer's own pace, until it is level with the feed. */
  async #resume(viewer: Viewer, audience: Audience, from: Position): Promise<void> {
    const watching = (): boolean => this.#viewers.get(viewer) === audience;
    const deliver = async (frame: Uint8Array): Promise<void> => {
      while (watching() && !viewer.offer(frame)) await sleep(this.#query.clock, RETRY_MS);
    };
    using reader = new WindowReader(this.#query, { floor: this.#query.log.oldestRow, from });
    while (watching() && isBefore(reader.position, this.#shared())) {
      const result = await reader.poll();
      if (!result) break;
      const at = audience.position;
      if (at && isBefore(at, result.position)) await deliver(this.#frames.gap(at, result.position));
      await deliver(this.#frames.window(result));
      audience.position = result.next;
    }
    audience.resuming = false;
    if (!watching()) return;
    this.#send(viewer, audience);
    this.#sendOpen(viewer, audience);
  }
}

function asFailure(error: unknown): SamovarError {
  return error instanceof SamovarError ? error : new SamovarError("run_failed", messageOf(error), { cause: error });
}
