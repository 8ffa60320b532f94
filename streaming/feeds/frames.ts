import { Buffer } from "node:buffer";
import { SamovarError } from "../../engine/errors.ts";
import { rowsJson } from "../../engine/values/json_rows.ts";
import { formatTimestamp, timestampFromMillis } from "../../engine/values/time.ts";
import type { GapFrame, WindowBound, WindowFrame } from "../../wire/live.ts";
import { type Axis, axisOf } from "../windows/axis.ts";
import type { WindowQuery } from "../windows/query.ts";
import type { Position, WindowResult } from "../windows/windows.ts";

const MAX_FRAME_BYTES = 64 * 2 ** 20;
/** A gap in event time may reach back before anything. */
const YEAR_1 = Date.parse("0001-01-01");
const CURSOR = /^1\.(\w+)\.(rows|time|event)\.(-?\d{1,15})\.(\d{1,15})$/;

/** Writes one feed's frames and reads its cursors. */
export class FeedFrames {
  readonly #feed: string;
  readonly #query: WindowQuery;
  readonly #axis: Axis;

  constructor(feed: string, query: WindowQuery) {
    this.#feed = feed;
    this.#query = query;
    this.#axis = axisOf(query.spec);
  }

  window({ start, end, complete, open, next, batches }: WindowResult): Uint8Array {
    const head: Omit<WindowFrame, "rows"> = {
      type: "window",
      feed: this.#feed,
      start: this.#bound(start),
      end: this.#bound(end),
      complete,
      open,
      cursor: this.cursor(next),
    };
    let rows = "";
    for (const batch of batches) {
      rows += (rows && ",") + rowsJson(batch);
      if (rows.length > MAX_FRAME_BYTES) {
        const message = `A window's result is over ${MAX_FRAME_BYTES / 2 ** 20} MB; aggregate it, or add a LIMIT`;
        throw new SamovarError("limit_exceeded", message);
      }
    }
    return Buffer.from(`${JSON.stringify(head).slice(0, -1)},"rows":[${rows}]}`);
  }

  /** Covers the windows from one position up to another. */
  gap(from: Position, to: Position): Uint8Array {
    const [start, end] = this.bounds(from, to);
    return Buffer.from(JSON.stringify({ type: "gap", feed: this.#feed, start, end } satisfies GapFrame));
  }

  bounds(from: Position, to: Position): [start: WindowBound, end: WindowBound] {
    const { size, every } = this.#query.spec, lastStart = to.row > 0 ? to.start : to.start - every;
    return [this.#bound(from.start), this.#bound(lastStart < from.start ? from.start : lastStart + size)];
  }

  cursor({ start, row }: Position): string {
    return `1.${this.#query.log.past.id}.${this.#query.spec.mode}.${start}.${row}`;
  }

  /** The position that a cursor names, and whether it is a position in this log. */
  read(cursor: string): { position: Position; ours: boolean } | undefined {
    const { log, spec, clock } = this.#query;
    const [, id, mode, start, row] = CURSOR.exec(cursor) ?? [];
    if (mode !== spec.mode) return undefined;
    const position = { start: Math.ceil(Number(start) / spec.every) * spec.every, row: Number(row) };
    const reached = spec.mode === "rows" ? log.nextRow : spec.mode === "time" ? clock.now() : log.watermark;
    return {
      position,
      ours: id === log.past.id && position.row <= log.nextRow &&
        position.start <= this.#axis.place(reached) + spec.every,
    };
  }

  #bound(bound: number): WindowBound {
    return this.#query.spec.mode === "rows"
      ? bound
      : formatTimestamp(timestampFromMillis(this.#axis.instant(Math.max(bound, YEAR_1))));
  }
}
