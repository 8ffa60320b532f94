import type { Batch } from "../../engine/batch.ts";
import type { Evaluation } from "../../engine/expression.ts";
import { pause } from "../../engine/pacer.ts";
import type { Checkpoint } from "../log/checkpoints.ts";
import type { ServiceLog } from "../log/service_log.ts";
import { stampsOf } from "../log/watermark.ts";
import { canStore } from "../store/record.ts";
import { type Axis, axisOf } from "./axis.ts";
import { type EventSlices, PartialSlices, RowSlices, type Span } from "./event_slices.ts";
import { runnerOf, slicedQuery } from "./plans.ts";
import type { WindowQuery } from "./query.ts";
import { endOfRun, type RowRun, rowsIn } from "./row_runs.ts";
import type { WindowSpec } from "./spec.ts";
import { type Beginning, type Position, startAtOrBefore, type WindowResult, type Windows } from "./windows.ts";

/** Before every window, and still a number that a cursor can spell. */
export const FIRST_EVENT_START = -9e14;

interface State {
  /** A window that starts at or before this lacks rows. */
  readonly lostUpTo: number;
  readonly slices?: unknown;
}

/**
 * Windows of event time. It reads the rows in order, and sends a window before the first row whose watermark has
 * reached the window's end. So a late row counts only in windows that are still open, for every reader alike.
 */
export class EventWindows implements Windows {
  position: Position;
  /** The first row that it has not read. */
  neededRow: number;
  readonly #log: ServiceLog;
  readonly #spec: WindowSpec;
  /** One for event times and one for watermarks, since each remembers the day that it was last asked about. */
  readonly #times: Axis;
  readonly #marks: Axis;
  readonly #signal: AbortSignal;
  readonly #slices: EventSlices;
  readonly #lostUpTo: number;
  /** The start of the first window that has rows and has not been sent. */
  #nextStart = Infinity;
  /** The watermark as of `neededRow`. */
  #watermark = -Infinity;

