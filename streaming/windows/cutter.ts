import type { ServiceLog } from "../log/service_log.ts";
import { type Axis, axisOf } from "./axis.ts";
import type { WindowSpec } from "./spec.ts";
import { type Position, startAtOrBefore } from "./windows.ts";

/** A window, or the part of one that a limit allows, as a range of rows. */
export interface Cut {
  readonly start: number;
  readonly end: number;
  /** While the cut is open, these are its rows so far. */
  readonly from: number;
  readonly to: number;
  readonly complete: boolean;
  /** The position after it, once it has closed. */
  readonly next?: Position;
  /** The horizon at which time alone will close it. */
  readonly closesAt: number;
}

export interface CutterState {
  /** Rows before this one are out of reach. */
  readonly floor: number;
  /** A window that starts before this lacks rows. */
  readonly coveredFrom: number;
  /** Where the open cut began, which the log forgets once retention passes it. */
  readonly opening?: { readonly start: number; readonly after: number; readonly row: number; readonly arrival: number };
}

/** Finds the rows of each window. It goes by the log alone, so every reader of a log sees the same windows. */
export class Cutter {
  readonly spec: WindowSpec;
  readonly #log: ServiceLog;
  readonly #axis: Axis;
  readonly #floor: number;
  readonly #coveredFrom: number;
  #opening: CutterState["opening"];

  constructor(log: ServiceLog, spec: WindowSpec, { floor, coveredFrom, opening }: CutterState) {
    this.spec = spec;
    this.#log = log;
    this.#axis = axisOf(spec);
    this.#floor = floor;
    this.#coveredFrom = coveredFrom;
    this.#opening = opening;
  }

  /** For a reader that begins at this row. */
  static stateAt(log: ServiceLog, spec: WindowSpec, floor: number): CutterState {
    const afterLostRow = floor > 0 ? log.arrivalOf(floor - 1) + 1 : -Infinity;
    return { floor, coveredFrom: spec.mode === "rows" ? floor : Math.max(log.past.beganAt, afterLostRow) };
  }

  get state(): CutterState {
    return { floor: this.#floor, coveredFrom: this.#coveredFrom, opening: this.#opening };
  }

  get slides(): boolean {
    return this.spec.every < this.spec.size;
  }

  /** The first window that holds anything of the stream. */
  #first(): Position {
    const origin = this.spec.mode === "rows" ? 0 : this.#log.past.beganAt;
    return this.#firstHolding(origin);
  }

  /** The first window that holds any row that is in reach, or that could. */
  oldest(now: number): Position {
    const log = this.#log;
    if (this.spec.mode === "rows") return this.#firstHolding(this.#floor);
    const retainedFrom = Math.min(
      now - log.retention.time,
      this.#floor < log.nextRow ? log.arrivalOf(this.#floor) : now,
    );
    return this.#firstHolding(Math.max(this.#coveredFrom, retainedFrom));
  }

  #firstHolding(rowOrTime: number): Position {
    return { start: this.#startAtOrBefore(this.#axis.place(rowOrTime) - this.spec.size) + this.spec.every, row: 0 };
  }

