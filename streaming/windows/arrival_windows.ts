import type { Evaluation } from "../../engine/expression.ts";
import type { Checkpoint } from "../log/checkpoints.ts";
import type { ServiceLog } from "../log/service_log.ts";
import { canStore } from "../store/record.ts";
import { ArrivalSlices, type SlicesState } from "./arrival_slices.ts";
import { Cutter, type CutterState } from "./cutter.ts";
import { type Run, runnerOf, slicedQuery } from "./plans.ts";
import type { WindowQuery } from "./query.ts";
import type { Beginning, Position, WindowResult, Windows } from "./windows.ts";

interface State {
  readonly cutter: CutterState;
  readonly slices?: SlicesState;
}

/** Windows of rows or of arrival time, each of which is one range of the log. */
export class ArrivalWindows implements Windows {
  position: Position;
  neededRow: number;
  closesAt = Infinity;
  readonly #log: ServiceLog;
  readonly #cutter: Cutter;
  readonly #slices?: ArrivalSlices;
  readonly #run?: Run;
  /** The first row of the open window. */
  #firstRow: number;

  constructor(query: WindowQuery, beginning: Beginning, signal: AbortSignal) {
    const { log, spec } = query, sliced = slicedQuery(query, signal);
    const saved = "checkpoint" in beginning ? beginning.checkpoint as Checkpoint<State> : undefined;
    this.#log = log;
    if ("floor" in beginning) {
      const { from } = beginning;
      this.#cutter = new Cutter(log, spec, Cutter.stateAt(log, spec, beginning.floor));
      this.position = from === "oldest"
        ? this.#cutter.oldest(query.clock.now())
        : from
        ? this.#cutter.firstReachable(from)
        : this.#cutter.latest();
      this.neededRow = beginning.floor;
    } else {
      this.#cutter = new Cutter(log, spec, saved!.about.state.cutter);
      ({ position: this.position, neededRow: this.neededRow } = saved!.about);
    }
    this.#firstRow = this.neededRow;
    if (sliced) this.#slices = new ArrivalSlices(sliced, log, this.#cutter, signal);
    else this.#run = runnerOf(query, signal);
    if (saved?.about.state.slices) this.#slices!.restore({ about: saved.about.state.slices, batches: saved.batches });
  }

  get bytes(): number {
    return this.#slices?.bytes ?? 0;
  }

  get openStart(): number {
    return this.position.start;
  }

  async peek(evaluation: Evaluation): Promise<WindowResult | undefined> {
    const { position } = this, cut = this.#cutter.cutAt(position), { start, end, from, to } = cut;
    if (cut.next || !this.#cutter.hasBegun(start)) return undefined;
    const batches = await (this.#slices?.peek(cut, evaluation) ?? this.#run!(this.#log.read(from, to), evaluation));
    return {
      start,
      end,
      complete: cut.complete && !this.#log.hides(from, to),
      batches,
      position,
      next: position,
      open: true,
    };
  }

  async step(evaluation: Evaluation): Promise<WindowResult | undefined> {
    const position = this.position = this.#cutter.pastOutage(this.position), cut = this.#cutter.cutAt(position);
    const { start, end, from, to, next } = cut;
    if (!next) {
      this.closesAt = cut.closesAt;
      this.#firstRow = from;
      this.neededRow = await this.#slices?.anticipate(cut, evaluation) ?? from;
      return undefined;
    }
    const batches = await (this.#slices?.evaluate(cut, evaluation) ?? this.#run!(this.#log.read(from, to), evaluation));
    this.position = next;
    this.neededRow = Math.max(this.neededRow, from);
    return { start, end, complete: cut.complete && !this.#log.hides(from, to), batches, position, next };
  }

  checkpoint(retainedRow: number): Checkpoint<State> {
    const { position, neededRow } = this, cutter = this.#cutter.state;
    const slices = this.#firstRow < Math.min(retainedRow, neededRow) ? this.#slices?.snapshot() : undefined;
    if (slices?.batches.every(canStore)) {
      return { about: { position, neededRow, state: { cutter, slices: slices.about } }, batches: slices.batches };
    }
    // From the rows alone. If some are gone, the window will say that it is incomplete.
    const floor = Math.max(this.#firstRow, this.#log.oldestRow);
    const state = floor > this.#firstRow ? Cutter.stateAt(this.#log, this.#cutter.spec, floor) : { ...cutter, floor };
    return { about: { position, neededRow: floor, state: { cutter: state } }, batches: [] };
  }
}
