import { Buffer } from "node:buffer";
import { SamovarError } from "../../engine/errors.ts";
import { rowsJson } from "../../engine/values/json_rows.ts";
import { formatTimestamp, timestampFromMillis } from "../../engine/values/time.ts";
import type { GapFrame, WindowBound, WindowFrame } from "../../wire/live.ts";
import type { Position } from "../windows/cutter.ts";
import type { WindowQuery } from "../windows/query.ts";
import type { WindowResult } from "./window_reader.ts";

const MAX_FRAME_BYTES = 64 * 2 ** 20;
const CURSOR = /^1\.(\w+)\.(rows|time)\.(-?\d{1,15})\.(\d{1,15})$/;

/** Writes one feed's frames and reads its cursors. */
export class FeedFrames {
  readonly #feed: string;
  readonly #query: WindowQuery;

  constructor(feed: string, query: WindowQuery) {
    this.#feed = feed;
    this.#query = query;
  }

  window({ cut, next, batches }: WindowResult): Uint8Array {
    const { log, spec } = this.#query;
    const head: Omit<WindowFrame, "rows"> = {
      type: "window",
      feed: this.#feed,
      start: this.#bound(cut.start),
      end: this.#bound(cut.end),
      complete: cut.complete,
      cursor: `1.${log.id}.${spec.mode}.${next.start}.${next.row}`,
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
    const { size, every } = this.#query.spec;
    const lastStart = to.row > 0 ? to.start : to.start - every;
    const end = lastStart < from.start ? from.start : lastStart + size;
    const frame: GapFrame = { type: "gap", feed: this.#feed, start: this.#bound(from.start), end: this.#bound(end) };
    return Buffer.from(JSON.stringify(frame));
  }

  /** The position that a cursor names, and whether it is a position in this log. */
  read(cursor: string): { position: Position; ours: boolean } | undefined {
    const { log, spec } = this.#query;
    const [, id, mode, start, row] = CURSOR.exec(cursor) ?? [];
    if (mode !== spec.mode) return undefined;
    const position = { start: Math.ceil(Number(start) / spec.every) * spec.every, row: Number(row) };
    return { position, ours: id === log.id && position.row <= log.nextRow };
  }

  #bound(bound: number): WindowBound {
    return this.#query.spec.mode === "rows" ? bound : formatTimestamp(timestampFromMillis(bound));
  }
}