  /** This position, or if rows that it needs are out of reach, the first later window whose rows are not. */
  firstReachable(position: Position): Position {
    if (this.#floor <= position.row || this.#axis.instant(position.start) >= this.#coveredFrom) return position;
    return { start: this.#startAtOrBefore(this.#axis.place(this.#coveredFrom - 1)) + this.spec.every, row: 0 };
  }

  /** The position of the latest closed cut, or of the first one if none has closed. */
  latest(): Position {
    const reached = this.spec.mode === "rows" ? this.#log.nextRow : this.#axis.place(this.#log.horizon());
    let latest = { start: Math.max(this.#startAtOrBefore(reached - this.spec.size), this.#first().start), row: 0 };
    for (let position: Position | undefined = latest; position;) {
      const cut = this.cutAt(position);
      if (cut.next) latest = { start: cut.start, row: cut.start === position.start ? position.row : 0 };
      position = cut.next;
    }
    return latest;
  }

  /** This position, or the first after the windows that are empty because the server was down. */
  pastOutage(position: Position): Position {
    const { mode, size, every } = this.spec, log = this.#log;
    const outage = mode === "time" && log.past.outages.findLast(([from]) => from <= this.#axis.instant(position.start));
    if (!outage || position.row > 0 || this.#axis.instant(position.start + size) > outage[1]) return position;
    const horizon = log.horizon(), row = this.#rowAt(position.start);
    const emptyUntil = Math.min(outage[1], horizon, row < log.nextRow ? log.arrivalOf(row) : Infinity);
    const start = this.#startAtOrBefore(this.#axis.place(emptyUntil) - size) + every;
    return start > position.start ? { start, row: 0 } : position;
  }

  cutAt(position: Position): Cut {
    // Read first: it may deliver a batch that is due, and rows must not be counted before that.
    const horizon = this.#log.horizon();
    const { start } = position, { mode, size, every } = this.spec, end = start + size;
    const opening = this.#opening?.start === start && this.#opening.after === position.row ? this.#opening : undefined;
    const first = opening?.row ?? Math.max(this.#rowAt(start), position.row, this.#floor);
    const last = Math.max(this.#rowAt(end), first);
    const ended = mode === "rows" ? this.#log.nextRow >= end : horizon >= this.#axis.instant(end);
    const whole: Cut = {
      start,
      end,
      from: first,
      to: last,
      complete: this.#axis.instant(start) >= this.#coveredFrom && position.row === 0,
      next: ended ? { start: start + every, row: 0 } : undefined,
      closesAt: mode === "rows" ? Infinity : this.#axis.instant(end),
    };
    // A limit took this window's last row, which leaves no remainder to send.
    if (whole.next && position.row > 0 && first === last) return this.cutAt(whole.next);
    if (this.spec.limit === Infinity || first === last) return whole;
    if (this.slides) return this.#newestRows(whole);
    const arrival = opening?.arrival ?? this.#log.arrivalOf(first);
    const cut = this.#earlyPart(whole, arrival, horizon);
    if (!cut.next) this.#opening = { start, after: position.row, row: first, arrival };
    return cut;
  }

  /** False in the gap before a window. */
  hasBegun(start: number): boolean {
    return this.#axis.instant(start) <= (this.spec.mode === "rows" ? this.#log.nextRow : this.#log.horizon());
  }

  /** The slice that a row is in. Sliding windows start and end only between slices. */
  sliceOf(row: number): { end: number; endRow: number } {
    const { mode, size, every } = this.spec;
    const at = mode === "rows" ? row : this.#axis.place(this.#log.arrivalOf(row));
    const end = Math.min(this.#startAtOrBefore(at) + every, this.#startAtOrBefore(at - size) + every + size);
    return { end, endRow: this.#rowAt(end) };
  }

  #newestRows(whole: Cut): Cut {
    const { mode, limit } = this.spec;
    const from = mode === "time"
      ? whole.to - limit
      : this.#log.firstRowFrom(this.#log.arrivalOf(whole.to - 1) - limit + 1);
    return from > whole.from ? { ...whole, from, complete: false } : whole;
  }

  #earlyPart(whole: Cut, firstArrival: number, horizon: number): Cut {
    const { mode, limit } = this.spec;
    const part = (to: number): Cut => ({ ...whole, to, complete: false, next: { start: whole.start, row: to } });
    if (mode === "time") return whole.to - whole.from >= limit ? part(whole.from + limit) : whole;
    const deadline = firstArrival + limit;
    const to = this.#log.firstRowFrom(deadline);
    if (to >= whole.end) return whole;
    return to < this.#log.nextRow || horizon >= deadline ? part(to) : { ...whole, closesAt: deadline };
  }

  /** The first row at or after a bound, or the next row if there is none yet. */
  #rowAt(bound: number): number {
    return this.spec.mode === "rows"
      ? Math.min(bound, this.#log.nextRow)
      : this.#log.firstRowFrom(this.#axis.instant(bound));
  }

  #startAtOrBefore(bound: number): number {
    return startAtOrBefore(bound, this.spec.every);
  }
}