  constructor(query: WindowQuery, beginning: Beginning, signal: AbortSignal) {
    const { log, spec } = query, slides = spec.every < spec.size;
    const sliced = spec.limit === Infinity ? slicedQuery(query, signal) : undefined;
    this.#log = log;
    this.#spec = spec;
    [this.#times, this.#marks] = [axisOf(spec), axisOf(spec)];
    this.#signal = signal;
    this.#slices = sliced && !(slides && sliced.followsRowOrder)
      ? new PartialSlices(sliced, slides)
      : new RowSlices(log.fields, runnerOf(query, signal), slides);
    if ("checkpoint" in beginning) {
      const { about: { position, neededRow, state }, batches } = beginning.checkpoint as Checkpoint<State>;
      [this.position, this.neededRow, this.#lostUpTo] = [position, neededRow, state.lostUpTo];
      if (state.slices) this.#slices.restore({ about: state.slices, batches });
      this.#nextStart = this.#slices.advance(position.start);
      return;
    }
    const { floor, from } = beginning;
    this.neededRow = floor;
    this.#lostUpTo = log.eventTimeBefore(floor) ?? FIRST_EVENT_START - 1;
    const reachable = { start: startAtOrBefore(this.#times.place(this.#lostUpTo), spec.every) + spec.every, row: 0 };
    this.position = !from
      ? this.#latest(floor)
      : from === "oldest"
      ? { start: FIRST_EVENT_START, row: 0 }
      : this.#times.instant(from.start) > this.#lostUpTo
      ? from
      : reachable;
  }

  get closesAt(): number {
    return this.#marks.instant(this.#nextStart + (this.#hasPart() ? 0 : this.#spec.size));
  }

  get openStart(): number {
    return this.#nextStart;
  }

  async peek(evaluation: Evaluation): Promise<WindowResult | undefined> {
    const { size, every, limit } = this.#spec, { position } = this, start = this.#nextStart;
    if (start === Infinity) return undefined;
    const count = this.#slices.count(start), from = every < size ? Math.max(0, count - limit) : this.#sent;
    const batches = await this.#slices.evaluate(start, from, count, evaluation, true);
    return {
      start,
      end: start + size,
      complete: from === 0 && this.#isCovered(start),
      batches,
      position,
      next: position,
      open: true,
    };
  }

  get bytes(): number {
    return this.#slices.bytes;
  }

  async step(evaluation: Evaluation): Promise<WindowResult | undefined> {
    while (this.#nextStart === Infinity || this.#watermark < this.closesAt) {
      const rows = this.#log.readNext(this.neededRow);
      if (!rows) {
        [this.neededRow, this.#watermark] = [this.#log.nextRow, this.#log.watermark];
        if (this.#watermark < this.closesAt) return undefined;
        break;
      }
      this.#absorb(rows.batch, rows.firstRow, evaluation);
      await pause();
      this.#signal.throwIfAborted();
    }
    return await this.#send(evaluation) ?? await this.step(evaluation);
  }

  checkpoint(retainedRow: number): Checkpoint<State> {
    const { position } = this, firstRow = Math.min(this.#slices.firstRow, this.neededRow), lostUpTo = this.#lostUpTo;
    const slices = firstRow < retainedRow ? this.#slices.snapshot() : undefined;
    if (slices?.batches.every(canStore)) {
      return {
        about: { position, neededRow: this.neededRow, state: { lostUpTo, slices: slices.about } },
        batches: slices.batches,
      };
    }
    const neededRow = Math.max(firstRow, this.#log.oldestRow);
    const lost = neededRow > firstRow ? this.#log.eventTimeBefore(neededRow) : undefined;
    return { about: { position, neededRow, state: { lostUpTo: lost ?? lostUpTo } }, batches: [] };
  }

  /** How much of the next window has been sent. */
  get #sent(): number {
    return this.#nextStart === this.position.start ? this.position.row : 0;
  }

  /** A limit sends part of a window once no earlier one can still get rows, which is when the watermark is inside it. */
  #hasPart(): boolean {
    const { size, every, limit } = this.#spec;
    return limit !== Infinity && every >= size && this.#slices.count(this.#nextStart) - this.#sent >= limit;
  }

  /** Takes rows up to the first that comes after a window's close. */
  #absorb(batch: Batch, firstRow: number, evaluation: Evaluation): void {
    const { size, every } = this.#spec, stamps = this.#placed(batch), [times, watermarks] = stamps;
    const spans = new Map<number, Span & { runs: RowRun[] }>(), earliest = this.position.start;
    let row = 0, nextStart = this.#nextStart;
    for (let end; row < batch.length && watermarks[row] < nextStart + size; row = end) {
      end = row + 1;
      const firstStart = startAtOrBefore(times[row] - size, every) + every,
        lastStart = startAtOrBefore(times[row], every);
      const firstOpen = Math.max(firstStart, startAtOrBefore(watermarks[row] - size, every) + every, earliest);
      if (!(firstOpen <= lastStart)) continue;
      if (firstOpen < nextStart) nextStart = firstOpen;
      const from = Math.max(firstStart - every + size, lastStart), to = Math.min(firstStart + size, lastStart + every);
      end = endOfRun(stamps, end, { from, to, closesAt: nextStart + size });
      spans.getOrInsert(firstStart + lastStart, { firstStart, lastStart, runs: [] }).runs.push([row, end]);
    }
    this.#nextStart = nextStart;
    for (const { runs, ...bounds } of spans.values()) {
      this.#slices.add(bounds, batch, rowsIn(runs), firstRow, evaluation);
    }
    this.#watermark = stampsOf(batch)[1][Math.min(row, batch.length - 1)];
    this.neededRow = firstRow + row;
  }

  /** Nothing if a limit has already sent all of the window's rows. */
  async #send(evaluation: Evaluation): Promise<WindowResult | undefined> {
    const { size, every, limit } = this.#spec, { position } = this, start = this.#nextStart, sent = this.#sent;
    const count = this.#slices.count(start), isPart = this.#hasPart();
    const [from, to] = every < size ? [Math.max(0, count - limit), count] : [sent, isPart ? sent + limit : count];
    const batches = from < to ? await this.#slices.evaluate(start, from, to, evaluation) : undefined;
    const next = isPart ? { start, row: to } : { start: start + every, row: 0 };
    if (!isPart) this.#nextStart = this.#slices.advance(next.start);
    if (!batches) return undefined;
    this.position = next;
    const complete = !isPart && from === 0 && this.#isCovered(start);
    return { start, end: start + size, complete, batches, position, next };
  }

  #isCovered(start: number): boolean {
    const { beganAt, firstEventTime = beganAt } = this.#log.past, instant = this.#times.instant(start);
    return instant > this.#lostUpTo && instant >= Math.min(beganAt, firstEventTime);
  }

  /** A batch's event times and watermarks, on the windows' axis. */
  #placed(batch: Batch): [Float64Array, Float64Array] {
    const [times, watermarks] = stampsOf(batch);
    if (this.#spec.timeZone === undefined) return [times, watermarks];
    return [times.map((time) => this.#times.place(time)), watermarks.map((mark) => this.#marks.place(mark))];
  }

  /** The position of the latest result: that of the last window that has both closed and rows, or a later part. */
  #latest(floor: number): Position {
    const { size, every, limit } = this.#spec, watermark = this.#marks.place(this.#log.watermark);
    const lastClosed = startAtOrBefore(watermark - size, every), counts = new Map<number, number>();
    const inParts = limit !== Infinity && every >= size;
    let start = FIRST_EVENT_START;
    for (const batch of this.#log.read(floor, this.#log.nextRow)) {
      const [times, watermarks] = this.#placed(batch);
      for (let row = 0; row < batch.length; row++) {
        const own = startAtOrBefore(times[row], every), last = Math.min(own, lastClosed);
        if (last > start && last + size > times[row] && last + size > watermarks[row]) start = last;
        if (inParts && own >= start && own + size > times[row] && own + size > watermarks[row]) {
          counts.set(own, (counts.get(own) ?? 0) + 1);
        }
      }
    }
    const open = lastClosed + every, ofOpen = counts.get(open) ?? 0, ofClosed = counts.get(start) ?? 0;
    if (open <= watermark && ofOpen >= limit) return { start: open, row: (Math.floor(ofOpen / limit) - 1) * limit };
    return { start, row: ofClosed > limit ? (Math.ceil(ofClosed / limit) - 1) * limit : 0 };
  }
}
