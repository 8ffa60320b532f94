import type { Batch } from "../../engine/batch.ts";

/** What the messages of a run cost, and the copying of its rows, in milliseconds. */
const RUN_MS = 0.25, BYTE_MS = 0.5e-6, STRING_MS = 2e-4, OBJECT_MS = 1e-3;
/** A run is worth moving if its steps take this many times as long as moving it would. */
const WORTH = 10;
/** Starting a thread takes about this long, so runs that are worth moving must first add up to it. */
const HEAVY_MS = 250;
const WINDOW_MS = 250;
/** Parts of one core. */
const SATURATED = 0.8, CALM = 0.5, OTHER_WORK = 0.3;

/** About how long it takes to get the batch to another thread. */
export function transferMs({ length, columns }: Batch): number {
  let ms = 0;
  for (const column of columns) {
    if (column.encoding === "bytes") ms += (column.offsets[length] - column.offsets[0]) * BYTE_MS;
    else if (column.encoding === "dictionary" || !Array.isArray(column.values)) ms += 8 * length * BYTE_MS;
    else ms += length * (column.type === "string" ? STRING_MS : OBJECT_MS);
  }
  return ms;
}

/** What all placements know of each other. Times are running totals, in milliseconds. */
export class Usage {
  /** Of the runs that were worth moving: those on the main thread, and those on others. */
  here = 0;
  away = 0;
  /** How many runs that are expected to be heavy are going. */
  heavyRuns = 0;

  constructor(readonly wall: () => number, readonly mainCpu: () => number) {}
}

export interface PlacedRun {
  readonly moves: boolean;
  /** `busyMs` is the time of its steps, and `transferMs` that of its rows in and out. */
  end(busyMs: number, transferMs: number): void;
}

/** Decides whether the runs of one child or service go to worker threads. */
export class Placement {
  /** The time of its latest runs, back to one that was not worth moving. */
  #streakMs = 0;
  #lastMs = 0;
  #running = 0;
  #crowded = false;
  /** Since it last looked at the load. */
  #window?: { wall: number; mainCpu: number; here: number; away: number; own: number; overlapped: boolean };

  constructor(private readonly usage: Usage) {}

  begin(): PlacedRun {
    const { usage } = this, isHeavy = this.#streakMs >= HEAVY_MS;
    // Two long runs fill the thread, however idle it has been.
    const meetsAnother = this.#lastMs >= HEAVY_MS && usage.heavyRuns > 0;
    if (this.#streakMs > 0) this.#lookAtLoad();
    const moves = isHeavy && (this.#crowded || meetsAnother);
    this.#running++;
    if (isHeavy) usage.heavyRuns++;
    return {
      moves,
      end: (busyMs, transferMs) => {
        this.#running--;
        if (isHeavy) usage.heavyRuns--;
        this.#lastMs = busyMs;
        if (busyMs < WORTH * (RUN_MS + transferMs)) return void (this.#streakMs = 0);
        this.#streakMs += busyMs;
        usage[moves ? "away" : "here"] += busyMs;
        if (this.#window) this.#window.own += busyMs;
      },
    };
  }

  /** The thread is crowded if it would be full without workers, and not just with one run after another of these. */
  #lookAtLoad(): void {
    const { usage } = this, { here, away } = usage, wall = usage.wall(), since = this.#window;
    if (since) since.overlapped ||= this.#running > 0;
    if (since && wall - since.wall < WINDOW_MS) return;
    const mainCpu = usage.mainCpu();
    this.#window = { wall, mainCpu, here, away, own: 0, overlapped: false };
    if (!since) return;
    // Where other programs take the cores, a thread is full with less CPU time.
    const demand = Math.max(mainCpu - since.mainCpu, here - since.here) + away - since.away, span = wall - since.wall;
    this.#crowded = this.#crowded
      ? demand >= CALM * span
      : demand >= SATURATED * span && (since.overlapped || demand - since.own >= OTHER_WORK * span);
  }
}
