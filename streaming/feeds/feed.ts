import { sleep } from "../../engine/clock.ts";
import { messageOf, SamovarError } from "../../engine/errors.ts";
import type { Viewer } from "../viewer.ts";
import { Cutter, isBefore, type Position } from "../windows/cutter.ts";
import { FeedFrames } from "./frames.ts";
import type { WindowQuery } from "../windows/query.ts";
import { WindowReader, type WindowResult } from "./window_reader.ts";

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
  readonly position: Position;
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
  readonly #onEnd: () => void;
  #latest?: Latest;
  #failure?: SamovarError;
  #cancelRetry?: () => void;
  /** Resolved when the feed next runs out of closed windows. */
  #caughtUp?: PromiseWithResolvers<void>;

  constructor(id: string, query: WindowQuery, onEnd: () => void) {
    this.id = id;
    this.#query = query;
    this.#frames = new FeedFrames(id, query);
    this.#reader = WindowReader.atLatest(query);
    this.#onEnd = onEnd;
    this.#pump().catch((error) => this.end(asFailure(error)));
  }

  get viewerCount(): number {
    return this.#viewers.size;
  }

  /** The latest closed window's result. */
  async latest(): Promise<WindowResult | undefined> {
    if (!this.#reader.idle && !this.#failure) await (this.#caughtUp ??= Promise.withResolvers()).promise;
    if (this.#failure) throw this.#failure;
    return this.#latest?.result;
  }

  /** Sends the latest closed window, or every window after a cursor, and then each as it closes. */
  watch(viewer: Viewer, after?: string): void {
    if (this.#failure) return viewer.fail(this.#failure);
    const audience: Audience = {};
    this.#viewers.set(viewer, audience);
    if (after !== undefined) {
      const cursor = this.#frames.read(after);
      const { log, spec } = this.#query, cutter = new Cutter(log, spec, log.oldestRow), latest = cutter.latest();
      const newest = cutter.cutAt(latest).next ?? latest;
      if (cursor?.ours && cursor.position.start <= newest.start) {
        audience.position = cursor.position;
        audience.resuming = true;
        this.#resume(viewer, audience, cursor.position).catch((error) => {
          if (this.#viewers.delete(viewer)) viewer.fail(asFailure(error));
        });
        return;
      }
      // Row numbers mean nothing in another log, but times do.
      const sameAxis = cursor && this.#query.spec.mode === "time";
      audience.lostFrom = sameAxis ? cursor.position : cutter.first();
    }
    this.#send(viewer, audience);
  }

  leave(viewer: Viewer): void {
    this.#viewers.delete(viewer);
  }

  end(failure: SamovarError): void {
    if (this.#failure) return;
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
      const position = this.#reader.position;
      const result = await this.#reader.poll();
      if (result) {
        this.#latest = { position, result, frame: this.#frames.window(result) };
        for (const [viewer, audience] of this.#viewers) this.#send(viewer, audience);
      } else {
        const changed = this.#reader.changed();
        this.#caughtUp?.resolve();
        this.#caughtUp = undefined;
        await changed;
      }
    }
  }

  /** Offers the latest window if the viewer lacks it, after a gap if it lacks earlier ones too. */
  #send(viewer: Viewer, audience: Audience): void {
    if (audience.resuming) return;
    const latest = this.#latest;
    const upTo = latest?.position ?? this.#reader.position;
    const lost = audience.lostFrom ?? (audience.position && isBefore(audience.position, upTo) && audience.position);
    if (lost) {
      if (!viewer.offer(this.#frames.gap(isBefore(lost, upTo) ? lost : upTo, upTo))) return this.#retryLater();
      audience.lostFrom = undefined;
      audience.position = upTo;
    }
    if (!latest || (audience.position && !isBefore(audience.position, latest.result.next))) return;
    const taken = viewer.offer(latest.frame);
    audience.position = taken ? latest.result.next : latest.position;
    if (!taken) this.#retryLater();
  }

  #retryLater(): void {
    this.#cancelRetry ??= this.#query.clock.after(RETRY_MS, () => {
      this.#cancelRetry = undefined;
      for (const [viewer, audience] of this.#viewers) this.#send(viewer, audience);
    });
  }

  /** Sends earlier windows at the viewer's own pace, until it is level with the feed. */
  async #resume(viewer: Viewer, audience: Audience, from: Position): Promise<void> {
    const watching = (): boolean => this.#viewers.get(viewer) === audience;
    const deliver = async (frame: Uint8Array): Promise<void> => {
      while (watching() && !viewer.offer(frame)) await sleep(this.#query.clock, RETRY_MS);
    };
    const shared = (): Position => this.#latest?.position ?? this.#reader.position;
    using reader = new WindowReader(this.#query, this.#query.log.oldestRow, (cutter) => cutter.firstReachable(from));
    if (isBefore(reader.position, shared())) {
      if (isBefore(from, reader.position)) await deliver(this.#frames.gap(from, reader.position));
      do {
        const result = await reader.poll();
        if (result) await deliver(this.#frames.window(result));
        audience.position = result ? reader.position : shared();
      } while (watching() && isBefore(audience.position, shared()));
    }
    audience.resuming = false;
    if (watching()) this.#send(viewer, audience);
  }
}

function asFailure(error: unknown): SamovarError {
  return error instanceof SamovarError ? error : new SamovarError("run_failed", messageOf(error), { cause: error });
}
